/*
 * jsmn finds the tokens, but even in strict mode it lets much through: [1 2], {"a"}, [tru]. So
 * the tree is built by walking the text beside the tokens, and checking what lies between them.
 */
#include "common/data/json.h"

#include "common/base/encoding.h"
#include "common/base/limits.h"

#include <ctype.h>

#define JSMN_STATIC
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include <jsmn.h>

struct reader {
    struct arena *arena;
    const struct read_options *options;
    struct cursor *cursor;
    const char *start, *at, *end; /* token offsets count from `start` */
    const jsmntok_t *token, *tokens_end;
    const char *counted; /* `line` and `column` are those of this byte */
    uint32_t line, column;
    struct error *err;
};

static void count_up_to(struct reader *reader, const char *at)
{
    for (; reader->counted < at; reader->counted++) {
        if (*reader->counted == '\n') {
            reader->line++;
            reader->column = 1;
        } else {
            reader->column += ((unsigned char)*reader->counted & 0xC0) != 0x80;
        }
    }
}

static bool fail(struct reader *reader, const char *at, const char *problem)
{
    count_up_to(reader, at);
    return error_set(reader->err, "%s:%u:%u: %s", reader->cursor->name, reader->line,
                     reader->column, problem);
}

static char peek(struct reader *reader)
{
    for (; reader->at < reader->end; reader->at++)
        if (*reader->at != ' ' && *reader->at != '\n' && *reader->at != '\t' && *reader->at != '\r')
            return *reader->at;
    return '\0';
}

static bool take(struct reader *reader, char expected)
{
    if (peek(reader) != expected)
        return false;
    reader->at++;
    return true;
}

static const char *closing_quote(const char *opening, const char *end)
{
    for (const char *quote = opening;
         (quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)));) {
        const char *escapes = quote;
        while (escapes[-1] == '\\')
            escapes--;
        if ((quote - escapes) % 2 == 0)
            return quote;
    }
    return end - 1;
}

/* Finds the value's end and bounds its tokens, before jsmn can go quadratic on deep nesting. */
static bool measure(struct reader *reader, size_t *length, size_t *tokens)
{
    const char *at = reader->start;
    int depth = 0;
    *tokens = 1;
    do {
        if (*at == '"') {
            at = closing_quote(at, reader->end);
        } else if (*at == ',' || *at == ':') {
            ++*tokens;
        } else if (*at == '{' || *at == '[') {
            ++*tokens;
            if (++depth > MAX_NESTING)
                return fail(reader, at,
                            text_format(reader->arena, "nested deeper than the limit of %d levels",
                                        MAX_NESTING));
        } else if (*at == '}' || *at == ']') {
            depth--;
        }
    } while (++at < reader->end && depth > 0 && *tokens <= MAX_VALUES);
    *length = (size_t)(at - reader->start);
    return *tokens <= MAX_VALUES ||
           fail(reader, reader->start,
                text_format(reader->arena, "more than the limit of %zu values", MAX_VALUES));
}

static uint32_t hex4(const char *digits)
{
    char copy[] = {digits[0], digits[1], digits[2], digits[3], '\0'};
    return (uint32_t)strtoul(copy, NULL, 16);
}

/* jsmn has checked that each escape is whole. A lone surrogate becomes U+FFFD, as in Go. */
static const char *add_escape(struct buf *text, const char *at, const char *end)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (at[1] != 'u') {
        buf_add_char(text, meanings[strchr(letters, at[1]) - letters]);
        return at + 2;
    }
    uint32_t code = hex4(at + 2);
    at += 6;
    uint32_t low = end - at >= 6 && at[0] == '\\' && at[1] == 'u' ? hex4(at + 2) : 0;
    if (code >= 0xD800 && code <= 0xDBFF && low >= 0xDC00 && low <= 0xDFFF) {
        code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
        at += 6;
    }
    buf_add_utf8(text, code >= 0xD800 && code <= 0xDFFF ? REPLACEMENT_CHARACTER : code);
    return at;
}

