/* Objects in files that are fixed to another namespace, though no reference breaks. */
#pragma once

#include "cmd/nsaudit/judge/problem.h"

/* Leaves out the objects that `problems` already blames for their place. */
void judge_placement(const struct inventory *inventory, struct problems *problems);
