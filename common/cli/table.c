#include "common/cli/table.h"

#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/cli/terminal.h"

#include <string.h>

#define ELLIPSIS "..."

enum {
    GAP = 2,
    /* Cells are shortened to the first width before a column is dropped, and then to the second. */
    READABLE_WIDTH = 36,
    LEAST_WIDTH = 9
};

void table_add_row(struct table *table, const char *const *cells)
{
    for (table->columns = 0; cells[table->columns]; table->columns++) {
        struct buf cell = buf_new(table->arena);
        buf_add_printable(&cell, cells[table->columns]);
        VEC_ADD(table->arena, &table->cells, buf_text(&cell));
    }
}

/* 0 for a column with nothing to say. */
static size_t width_of(const struct table *table, size_t column)
{
    size_t width = 0;
    bool is_used = false;
    for (size_t at = column; at < table->cells.count; at += table->columns) {
        width = MAX(width, utf8_length(table->cells.items[at]));
        bool is_heading = at == column;
        if (!is_heading && !TEXT_IS(table->cells.items[at], "", "-"))
            is_used = true;
    }
    return is_used ? width : 0;
}

/* Narrows the widest columns, but not below `least`. Returns whether the table then fits. */
static bool narrow(const struct table *table, size_t *widths, size_t least, size_t room)
{
    for (;;) {
        size_t total = 0;
        size_t widest = 0;
        for (size_t column = 0; column < table->columns; column++) {
            total += widths[column] ? widths[column] + GAP : 0;
            if (widths[column] > widths[widest])
                widest = column;
        }
        if (total <= room + GAP)
            return true;
        if (widths[widest] <= least)
            return false;
        widths[widest]--;
    }
}

static size_t *widths_without(const struct table *table, const struct strings *dropped)
{
    size_t *widths = NEW_ARRAY(table->arena, size_t, table->columns);
    for (size_t column = 0; column < table->columns; column++)
        if (!strings_contain(dropped, table->cells.items[column]))
            widths[column] = width_of(table, column);
    return widths;
}

static size_t *choose_widths(const struct table *table, size_t room)
{
    struct strings dropped = {0};
    size_t *widths = widths_without(table, &dropped);
    if (!room)
        return widths;
    for (const char *const *spare = table->spare_columns; spare && *spare; spare++) {
        if (narrow(table, widths, READABLE_WIDTH, room))
            break;
        VEC_ADD(table->arena, &dropped, *spare);
        widths = widths_without(table, &dropped);
    }
    narrow(table, widths, LEAST_WIDTH, room);
    return widths;
}

static const char *skip_characters(const char *text, size_t count)
{
    for (; count; count--)
        do
            text++;
        while (!utf8_starts_character(*text));
    return text;
}

/* A pod's name is told from its siblings' by its end, so the middle goes. */
static void add_shortened(struct buf *line, const char *cell, size_t width)
{
    size_t length = utf8_length(cell);
    if (length <= width) {
        buf_format(line, "%s%*s", cell, (int)(width - length), "");
        return;
    }
    size_t kept = width - strlen(ELLIPSIS);
    size_t tail = kept / 3;
    buf_add_bytes(line, cell, (size_t)(skip_characters(cell, kept - tail) - cell));
    buf_format(line, ELLIPSIS "%s", skip_characters(cell, length - tail));
}

struct strings table_format(const struct table *table, size_t room)
{
    const size_t *widths = choose_widths(table, room);
    struct strings lines = {0};
    for (size_t first = 0; first < table->cells.count; first += table->columns) {
        struct buf line = buf_new(table->arena);
        for (size_t column = 0; column < table->columns; column++) {
            if (!widths[column])
                continue;
            add_shortened(&line, table->cells.items[first + column], widths[column]);
            buf_format(&line, "%*s", GAP, "");
        }
        VEC_ADD(table->arena, &lines, text_trim(table->arena, buf_text(&line)));
    }
    return lines;
}

void table_print(FILE *stream, const struct table *table)
{
    struct strings lines = table_format(table, terminal_columns(stream));
    FOR_EACH (line, &lines)
        print_line(stream, line == lines.items ? BOLD : PLAIN, "%s", *line);
}
