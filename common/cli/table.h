/* Columns as wide as their widest cell, in the manner of kubectl get. */
#pragma once

#include "common/base/text.h"

#include <stdio.h>

struct table {
    struct arena *arena;
    /* The headings of columns that a narrow terminal can do without, least useful first. */
    const char *const *spare_columns;
    size_t columns;
    struct strings cells;
};

/* The first row is the heading, and all have as many cells. */
#define TABLE_ROW(table, ...) table_add_row(table, (const char *const[]){__VA_ARGS__, NULL})

void table_add_row(struct table *table, const char *const *cells);
/*
 * Leaves out a column that holds nothing but "-". To fit in `room` columns, it drops spare columns
 * and shortens long cells in the middle. With a `room` of 0, every cell stays whole.
 */
struct strings table_format(const struct table *table, size_t room);
/* Fits it to the stream, if that is a terminal. */
void table_print(FILE *stream, const struct table *table);
