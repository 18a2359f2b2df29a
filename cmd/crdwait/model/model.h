/* The files of model/ that export a single function. */
#pragma once

#include "common/data/value.h"

/* The first path at which the specs of two CRDs differ, server defaults aside, or NULL. */
const char *crd_difference(struct arena *arena, const struct value *wanted,
                           const struct value *live);

/* A string that matches `pattern`, in Go's syntax, and has `min_length` bytes if it can. */
const char *regex_example(struct arena *arena, const char *pattern, size_t min_length);
