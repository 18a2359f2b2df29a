#include "common/cli/table.h"

#include <criterion/criterion.h>
#include <string.h>

#define LONG_NAME "monitoring/kube-prometheus-stack-operator-6c44fd9cd-rjxdx"

Test(table, fits_the_room_by_shortening_and_then_by_dropping)
{
    static const struct {
        size_t room;
        const char *row;
    } rows[] = {
        {0, LONG_NAME "  Deployment  move"},
        {77, LONG_NAME "  Deployment  move"},
        {60, "monitoring/kube-prometheu...4fd9cd-rjxdx  Deployment  move"},
        {50, "monitoring/kube-prometheus...44fd9cd-rjxdx  move"},
        {20, "monito...xdx  move"},
    };
    struct arena *arena = arena_new();
    struct table table = {.arena = arena, .spare_columns = (const char *const[]){"OWNER", NULL}};
    TABLE_ROW(&table, "POD", "OWNER", "BUDGET", "ACTION");
    TABLE_ROW(&table, LONG_NAME, "Deployment", "-", "move");
    FOR_EACH_IN (row, rows) {
        struct strings lines = table_format(&table, row->room);
        cr_expect(!row->room || strlen(lines.items[0]) <= row->room);
        cr_expect_str_eq(lines.items[1], row->row);
    }
    arena_free(arena);
}

Test(table, is_never_cut_inside_a_character)
{
    struct arena *arena = arena_new();
    struct table table = {.arena = arena};
    TABLE_ROW(&table, "TEAM");
    TABLE_ROW(&table, "äääääääääääääääé");
    cr_expect_str_eq(table_format(&table, 9).items[1], "ääää...äé");
    arena_free(arena);
}
