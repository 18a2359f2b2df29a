/* The subcommands. Each file opens with its options and ends with its table. */
#pragma once

#include "cmd/crdorphans/model/crd_choice.h"
#include "common/cli/plugin.h"

extern const struct command SCAN, LIST, IMPACT, PROTECT, UNPROTECT, HANDOVER, RESCUE, MIGRATE;
extern const struct command RETIRE;
extern const struct command BACKUP, RESTORE;

/* Rows for a command's option table. `at` is the offset of its struct crd_choice. */
/* clang-format off */
#define CRD_CHOICE_OPTIONS(at)                                                                     \
    {"group", 0, OPTION_CSV, (at) + offsetof(struct crd_choice, groups), "GROUP",                  \
     "The CRDs of this API group", .completes = COMPLETE_GROUPS},                                  \
    {"selector", 'l', OPTION_TEXT, (at) + offsetof(struct crd_choice, selector), "SELECTOR",       \
     "The CRDs with these labels"}
/* clang-format on */

/* By their names, or with --group or -l. */
static inline bool names_crds(const struct run *run, const struct crd_choice *choice)
{
    return run->arguments.count > 0 || !crd_choice_is_empty(choice);
}

/* For a command that has three ways to say what it is about. */
static inline bool is_exactly_one(bool a, bool b, bool c)
{
    if (a)
        return !b && !c;
    return b != c;
}
