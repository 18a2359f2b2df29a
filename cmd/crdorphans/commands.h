/* The subcommands. Each file opens with its options and ends with its table. */
#pragma once

#include "common/cli/plugin.h"

extern const struct command SCAN, IMPACT, PROTECT, UNPROTECT, HANDOVER, RESCUE;