static size_t plain_run(const char *at, const char *end)
{
    const char *start = at;
    while (at < end && (signed char)*at >= ' ' && *at != '\\')
        at++;
    return (size_t)(at - start);
}

static const char *unescape(struct reader *reader, const char *at, const char *end)
{
    size_t length = (size_t)(end - at);
    if (plain_run(at, end) == length)
        return text_copy_bytes(reader->arena, at, length);

    struct buf text = buf_new(reader->arena);
    while (at < end) {
        uint32_t code = REPLACEMENT_CHARACTER;
        if ((length = plain_run(at, end)) > 0) {
            buf_add_bytes(&text, at, length);
            at += length;
        } else if (*at == '\\') {
            at = add_escape(&text, at, end);
        } else if ((unsigned char)*at < ' ') {
            fail(reader, at, "a string holds a raw line break or control character");
            return NULL;
        } else {
            length = utf8_decode(at, (size_t)(end - at), &code);
            at += MAX(length, 1);
            buf_add_utf8(&text, code);
        }
    }
    return buf_text(&text);
}

static bool skip_digits(const char **text)
{
    const char *start = *text;
    while (isdigit((unsigned char)**text))
        ++*text;
    return *text > start;
}

static bool is_number(const char *text)
{
    text += *text == '-';
    if (*text == '0')
        text++;
    else if (!skip_digits(&text))
        return false;
    if (*text == '.') {
        text++;
        if (!skip_digits(&text))
            return false;
    }
    if (*text == 'e' || *text == 'E') {
        text += text[1] == '+' || text[1] == '-' ? 2 : 1;
        return skip_digits(&text) && !*text;
    }
    return !*text;
}

static bool read_primitive(struct reader *reader, const jsmntok_t *token, struct value *value)
{
    const char *text =
        text_copy_bytes(reader->arena, reader->at, (size_t)(token->end - token->start));
    if (text_equal(text, "null"))
        return true;
    value->text = text;
    value->type = TEXT_IS(text, "true", "false") ? VALUE_BOOL : VALUE_NUMBER;
    return value->type == VALUE_BOOL || is_number(text) ||
           fail(reader, reader->at, "not a JSON number, true, false or null");
}

/* The next token, which must start right here. */
static const jsmntok_t *next_token(struct reader *reader)
{
    bool quoted = peek(reader) == '"';
    if (reader->token < reader->tokens_end &&
        reader->start + reader->token->start == reader->at + quoted)
        return reader->token++;
    fail(reader, reader->at, "expected a value");
    return NULL;
}

static void move_past(struct reader *reader, const jsmntok_t *token)
{
    reader->at = reader->start + token->end + (token->type == JSMN_STRING);
}

static bool skip_value(struct reader *reader)
{
    const jsmntok_t *token = next_token(reader);
    if (!token)
        return false;
    while (reader->token < reader->tokens_end && reader->token->start < token->end)
        reader->token++;
    move_past(reader, token);
    return true;
}

static const char *read_key(struct reader *reader)
{
    if (peek(reader) != '"') {
        fail(reader, reader->at, "expected a key in double quotes");
        return NULL;
    }
    const jsmntok_t *token = next_token(reader);
    const char *key = token ? unescape(reader, reader->at + 1, reader->start + token->end) : NULL;
    if (!key)
        return NULL;
    move_past(reader, token);
    return take(reader, ':') || fail(reader, reader->at, "expected ':'") ? key : NULL;
}

static struct value *read_value(struct reader *reader, const char *key);

static bool read_child(struct reader *reader, struct value *parent)
{
    const char *key = NULL;
    if (parent->type == VALUE_OBJECT && (key = read_key(reader)) == NULL)
        return false;
    if (key && is_skipped(reader->options, parent->key, key))
        return skip_value(reader);
    struct value *child = read_value(reader, key);
    if (child)
        value_attach(parent, child);
    return child != NULL;
}

