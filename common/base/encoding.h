/* UTF-8 and base64. */
#pragma once

#include "common/base/buf.h"

#include <stdint.h>

enum {
    REPLACEMENT_CHARACTER = 0xFFFD
};

/*
 * Strings in the value tree spell U+0000 with these two bytes, which valid UTF-8 never holds. So
 * they stay C strings, and lose nothing on their way back to JSON.
 */
#define ENCODED_NUL "\xC0\x80"

/* Returns the length of the character at `bytes`, or 0 if it is not valid UTF-8. */
size_t utf8_decode(const char *bytes, size_t available, uint32_t *code_point);
/* Writes U+0000 as ENCODED_NUL. */
void buf_add_utf8(struct buf *buf, uint32_t code_point);
/* The number of characters in valid UTF-8. */
size_t utf8_length(const char *text);
/* How many of the first `length` bytes come before one that is not ASCII. */
size_t ascii_length(const char *text, size_t length);

const char *base64_encode(struct arena *arena, const char *bytes, size_t length);
/* Takes both alphabets, with or without padding and line breaks. */
bool base64_decode(struct arena *arena, const char *text, struct buf *bytes);
