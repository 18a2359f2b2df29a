/*
 * kubectl reads damaged text, with U+FFFD for each bad character, and our libraries cannot do that.
 * libyaml refuses such text. OPENSSL_uni2utf8 drops the high byte of every character once it meets
 * a lone surrogate, and OpenSSL 4.1 deprecates UTF8_getc and UTF8_putc. iconv loads modules, which
 * a static binary lacks.
 */
#include "common/base/encoding.h"

#include <openssl/evp.h>
#include <string.h>

static bool is_surrogate(uint32_t code)
{
    return code >= 0xD800 && code <= 0xDFFF;
}

size_t utf8_size(uint32_t code_point)
{
    if (code_point < 0x80)
        return 1;
    if (code_point < 0x800)
        return 2;
    return code_point < 0x10000 ? 3 : 4;
}

size_t utf8_decode(const char *bytes, size_t available, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t code = (unsigned char)bytes[0];
    if (code < 0x80) {
        *code_point = code;
        return 1;
    }
    if (code < 0xC0 || code >= 0xF8)
        return 0;
    size_t length = utf8_sequence_length(bytes[0]);
    if (length > available)
        return 0;
    code &= 0xFFU >> (length + 1);
    for (size_t i = 1; i < length; i++) {
        if (utf8_starts_character(bytes[i]))
            return 0;
        code = code << 6 | ((unsigned char)bytes[i] & 0x3FU);
    }
    if (code < smallest[length] || code > 0x10FFFF || is_surrogate(code))
        return 0;
    *code_point = code;
    return length;
}

void buf_add_utf8(struct buf *buf, uint32_t code_point)
{
    if (code_point && code_point < 0x80) {
        buf_add_char(buf, (char)code_point);
        return;
    }
    size_t length = code_point ? utf8_size(code_point) : strlen(ENCODED_NUL);
    char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
        bytes[i] = (char)(0x80 | (code_point & 0x3F));
    bytes[0] = (char)(0xFF00U >> length | code_point);
    buf_add_bytes(buf, bytes, length);
}

size_t ascii_length(const char *text, size_t length)
{
    size_t at = 0;
    for (uint64_t words[2]; length - at >= sizeof words; at += sizeof words) {
        memcpy(words, text + at, sizeof words);
        if ((words[0] | words[1]) & 0x8080808080808080U)
            break;
    }
    while (at < length && (signed char)text[at] >= 0)
        at++;
    return at;
}

size_t utf8_length(const char *text)
{
    size_t length = 0;
    for (; *text; text++)
        if (utf8_starts_character(*text))
            length++;
    return length;
}

size_t utf16_decode(uint32_t unit, uint32_t next, uint32_t *code_point)
{
    bool starts_pair = unit >= 0xD800 && unit <= 0xDBFF;
    bool ends_pair = next >= 0xDC00 && next <= 0xDFFF;
    if (starts_pair && ends_pair) {
        *code_point = 0x10000 + ((unit - 0xD800) << 10) + (next - 0xDC00);
        return 2;
    }
    *code_point = is_surrogate(unit) ? REPLACEMENT_CHARACTER : unit;
    return 1;
}

const char *base64_encode(struct arena *arena, const char *bytes, size_t length)
{
    unsigned char *text = NEW_ARRAY(arena, unsigned char, (length + 2) / 3 * 4 + 1);
    EVP_EncodeBlock(text, (const unsigned char *)bytes, (int)length);
    return (const char *)text;
}

static unsigned char in_standard_alphabet(char digit)
{
    if (digit == '-')
        return '+';
    if (digit == '_')
        return '/';
    return (unsigned char)digit;
}

bool base64_decode(struct arena *arena, const char *text, struct buf *bytes)
{
    /* OpenSSL takes only whole groups of the standard alphabet, and decodes padding as zeros. */
    unsigned char *digits = NEW_ARRAY(arena, unsigned char, strlen(text) + 4);
    size_t count = 0;
    for (; *text && *text != '='; text++)
        if (*text != '\n' && *text != '\r')
            digits[count++] = in_standard_alphabet(*text);
    if (text[strspn(text, "=\r\n")] || count % 4 == 1)
        return false;

    size_t length = count * 3 / 4;
    while (count % 4)
        digits[count++] = 'A';
    char *decoded = NEW_ARRAY(arena, char, count / 4 * 3 + 1);
    if (EVP_DecodeBlock((unsigned char *)decoded, digits, (int)count) != (int)(count / 4 * 3))
        return false;
    *bytes = buf_new(arena);
    buf_add_bytes(bytes, decoded, length);
    return true;
}
