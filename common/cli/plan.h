/* Showing what a command is about to write, and asking for the user's consent to it. */
#pragma once

#include "common/cli/run.h"
#include "common/model/plan.h"

struct consent {
    bool yes, dry_run;
};

/* Rows for a command's option table. `at` is the offset of its struct consent. */
/* clang-format off */
#define CONSENT_OPTIONS(at)                                                                        \
    {"yes", 'y', OPTION_BOOL, (at) + offsetof(struct consent, yes), NULL,                          \
     "Go ahead without asking"},                                                                   \
    {"dry-run", 0, OPTION_BOOL, (at) + offsetof(struct consent, dry_run), NULL,                    \
     "Check and show the plan, and change nothing"}
/* clang-format on */

/* Prints it, with long runs of one action folded. */
void plan_print(struct run *run, const struct plan *plan, struct consent consent);
/* Prints it, and adds the JSON fields "plan" and "dryRun". */
void plan_show(struct run *run, const struct plan *plan, struct consent consent);
/* Whether to go ahead: not on a dry run, and not without consent. Reports a refusal. */
bool plan_is_approved(struct run *run, struct consent consent, const char *question);
/* Prints one of the things to do next, and adds it to the JSON field "next". */
void plan_next(struct run *run, const char *advice, const char *command);
