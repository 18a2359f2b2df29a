/* "Did you mean ...?" */
#pragma once

#include "common/base/text.h"

/* The candidate that `typed` is most likely a misspelling of, or NULL if none is close. */
const char *nearest_name(const char *typed, const struct strings *candidates);
/* "; did you mean 'prod'?", to end a message with; empty if no candidate is close. */
const char *did_you_mean(struct arena *arena, const char *typed, const struct strings *candidates);
