#include "common/base/log.h"

#include "common/base/escape.h"
#include "common/base/map.h"

#include <stdio.h>

enum {
    REMEMBERED_WARNINGS = 1000
};

static int verbosity;
static void (*eraser)(void);

void log_set_verbosity(int level)
{
    verbosity = level;
}

bool log_is_enabled(int level)
{
    return verbosity >= level;
}

void log_set_eraser(void (*erase)(void))
{
    eraser = erase;
}

void log_erase_display(void)
{
    if (eraser)
        eraser();
}

static bool is_new_warning(const char *text)
{
    static struct arena *arena;
    static struct map seen;
    if (!arena || seen.count >= REMEMBERED_WARNINGS) {
        arena_free(arena);
        arena = arena_new();
        seen = (struct map){0};
    }
    return map_add_key(arena, &seen, text);
}

PRINTF_LIKE(2, 0) static void write_line(bool warning, const char *format, va_list arguments)
{
    struct arena *scratch = arena_new();
    struct buf text = buf_new(scratch), line = buf_new(scratch);
    buf_vformat(&text, format, arguments);
    if (!warning || is_new_warning(buf_text(&text))) {
        buf_add_printable(&line, buf_text(&text));
        log_erase_display();
        fprintf(stderr, "%s%s\n", warning ? "Warning: " : "", buf_text(&line));
    }
    arena_free(scratch);
}

void log_at(int level, const char *format, ...)
{
    if (!log_is_enabled(level))
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(false, format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(true, format, arguments);
    va_end(arguments);
}
