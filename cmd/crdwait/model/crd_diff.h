/* Compares a live CRD with the CRD in a file, as the server would store both. */
#pragma once

#include "common/model/crd_change.h"

struct crd_difference {
    const char *path;    /* the one that matters most; NULL if the two are the same */
    const char *summary; /* what the file does, worst first: "stops serving v1, adds spec.size" */
    enum crd_harm harm;
};

struct crd_difference crd_difference(struct arena *arena, const struct value *wanted,
                                     const struct value *live);
