/* The ignore file: findings that someone has read and accepted. */
#pragma once

#include "common/base/finding.h"
#include "common/data/source.h"

struct ignore_entry {
    const char *code, *reason;
    const char *kind, *name, *namespace, *field; /* a '*' matches any text; NULL matches all */
    struct location location;
    bool used; /* it has matched a finding */
};

struct ignore_list {
    VEC(struct ignore_entry);
};

/* Appends the file's entries. An error names the line. */
bool ignore_parse(struct arena *arena, const struct source *source, struct ignore_list *list,
                  struct error *err);
