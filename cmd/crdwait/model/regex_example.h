/* Makes up a string for a schema's pattern. */
#pragma once

#include "common/data/value.h"

/* A string that matches `pattern`, in Go's syntax, and has `min_length` bytes if it can. */
const char *regex_example(struct arena *arena, const char *pattern, size_t min_length);
