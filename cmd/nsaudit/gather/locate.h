/* The parts of locate_problems. A position is exact, or else only a file is named. */
#pragma once

#include "cmd/nsaudit/judge/problem.h"

/* The problems of one root. */
struct root_problems {
    const struct root *root;
    VEC(struct problem *);
};

void locate_in_chart(struct arena *arena, const struct root_problems *problems);
void locate_in_kustomization(struct arena *arena, const struct root_problems *problems);
