/* The namespaces that a program's text fixes, and where it uses them. It is read, never parsed. */
#pragma once

#include "cmd/nsaudit/model/code_tokens.h"
#include "common/base/finding.h"
#include "common/base/map.h"

struct code_file {
    const char *path;      /* as it is shown */
    const char *directory; /* its end matches the end of the path by which it is imported */
    const struct language *language;
    const char *text;
};

struct code_files {
    VEC(struct code_file);
};

struct lines {
    unsigned first, last;
};

/* A name that is given a string. */
struct constant {
    const char *name, *value;
    const struct code_file *file;
    unsigned line, column;
    struct lines block; /* of a local variable, or the class of a member; zeroed for any other */
    bool is_member;
    bool is_replaced; /* something assigns to it, or takes its address */
};

struct use {
    struct location location;
    struct strings names; /* of objects, that stand beside it */
    bool only_compares;
};

/* A constant, or else each time that one file spells out one namespace. */
struct fixed_namespace {
    const char *namespace;
    const struct constant *constant; /* NULL if it is spelt out */
    struct {
        VEC(struct use);
    } uses;
};

struct fixed_namespaces {
    VEC(struct fixed_namespace *);
};

/* code_constants.c */

/* What the words of one file can stand for. */
struct code_scope {
    struct arena *arena;
    const struct code_file *file;
    const struct map *constants; /* each name, to all that have it */
    struct map imports;          /* the name of each package, to its path */
    struct map parameters;       /* names that the file gives to other things too */
};

void constants_collect(struct arena *arena, const struct code_file *file, const struct token *first,
                       struct map *constants);
struct code_scope code_scope_of(struct arena *arena, const struct code_file *file,
                                const struct token *first, const struct map *constants);
/* NULL if the word is no constant, or if it could be several. */
struct constant *constant_named(const struct code_scope *scope, const struct token *word);
/* The text of a string, or of a constant such as Go's metav1.NamespaceSystem; otherwise NULL. */
const char *token_literal(const struct token *token);

/* code_usage.c */

enum usage {
    USAGE_NONE,
    USAGE_COMPARED,
    USAGE_LIKELY, /* where a namespace often stands, and so do other strings */
    USAGE_CERTAIN,
};

/* What is done with the value that ends with `token`. */
enum usage usage_of(struct arena *arena, const struct token *token);
/* Whether it is what a flag, an environment variable or an empty field falls back to. */
bool is_fallback(struct arena *arena, const struct token *token);
/* The key under which it stands, in lower case, as in `Name: x` and `name=x`; otherwise NULL. */
const char *key_of_value(struct arena *arena, const struct token *token);

/* code_search.c */

struct fixed_namespaces fixed_namespaces_in(struct arena *arena, const struct code_files *files);
