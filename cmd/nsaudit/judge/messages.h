/* What a problem says: what will break, where the target really is, and what to change. */
#pragma once

#include "cmd/nsaudit/judge/problem.h"

/* Fills problem->finding, but for its location. */
void problem_put_into_words(const struct inventory *inventory, struct problem *problem);
