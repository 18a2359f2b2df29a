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
        is_used |= at != column && !TEXT_IS(table->cells.items[at], "", "-");
    }
    return is_used ? width : 0;
}

void table_print(FILE *stream, const struct table *table)
{
    size_t *widths = NEW_ARRAY(table->arena, size_t, table->columns);
    for (size_t column = 0; column < table->columns; column++)
        widths[column] = width_of(table, column);
    for (size_t row = 0; row < table->cells.count; row += table->columns) {
        size_t padding = 0;
        for (size_t column = 0; column < table->columns; column++) {
            const char *cell = table->cells.items[row + column];
            if (!widths[column])
                continue;
            if (*cell)
                print_part(stream, row ? PLAIN : BOLD, "%*s%s", (int)padding, "", cell);
            padding = (*cell ? 0 : padding) + widths[column] - utf8_length(cell) + GAP;
        }
        print_end(stream);
    }
}
