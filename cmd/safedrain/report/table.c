#include "cmd/safedrain/report/table.h"

#include "common/base/encoding.h"
#include "common/cli/terminal.h"

enum {
    GAP = 2
};

void table_add_row(struct table *table, const char *const *cells)
{
    for (table->columns = 0; cells[table->columns]; table->columns++)
        VEC_ADD(table->arena, &table->cells, cells[table->columns]);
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

/* Padding is printed only before a cell that has text, so that no line ends in spaces. */
static void print_row(FILE *stream, const struct table *table, const size_t *widths, size_t first)
{
    enum colour colour = first == 0 ? BOLD : PLAIN;
    size_t padding = 0;
    for (size_t column = 0; column < table->columns; column++) {
        const char *cell = table->cells.items[first + column];
        if (!widths[column])
            continue;
        if (*cell) {
            print_part(stream, colour, "%*s%s", (int)padding, "", cell);
            padding = 0;
        }
        padding += widths[column] - utf8_length(cell) + GAP;
    }
    print_end(stream);
}

void table_print(FILE *stream, const struct table *table)
{
    size_t *widths = NEW_ARRAY(table->arena, size_t, table->columns);
    for (size_t column = 0; column < table->columns; column++)
        widths[column] = width_of(table, column);
    for (size_t first = 0; first < table->cells.count; first += table->columns)
        print_row(stream, table, widths, first);
}
