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

enum {
    UNIT_ESCAPE_LENGTH = sizeof "\\uXXXX" - 1
};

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
        } else if (utf8_starts_character(*reader->counted)) {
            reader->column++;
        }
    }
}

static bool fail(struct reader *reader, const char *at, const char *problem)
{
    count_up_to(reader, at);
    return error_set(reader->err, "%s:%u:%u: %s", reader->cursor->name, reader->line,
                     reader->column, problem);
}

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

/* Moves past any space, and returns the next byte, or NUL at the end. */
static inline char peek(struct reader *reader)
{
    for (; reader->at < reader->end; reader->at++)
        if (!is_space(*reader->at))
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
static bool measure(struct reader *reader, size_t *length, size_t *most_tokens)
{
    const char *at = reader->start;
    int depth = 0;
    size_t tokens = 1;
    size_t limit = reader->options->most_values ? reader->options->most_values : MAX_VALUES;
    do {
        if (*at == '"') {
            at = closing_quote(at, reader->end);
        } else if (*at == ',' || *at == ':') {
            tokens++;
        } else if (*at == '{' || *at == '[') {
            tokens++;
            depth++;
            if (depth > MAX_NESTING)
                return fail(reader, at,
                            text_format(reader->arena, "nested deeper than the limit of %d levels",
                                        MAX_NESTING));
        } else if (*at == '}' || *at == ']') {
            depth--;
        }
        at++;
    } while (at < reader->end && depth > 0 && tokens <= limit);
    if (tokens > limit)
        return fail(reader, reader->start,
                    text_format(reader->arena, "more than the limit of %zu values", limit));
    *length = (size_t)(at - reader->start);
    *most_tokens = tokens;
    return true;
}

/* The code unit of the "\uXXXX" at `at`, or 0 if there is none. */
static uint32_t escaped_unit(const char *at, const char *end)
{
    if (end - at < UNIT_ESCAPE_LENGTH || at[0] != '\\' || at[1] != 'u')
        return 0;
    char digits[] = {at[2], at[3], at[4], at[5], '\0'};
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* Returns what follows the escape. jsmn has checked that each escape is whole. */
static const char *add_escape(struct buf *text, const char *at, const char *end)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    if (at[1] != 'u') {
        buf_add_char(text, meanings[strchr(letters, at[1]) - letters]);
        return at + 2;
    }
    uint32_t code;
    size_t units =
        utf16_decode(escaped_unit(at, end), escaped_unit(at + UNIT_ESCAPE_LENGTH, end), &code);
    buf_add_utf8(text, code);
    return at + units * UNIT_ESCAPE_LENGTH;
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
        length = plain_run(at, end);
        if (length > 0) {
            buf_add_bytes(&text, at, length);
            at += length;
        } else if (*at == '\\') {
            at = add_escape(&text, at, end);
        } else if ((unsigned char)*at < ' ') {
            fail(reader, at, "a string holds a raw line break or control character");
            return NULL;
        } else {
            uint32_t code = REPLACEMENT_CHARACTER;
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
    if (*text == '-')
        text++;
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
        text++;
        if (*text == '+' || *text == '-')
            text++;
        if (!skip_digits(&text))
            return false;
    }
    return !*text;
}

static bool read_primitive(struct reader *reader, const jsmntok_t *token, struct value *value)
{
    const char *start = reader->at;
    reader->at = reader->start + token->end;
    const char *text = text_copy_bytes(reader->arena, start, (size_t)(reader->at - start));
    if (text_equal(text, "null"))
        return true;
    value->text = text;
    if (TEXT_IS(text, "true", "false"))
        value->type = VALUE_BOOL;
    else if (is_number(text))
        value->type = VALUE_NUMBER;
    else
        return fail(reader, start, "not a JSON number, true, false or null");
    return true;
}

/* The next token, which must start right here. */
static const jsmntok_t *next_token(struct reader *reader)
{
    /* A string's token leaves out the quotes. */
    size_t quote = peek(reader) == '"' ? 1 : 0;
    if (reader->token < reader->tokens_end &&
        reader->start + reader->token->start == reader->at + quote)
        return reader->token++;
    fail(reader, reader->at, "expected a value");
    return NULL;
}

/* With the closing quote of a string. */
static const char *token_end(const struct reader *reader, const jsmntok_t *token)
{
    const char *end = reader->start + token->end;
    return token->type == JSMN_STRING ? end + 1 : end;
}

static const char *read_string(struct reader *reader, const jsmntok_t *token)
{
    return unescape(reader, reader->start + token->start, reader->start + token->end);
}

static bool skip_value(struct reader *reader)
{
    const jsmntok_t *token = next_token(reader);
    if (!token)
        return false;
    while (reader->token < reader->tokens_end && reader->token->start < token->end)
        reader->token++;
    reader->at = token_end(reader, token);
    return true;
}

static const char *read_key(struct reader *reader)
{
    if (peek(reader) != '"') {
        fail(reader, reader->at, "expected a key in double quotes");
        return NULL;
    }
    const jsmntok_t *token = next_token(reader);
    if (!token)
        return NULL;
    const char *key = read_string(reader, token);
    if (!key)
        return NULL;
    reader->at = token_end(reader, token);
    if (!take(reader, ':')) {
        fail(reader, reader->at, "expected ':'");
        return NULL;
    }
    return key;
}

static struct value *read_value(struct reader *reader, const char *key);

static bool read_child(struct reader *reader, struct value *parent)
{
    const char *key = NULL;
    if (parent->type == VALUE_OBJECT) {
        key = read_key(reader);
        if (!key)
            return false;
        if (is_skipped(reader->options, parent->key, key))
            return skip_value(reader);
    }
    /* While it is read, an item goes by the key of its array, for the rules of `skip`. */
    struct value *child = read_value(reader, key ? key : parent->key);
    if (!child)
        return false;
    child->key = key;
    value_attach(parent, child);
    return true;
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
    if (!take(reader, closing))
        return fail(reader, reader->at,
                    text_format(reader->arena, "expected ',' or '%c'", closing));
    return true;
}

static const struct span *span_of(struct reader *reader, const jsmntok_t *token)
{
    count_up_to(reader, reader->at);
    struct span *span = NEW(reader->arena, struct span);
    *span = (struct span){
        .line = reader->line,
        .column = reader->column,
        .start = (uint32_t)(reader->at - reader->cursor->text),
        .end = (uint32_t)(token_end(reader, token) - reader->cursor->text),
        .style = token->type == JSMN_STRING ? STYLE_DOUBLE_QUOTED : STYLE_PLAIN,
    };
    return span;
}

static bool read_content(struct reader *reader, const jsmntok_t *token, struct value *value)
{
    switch (token->type) {
    case JSMN_OBJECT:
        value->type = VALUE_OBJECT;
        return read_children(reader, value, '}');
    case JSMN_ARRAY:
        value->type = VALUE_ARRAY;
        return read_children(reader, value, ']');
    case JSMN_STRING:
        value->type = VALUE_STRING;
        value->text = read_string(reader, token);
        reader->at = token_end(reader, token);
        return value->text != NULL;
    default:
        return read_primitive(reader, token, value);
    }
}

static struct value *read_value(struct reader *reader, const char *key)
{
    const jsmntok_t *token = next_token(reader);
    if (!token)
        return NULL;
    struct value *value = value_new(reader->arena, VALUE_NULL);
    value->key = key;
    if (reader->options->positions)
        value->span = span_of(reader, token);
    if (!read_content(reader, token, value))
        return NULL;
    return value;
}

static struct value *tokenize_and_read(struct reader *reader)
{
    char first = peek(reader);
    reader->start = reader->at;
    if (first != '{' && first != '[') {
        fail(reader, reader->at, "expected a JSON object");
        return NULL;
    }
    size_t length = 0;
    size_t most_tokens = 0;
    if (!measure(reader, &length, &most_tokens))
        return NULL;

    jsmntok_t *tokens = must_exist(calloc(most_tokens, sizeof *tokens));
    jsmn_parser parser;
    jsmn_init(&parser);
    int count = jsmn_parse(&parser, reader->start, length, tokens, (unsigned)most_tokens);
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

struct value *json_or_null(struct arena *arena, const char *text)
{
    struct error ignored;
    return text ? json_parse(arena, text, strlen(text), NULL, &ignored) : NULL;
}
