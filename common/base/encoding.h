/* UTF-8, UTF-16 and base64. */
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
/* How many bytes UTF-8 takes for this character. */
size_t utf8_size(uint32_t code_point);
/* The number of characters in valid UTF-8. */
size_t utf8_length(const char *text);
/* How many of the first `length` bytes come before one that is not ASCII. */
size_t ascii_length(const char *text, size_t length);

static inline bool utf8_starts_character(char byte)
{
    return ((unsigned char)byte & 0xC0) != 0x80;
}

/* The length of a character that is not ASCII, from its first byte. */
static inline size_t utf8_sequence_length(char lead)
{
    if ((unsigned char)lead < 0xE0)
        return 2;
    return (unsigned char)lead < 0xF0 ? 3 : 4;
}

/*
 * Returns how many of the two code units the character takes. `next` is 0 if there is none. A lone
 * surrogate becomes U+FFFD, as in Go.
 */
size_t utf16_decode(uint32_t unit, uint32_t next, uint32_t *code_point);

const char *base64_encode(struct arena *arena, const char *bytes, size_t length);
/* Takes both alphabets, with or without padding and line breaks. */
bool base64_decode(struct arena *arena, const char *text, struct buf *bytes);