static bool read_children(struct reader *reader, struct value *parent, char closing)
{
    reader->at++;
    if (take(reader, closing))
        return true;
    do {
        if (!read_child(reader, parent))
            return false;
    } while (take(reader, ','));
    if (parent->type == VALUE_OBJECT && reader->options->positions)
        value_drop_repeated_keys(parent);
    return take(reader, closing) ||
           fail(reader, reader->at, closing == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
}

static const struct span *span_of(struct reader *reader, const jsmntok_t *token)
{
    bool quoted = token->type == JSMN_STRING;
    count_up_to(reader, reader->at);
    struct span *span = NEW(reader->arena, struct span);
    *span = (struct span){
        .line = reader->line,
        .column = reader->column,
        .start = (uint32_t)(reader->at - reader->cursor->text),
        .end = (uint32_t)(reader->start + token->end + quoted - reader->cursor->text),
        .style = quoted ? STYLE_DOUBLE_QUOTED : STYLE_PLAIN,
    };
    return span;
}

static struct value *read_value(struct reader *reader, const char *key)
{
    const jsmntok_t *token = next_token(reader);
    if (!token)
        return NULL;
    struct value *value = value_new(reader->arena, VALUE_NULL);
    value->key = key;
    value->span = reader->options->positions ? span_of(reader, token) : NULL;

    if (token->type == JSMN_OBJECT || token->type == JSMN_ARRAY) {
        value->type = token->type == JSMN_OBJECT ? VALUE_OBJECT : VALUE_ARRAY;
        return read_children(reader, value, value->type == VALUE_OBJECT ? '}' : ']') ? value : NULL;
    }
    if (token->type == JSMN_STRING) {
        value->type = VALUE_STRING;
        if ((value->text = unescape(reader, reader->at + 1, reader->start + token->end)) == NULL)
            return NULL;
    } else if (!read_primitive(reader, token, value)) {
        return NULL;
    }
    move_past(reader, token);
    return value;
}

static struct value *tokenize_and_read(struct reader *reader)
{
    char first = peek(reader);
    reader->start = reader->at;
    size_t length = 0, bound = 0;
    if (first != '{' && first != '[') {
        fail(reader, reader->at, "expected a JSON object");
        return NULL;
    }
    if (!measure(reader, &length, &bound))
        return NULL;

    jsmntok_t *tokens = must_exist(calloc(bound, sizeof *tokens));
    jsmn_parser parser;
    jsmn_init(&parser);
    int count = jsmn_parse(&parser, reader->start, length, tokens, (unsigned)bound);
    struct value *value = NULL;
    if (count < 0) {
        fail(reader, reader->start + parser.pos,
             count == JSMN_ERROR_PART ? "the JSON ends too early" : "invalid JSON");
    } else {
        reader->token = tokens;
        reader->tokens_end = tokens + count;
        value = read_value(reader, NULL);
    }
    free(tokens);
    return value;
}

struct value *json_read(struct arena *arena, struct cursor *cursor,
                        const struct read_options *options, struct error *err)
{
    static const struct read_options defaults;
    struct reader reader = {
        .arena = arena,
        .options = options ? options : &defaults,
        .cursor = cursor,
        .at = cursor->text + cursor->at,
        .end = cursor->text + cursor->end,
        .counted = cursor->text + cursor->at,
        .line = cursor->line,
        .column = 1,
        .err = err,
    };
    struct value *value = tokenize_and_read(&reader);
    if (!value)
        return NULL;
    peek(&reader);
    if (reader.options->positions)
        count_up_to(&reader, reader.at);
    cursor->at = (size_t)(reader.at - cursor->text);
    cursor->line = reader.line;
    return value;
}

struct value *json_parse(struct arena *arena, const char *text, size_t length,
                         const struct read_options *options, struct error *err)
{
    struct cursor cursor = cursor_over("JSON", text, length);
    struct value *value = json_read(arena, &cursor, options, err);
    if (value && cursor.at < length) {
        error_format(err, "more text follows the JSON value");
        return NULL;
    }
    return value;
}
