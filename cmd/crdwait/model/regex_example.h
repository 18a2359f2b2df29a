/* A string that a schema's `pattern` accepts. */
#pragma once

#include "common/base/arena.h"

/* Walks a regular expression in Go's syntax. The result is at least `min_length` long if it can be.
 */
const char *regex_example(struct arena *arena, const char *pattern, size_t min_length);
