/* Columns as wide as their widest cell, in the manner of kubectl get. */
#pragma once

#include "common/base/text.h"

#include <stdio.h>

struct table {
    struct arena *arena;
    size_t columns;
    struct strings cells;
};

/* The first row is the heading, and all have as many cells. */
#define TABLE_ROW(table, ...) table_add_row(table, (const char *const[]){__VA_ARGS__, NULL})

void table_add_row(struct table *table, const char *const *cells);
/* Leaves out a column that holds nothing but "-". */
void table_print(FILE *stream, const struct table *table);
