/* Growing text in an arena. To add outside text, pick the escape for where it goes: escape.h. */
#pragma once

#include "common/base/arena.h"

#include <stdarg.h>
#include <stdbool.h>

struct buf {
    struct arena *arena;
    char *bytes;
    size_t length, capacity, limit;
    bool overflowed; /* something was dropped because it would have passed the limit */
};

/* For text that is built from what is already in memory. */
struct buf buf_new(struct arena *arena);
/* For bytes that arrive from outside. */
struct buf buf_with_limit(struct arena *arena, size_t limit);

void buf_add(struct buf *buf, const char *text);
void buf_add_bytes(struct buf *buf, const char *bytes, size_t length);
void buf_add_char(struct buf *buf, char c);
PRINTF_LIKE(2, 3) void buf_format(struct buf *buf, const char *format, ...);
PRINTF_LIKE(2, 0) void buf_vformat(struct buf *buf, const char *format, va_list arguments);
/* Adds `separator` unless the buffer is empty. */
void buf_separate(struct buf *buf, const char *separator);

void buf_truncate(struct buf *buf, size_t length);
void buf_drop_front(struct buf *buf, size_t length);

/* Never NULL, and valid until the next addition. */
const char *buf_text(const struct buf *buf);
