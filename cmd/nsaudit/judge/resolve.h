/* Whether a reference is broken, and which end is to blame. */
#pragma once

#include "cmd/nsaudit/judge/problem.h"

void judge_references(const struct inventory *inventory, struct problems *problems);
