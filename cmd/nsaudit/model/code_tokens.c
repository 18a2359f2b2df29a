#include "cmd/nsaudit/model/code_tokens.h"

#include "cmd/nsaudit/model/field_location.h"

#include <ctype.h>
#include <string.h>

struct lexer {
    struct arena *arena;
    const struct language *language;
    const char *at;
    struct location location; /* of `at` */
    unsigned last_token_line;
    struct {
        VEC(struct token);
    } tokens;
};

static bool is_at(const char *at, const char *text)
{
    return *at == *text && text_starts_with(at, text);
}

static void advance_to(struct lexer *lexer, const char *to)
{
    lexer->location = location_after(lexer->location, lexer->at, to);
    lexer->at = to;
}

static void add_token(struct lexer *lexer, enum token_kind kind, const char *start, size_t length)
{
    struct token token = {
        .kind = kind,
        .text = text_copy_bytes(lexer->arena, start, length),
        .line = lexer->location.line,
        .column = lexer->location.column,
        .starts_line = lexer->location.line != lexer->last_token_line,
    };
    lexer->last_token_line = lexer->location.line;
    VEC_ADD(lexer->arena, &lexer->tokens, token);
}

/* The end of the space, comment or character constant at `at`; or else `at`. */
static const char *past_blank(const struct language *language, const char *at)
{
    if (isspace((unsigned char)*at))
        return at + 1;
    if (is_at(at, language->line_comment))
        return at + strcspn(at, "\r\n");
    if (language->has_block_comments && is_at(at, "/*")) {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (is_at(at, "'\"'") || is_at(at, "'`'"))
        return at + 3;
    if (is_at(at, "'\\\"'"))
        return at + 4;
    return at;
}

static bool read_string(struct lexer *lexer)
{
    const char *const *quote = lexer->language->quotes;
    while (*quote && !is_at(lexer->at, *quote))
        quote++;
    if (!*quote)
        return false;
    bool has_escapes = !text_equal(*quote, lexer->language->raw_quote);
    bool ends_with_line = TEXT_IS(*quote, "\"", "'");
    const char *start = lexer->at + strlen(*quote);
    const char *end = start;
    for (; *end && !is_at(end, *quote); end++) {
        if (ends_with_line && (*end == '\n' || *end == '\r'))
            break;
        if (has_escapes && *end == '\\' && end[1])
            end += is_at(end + 1, "\r\n") ? 2 : 1;
    }
    add_token(lexer, TOKEN_STRING, start, (size_t)(end - start));
    advance_to(lexer, is_at(end, *quote) ? end + strlen(*quote) : end);
    return true;
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

static size_t sign_length(const char *at)
{
    static const char *const signs[] = {
        "===", "!==", "==", "!=", ":=", "::", "<=", ">=", "=>", "+=", "||", "&&", "??"};
    FOR_EACH_IN (sign, signs)
        if (is_at(at, *sign))
            return strlen(*sign);
    return 1;
}

static void read_word_or_sign(struct lexer *lexer)
{
    size_t length = 0;
    while (is_word_character(lexer->at[length]))
        length++;
    enum token_kind kind = length ? TOKEN_WORD : TOKEN_SIGN;
    if (!length)
        length = sign_length(lexer->at);
    add_token(lexer, kind, lexer->at, length);
    advance_to(lexer, lexer->at + length);
}

static void add_margin(struct lexer *lexer)
{
    for (int i = 0; i < TOKEN_MARGIN; i++)
        VEC_ADD(lexer->arena, &lexer->tokens, (struct token){.text = "", .starts_line = true});
}

static void match_brackets(struct token *token)
{
    const struct token *open = NULL;
    for (; token->kind; token++) {
        const char *sign = token->kind == TOKEN_SIGN ? token->text : "";
        if (open && strpbrk(sign, ")]}"))
            open = open->bracket;
        token->bracket = open;
        if (strpbrk(sign, "([{"))
            open = token;
    }
}

static bool starts_tests(const struct language *language, const char *at)
{
    if (!language->test_module || !is_at(at, language->test_module))
        return false;
    at += strlen(language->test_module);
    at += strspn(at, " \t\r\n");
    return is_at(at, "mod ") && at[strcspn(at, "{;")] == '{';
}

const struct token *tokens_of(struct arena *arena, const struct language *language,
                              const char *text)
{
    struct lexer lexer = {
        .arena = arena, .language = language, .at = text, .location = {.line = 1, .column = 1}};
    add_margin(&lexer);
    while (*lexer.at && !starts_tests(language, lexer.at)) {
        const char *next = past_blank(language, lexer.at);
        if (next != lexer.at)
            advance_to(&lexer, next);
        else if (!read_string(&lexer))
            read_word_or_sign(&lexer);
    }
    add_margin(&lexer);
    struct token *first = &lexer.tokens.items[TOKEN_MARGIN];
    match_brackets(first);
    return first;
}

const struct token *token_name_start(const struct token *token)
{
    for (int i = 0; i < TOKEN_REACH; i++) {
        if (!TOKEN_IS(token - 1, ".", "::") || token[-2].kind != TOKEN_WORD)
            break;
        token -= 2;
    }
    return token;
}

bool token_is_own_member(const struct token *word)
{
    return TOKEN_IS(word - 1, ".") && TOKEN_IS(word - 2, "self", "this", "cls") &&
           !TOKEN_IS(word - 3, ".");
}

const struct token *token_line_start(const struct token *token)
{
    for (int i = 0; i < TOKEN_REACH && !token->starts_line; i++)
        token--;
    return token;
}

bool token_ends_value(const struct token *token)
{
    const struct token *next = token + 1;
    if (TOKEN_IS(next, "."))
        return TOKEN_IS(next + 1, "to_string", "to_owned", "into");
    return next->starts_line || TOKEN_IS(next, ",", ";", ")", "}", "as");
}
