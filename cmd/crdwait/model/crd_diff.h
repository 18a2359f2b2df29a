/* Whether a live CRD is the one in a file, server defaults aside. */
#pragma once

#include "common/data/value.h"

/* The first path at which their specs differ, or NULL. */
const char *crd_difference(struct arena *arena, const struct value *wanted,
                           const struct value *live);
