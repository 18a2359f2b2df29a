/* The ignore file: findings that someone has read and accepted. docs/nsaudit.md has its format. */
#pragma once

#include "common/base/finding.h"
#include "common/data/source.h"

struct ignore_entry {
    const char *code, *reason;
    const char *kind, *name, *namespace, *field; /* a '*' matches any text; NULL matches all */
    struct location location;
    bool used;
};

struct ignore_list {
    VEC(struct ignore_entry);
};

bool ignore_parse(struct arena *arena, const struct source *source, struct ignore_list *list,
                  struct error *err);
/* Marks each entry that accepts the finding as used, and returns the first, or NULL. */
const struct ignore_entry *ignore_match(struct ignore_list *list, const struct finding *finding);
void ignore_report_unused(struct arena *arena, const struct ignore_list *list,
                          struct findings *findings);
