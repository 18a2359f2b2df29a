#include "common/base/buf.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct buf buf_new(struct arena *arena)
{
    return buf_with_limit(arena, SIZE_MAX / 4);
}

struct buf buf_with_limit(struct arena *arena, size_t limit)
{
    return (struct buf){.arena = arena, .limit = limit};
}

/* Returns where `length` more bytes go, or NULL past the limit. */
static char *extend(struct buf *buf, size_t length)
{
    if (buf->overflowed || length > buf->limit - buf->length) {
        buf->overflowed = true;
        return NULL;
    }
    size_t needed = buf->length + length + 1;
    if (!buf->bytes || needed > buf->capacity) {
        size_t capacity = MAX(needed, MAX(buf->capacity * 2, 32));
        buf->bytes = arena_grow(buf->arena, buf->bytes, buf->capacity, capacity);
        buf->capacity = capacity;
    }
    buf->length += length;
    buf->bytes[buf->length] = '\0';
    return buf->bytes + buf->length - length;
}

void buf_add_bytes(struct buf *buf, const char *bytes, size_t length)
{
    char *end = extend(buf, length);
    if (end && length)
        memcpy(end, bytes, length);
}

void buf_add(struct buf *buf, const char *text)
{
    buf_add_bytes(buf, text, strlen(text));
}

void buf_add_char(struct buf *buf, char c)
{
    buf_add_bytes(buf, &c, 1);
}

void buf_vformat(struct buf *buf, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);

    char *end = length < 0 ? NULL : extend(buf, (size_t)length);
    if (end)
        vsnprintf(end, (size_t)length + 1, format, arguments);
}

void buf_format(struct buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buf_vformat(buf, format, arguments);
    va_end(arguments);
}

void buf_separate(struct buf *buf, const char *separator)
{
    if (buf->length)
        buf_add(buf, separator);
}

void buf_truncate(struct buf *buf, size_t length)
{
    if (length < buf->length) {
        buf->length = length;
        buf->bytes[length] = '\0';
    }
}

void buf_drop_front(struct buf *buf, size_t length)
{
    if (!length)
        return;
    memmove(buf->bytes, buf->bytes + length, buf->length - length);
    buf_truncate(buf, buf->length - length);
}

const char *buf_text(const struct buf *buf)
{
    return buf->bytes ? buf->bytes : "";
}
