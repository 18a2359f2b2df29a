/* The writes that a command is about to make. cli/plan.h shows them, and asks for consent. */
#pragma once

#include "common/base/finding.h"

struct plan_step {
    const char *action; /* a word for programs, kept for ever */
    struct object_ref object;
    const char *words;      /* to stand before the object */
    struct strings details; /* lines to stand under it; a step that has any is never folded away */
};

struct plan {
    VEC(struct plan_step);
};

/* The result is for adding details, and is valid until the next addition. */
struct plan_step *plan_add(struct arena *arena, struct plan *plan, const char *action,
                           struct object_ref object, const char *words);
