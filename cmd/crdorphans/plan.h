/* What a command is about to do, and the user's consent to it. */
#pragma once

#include "common/cli/run.h"

/* The first member of the options of every command that writes. */
struct consent {
    bool yes, dry_run;
};

#define CONSENT_OPTIONS                                                                            \
    {"yes", 'y', OPTION_BOOL, offsetof(struct consent, yes), NULL, "Go ahead without asking"},     \
    {                                                                                              \
        "dry-run", 0, OPTION_BOOL, offsetof(struct consent, dry_run), NULL,                        \
            "Check and show the plan, and change nothing"                                          \
    }

struct plan_step {
    const char *action; /* a word for programs, kept for ever */
    struct object_ref object;
    const char *words; /* to stand before the object */
};

struct plan {
    VEC(struct plan_step);
};

void plan_add(struct arena *arena, struct plan *plan, const char *action, struct object_ref object,
              const char *words);
/* Prints it, with long runs of one action folded, or adds the JSON field "plan". */
void plan_show(struct run *run, const struct plan *plan);
/* Whether to go ahead: not on a dry run, and not without consent. */
bool plan_is_approved(struct run *run);
/* Prints one of the things to do next, and adds it to the JSON field "next". */
void plan_next(struct run *run, const char *advice, const char *command);
