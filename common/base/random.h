/* IDs that no other run has, on any machine. They are not secrets. */
#pragma once

#include "common/base/arena.h"

/* Lower-case hex digits, at most 16 of them. */
const char *random_id(struct arena *arena, size_t digits);
