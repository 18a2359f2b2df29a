#include "common/base/escape.h"

#include "common/base/encoding.h"
#include "common/base/text.h"

#include <assert.h>
#include <string.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
enum {
    LONGEST_CHARACTER = 4
};

/* What moves the cursor, starts an escape sequence, or reorders the text around it. */
static bool is_control(uint32_t code)
{
    if (code < 0x7F)
        return code < 0x20;
    bool is_separator_or_override = code >= 0x2028 && code <= 0x202E;
    bool is_isolate = code >= 0x2066 && code <= 0x2069;
    return code <= 0x9F || is_separator_or_override || is_isolate;
}

/* The length of the printable character at `text`, or 0. */
static size_t printable_length(const char *text)
{
    uint32_t code;
    size_t length = utf8_decode(text, LONGEST_CHARACTER, &code);
    return length && !is_control(code) ? length : 0;
}

/* How many bytes of `text` come before its first character that is not printable. */
static size_t printable_run(const char *text)
{
    size_t run = 0;
    for (size_t length; (length = printable_length(text + run)) > 0;)
        run += length;
    return run;
}

static void add_escaped_byte(struct buf *buf, char byte)
{
    if (byte == '\n')
        buf_add(buf, "\\n");
    else if (byte == '\t')
        buf_add(buf, "\\t");
    else
        buf_format(buf, "\\x%02x", (unsigned char)byte);
}

void buf_add_printable(struct buf *buf, const char *text)
{
    while (*text) {
        size_t run = printable_run(text);
        buf_add_bytes(buf, text, run);
        text += run;
        if (*text)
            add_escaped_byte(buf, *text++);
    }
}

/* Returns how many bytes of `text` it covered. */
static size_t add_json_escape(struct buf *buf, const char *text)
{
    static const char plain[] = "\"\\\n\r\t";
    static const char letters[] = "\"\\nrt";
    const char *known = strchr(plain, *text);
    if (known) {
        buf_format(buf, "\\%c", letters[known - plain]);
        return 1;
    }
    if (text_starts_with(text, ENCODED_NUL)) {
        buf_add(buf, "\\u0000");
        return strlen(ENCODED_NUL);
    }
    uint32_t code = REPLACEMENT_CHARACTER;
    size_t length = utf8_decode(text, LONGEST_CHARACTER, &code);
    buf_format(buf, "\\u%04x", (unsigned)code);
    return MAX(length, 1);
}

/* How many bytes of `text` can stand in a JSON string as they are. */
static size_t plain_json_run(const char *text)
{
    size_t run = 0;
    while (text[run] != '"' && text[run] != '\\') {
        size_t length = printable_length(text + run);
        if (!length)
            break;
        run += length;
    }
    return run;
}

void buf_add_json_string(struct buf *buf, const char *text)
{
    buf_add_char(buf, '"');
    while (*text) {
        size_t run = plain_json_run(text);
        buf_add_bytes(buf, text, run);
        text += run;
        if (*text)
            text += add_json_escape(buf, text);
    }
    buf_add_char(buf, '"');
}

void buf_add_url_part(struct buf *buf, const char *text)
{
    while (*text) {
        size_t run = strspn(text, ALPHANUMERIC "-._~");
        buf_add_bytes(buf, text, run);
        text += run;
        if (*text)
            buf_format(buf, "%%%02X", (unsigned char)*text++);
    }
}

static bool is_printable(const char *text)
{
    return !text[printable_run(text)];
}

/*
 * $'...' is the one quoting in which a control character can be shown and still be pasted. fish
 * refuses the whole line, and runs nothing.
 */
static void add_dollar_quoted(struct buf *buf, const char *text)
{
    buf_add(buf, "$'");
    while (*text) {
        size_t length = *text == '\'' || *text == '\\' ? 0 : printable_length(text);
        if (length)
            buf_add_bytes(buf, text, length);
        else
            add_escaped_byte(buf, *text);
        text += MAX(length, 1);
    }
    buf_add_char(buf, '\'');
}

/* A backslash goes outside the quotes, because fish reads it as an escape inside them too. */
static void add_single_quoted(struct buf *buf, const char *text)
{
    buf_add_char(buf, '\'');
    for (; *text; text++) {
        if (*text == '\'' || *text == '\\')
            buf_format(buf, "'\\%c'", *text);
        else
            buf_add_char(buf, *text);
    }
    buf_add_char(buf, '\'');
}

/* zsh expands a word that starts with '=', and fish expands %self. */
static bool needs_quotes(const char *text)
{
    if (!*text || *text == '=' || *text == '%')
        return true;
    return text[strspn(text, ALPHANUMERIC "-_.,/:=@+%")] != '\0';
}

void buf_add_shell_word(struct buf *buf, const char *text)
{
    if (!needs_quotes(text))
        buf_add(buf, text);
    else if (is_printable(text))
        add_single_quoted(buf, text);
    else
        add_dollar_quoted(buf, text);
}

static void add_command(struct buf *command, const char *format, va_list arguments)
{
    for (; *format; format++) {
        if (*format != '%') {
            buf_add_char(command, *format);
            continue;
        }
        format++;
        if (*format == 's') {
            buf_add_shell_word(command, text_or(va_arg(arguments, const char *), ""));
        } else if (*format == 'd') {
            buf_format(command, "%d", va_arg(arguments, int));
        } else {
            assert(text_starts_with(format, "zu"));
            buf_format(command, "%zu", va_arg(arguments, size_t));
            format++;
        }
    }
}

void shell_command_add(struct buf *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_command(command, format, arguments);
    va_end(arguments);
}

const char *shell_command(struct arena *arena, const char *format, ...)
{
    struct buf command = buf_new(arena);
    va_list arguments;
    va_start(arguments, format);
    add_command(&command, format, arguments);
    va_end(arguments);
    return buf_text(&command);
}
