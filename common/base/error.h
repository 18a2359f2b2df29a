/*
 * A function that can fail returns false or NULL and says why in a `struct error`. Each caller on
 * the way up adds what it was doing, and only the top prints. The message is held by value, so it
 * outlives any arena; a very long one is cut.
 */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>

struct error {
    char message[2048];
};

PRINTF_LIKE(2, 3) void error_format(struct error *err, const char *format, ...);
PRINTF_LIKE(2, 3) void error_prefix(struct error *err, const char *format, ...);

/* Both give false, for `return error_set(err, ...)`; as macros, so that the analyser sees that. */
#define error_set(err, ...) (error_format(err, __VA_ARGS__), error_result())
/* Puts "what was being done: " before the message. */
#define error_wrap(err, ...) (error_prefix(err, __VA_ARGS__), error_result())

static inline bool error_result(void)
{
    return false;
}
