/* Proof that replacements which each fit alone cannot all fit. */
#pragma once

#include "cmd/safedrain/judge/scheduler/forecast.h"

/* Marks every member of such a group, since any of them may be the one that is left over. */
void totals_check(struct arena *arena, const struct fleet *fleet,
                  const struct candidates *candidates);
