#include "common/cli/terminal.h"

#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/base/log.h"
#include "common/base/text.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool terminal_is_live(FILE *stream)
{
    return isatty(fileno(stream)) && !text_equal(getenv("TERM"), "dumb");
}

static struct winsize window(FILE *stream)
{
    struct winsize size = {0};
    if (!isatty(fileno(stream)))
        return size;
    bool is_known = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0;
    if (!is_known || !size.ws_col)
        return (struct winsize){.ws_row = 24, .ws_col = 80};
    return size;
}

size_t terminal_columns(FILE *stream)
{
    return window(stream).ws_col;
}

size_t terminal_rows(FILE *stream)
{
    return window(stream).ws_row;
}

PRINTF_LIKE(3, 0)
static void print_vpart(FILE *stream, enum colour colour, const char *format, va_list arguments)
{
    static const char *const codes[] = {"", "1", "2", "1;31", "1;33", "32", "36"};
    struct arena *scratch = arena_new();
    struct buf text = buf_new(scratch);
    struct buf printable = buf_new(scratch);
    buf_vformat(&text, format, arguments);
    buf_add_printable(&printable, buf_text(&text));

    log_erase_display();
    if (colour != PLAIN && text_is_empty(getenv("NO_COLOR")) && terminal_is_live(stream))
        fprintf(stream, "\033[%sm%s\033[0m", codes[colour], buf_text(&printable));
    else
        fputs(buf_text(&printable), stream);
    arena_free(scratch);
}

void print_part(FILE *stream, enum colour colour, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_vpart(stream, colour, format, arguments);
    va_end(arguments);
}

void print_end(FILE *stream)
{
    log_erase_display();
    fputc('\n', stream);
    fflush(stream);
}

void print_vline(FILE *stream, enum colour colour, const char *format, va_list arguments)
{
    print_vpart(stream, colour, format, arguments);
    print_end(stream);
}

void print_line(FILE *stream, enum colour colour, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_vline(stream, colour, format, arguments);
    va_end(arguments);
}

/* The bytes of the words that fit in `room` columns; always at least one word. */
static size_t fitting_length(const char *text, size_t room)
{
    size_t fits = 0;
    size_t columns = 0;
    for (size_t at = 0;; at++) {
        if (columns > room && fits)
            return fits;
        if (!text[at])
            return at;
        if (text[at] == ' ')
            fits = at;
        if (utf8_starts_character(text[at]))
            columns++;
    }
}

void print_wrapped(FILE *stream, enum colour colour, size_t indent, size_t columns,
                   const char *text)
{
    enum {
        NARROWEST = 20
    };
    for (;;) {
        size_t length =
            columns >= indent + NARROWEST ? fitting_length(text, columns - indent) : strlen(text);
        print_line(stream, colour, "%.*s", (int)length, text);
        text += length + strspn(text + length, " ");
        if (!*text)
            return;
        print_part(stream, PLAIN, "%*s", (int)indent, "");
    }
}
