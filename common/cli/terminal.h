/* Writing for people. Everything printed here is escaped, so a format holds no "\n". */
#pragma once

#include "common/base/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

enum colour {
    PLAIN,
    BOLD,
    DIM,
    RED,
    YELLOW,
    GREEN,
    CYAN
};

/* A terminal that can be redrawn. */
bool terminal_is_live(FILE *stream);
/* 0 if the stream is not a terminal. */
size_t terminal_columns(FILE *stream);
size_t terminal_rows(FILE *stream);

/* Colour shows only on a terminal, and not under NO_COLOR. */
PRINTF_LIKE(3, 4) void print_part(FILE *stream, enum colour colour, const char *format, ...);
PRINTF_LIKE(3, 4) void print_line(FILE *stream, enum colour colour, const char *format, ...);
PRINTF_LIKE(3, 0)
void print_vline(FILE *stream, enum colour colour, const char *format, va_list arguments);
/* Ends the line and flushes it, so that stdout and stderr stay in order in one log. */
void print_end(FILE *stream);
/*
 * The rest of a line that is `indent` columns in, broken at spaces to fit `columns`, with the same
 * indent on the lines that follow. With 0 columns it stays one line, for grep.
 */
void print_wrapped(FILE *stream, enum colour colour, size_t indent, size_t columns,
                   const char *text);
