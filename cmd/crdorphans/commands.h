/* The subcommands. Each file opens with its options and ends with its table. */
#pragma once

#include "common/cli/plugin.h"

extern const struct command SCAN, IMPACT, PROTECT, UNPROTECT, HANDOVER, RESCUE, MIGRATE;

/* For a command that has three ways to say what it is about. */
static inline bool is_exactly_one(bool a, bool b, bool c)
{
    if (a)
        return !b && !c;
    return b != c;
}
