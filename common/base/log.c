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

/* Returns whether the warning is new. */
static bool remember_warning(const char *text)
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

static void write_line(const char *lead, const struct buf *text)
{
    struct buf line = buf_new(text->arena);
    buf_add_printable(&line, buf_text(text));
    log_erase_display();
    fprintf(stderr, "%s%s\n", lead, buf_text(&line));
}

void log_at(int level, const char *format, ...)
{
    if (!log_is_enabled(level))
        return;
    struct buf text = buf_new(arena_new());
    va_list arguments;
    va_start(arguments, format);
    buf_vformat(&text, format, arguments);
    va_end(arguments);
    write_line("", &text);
    arena_free(text.arena);
}

void log_warning(const char *format, ...)
{
    struct buf text = buf_new(arena_new());
    va_list arguments;
    va_start(arguments, format);
    buf_vformat(&text, format, arguments);
    va_end(arguments);
    if (remember_warning(buf_text(&text)))
        write_line("Warning: ", &text);
    arena_free(text.arena);
}
