/* A program's text as words, strings and signs, without its comments. Any text can be read. */
#pragma once

#include "cmd/nsaudit/model/code_language.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_STRING,
    TOKEN_SIGN
};

struct token {
    enum token_kind kind;
    const char *text; /* of a string, without its quotes */
    unsigned line, column;
    bool starts_line;
    const struct token *bracket; /* the innermost one that is open here, or NULL */
};

enum {
    /* There are this many of TOKEN_END on both sides, so a look at a neighbour needs no check. */
    TOKEN_MARGIN = 4,
    /* No search goes further, so that minified code costs no more than other code. */
    TOKEN_REACH = 100
};

/* The first token. */
const struct token *tokens_of(struct arena *arena, const struct language *language,
                              const char *text);

/* Whether it is a word or a sign, and one of those given. */
#define TOKEN_IS(token, ...) ((token)->kind != TOKEN_STRING && TEXT_IS((token)->text, __VA_ARGS__))

/* The first token of the dotted name that ends with `token`, as "a" is of "a.b::c". */
const struct token *token_name_start(const struct token *token);
/* Whether it is the "x" of "self.x" or "this.x". */
bool token_is_own_member(const struct token *word);
const struct token *token_line_start(const struct token *token);
/* Whether nothing is added to its value: a conversion such as .to_string() does not count. */
bool token_ends_value(const struct token *token);
