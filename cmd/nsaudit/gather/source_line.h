/* From a problem to the line that a person has to edit. */
#pragma once

#include "cmd/nsaudit/judge/problem.h"

struct origin {
    struct arena *arena;
    const char *chart;         /* as --chart gave it, or NULL */
    const char *kustomization; /* the directory of -k, or NULL */

    struct map files; /* each `struct source` that has been read, or NULL if it could not be */
    struct documents resources;
};

/* Sets the finding's location. A file that cannot be read only makes that less exact. */
void origin_locate(struct origin *origin, const struct inventory *inventory,
                   struct problem *problem);
