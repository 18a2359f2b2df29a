/*
 * Traces rendered text back to a chart. Each place where the chart spells a namespace gets its own
 * mark after the name. The mark that a second render shows in a field tells which place was used.
 */
#pragma once

#include "cmd/nsaudit/model/field_location.h"

/* One spelling of a namespace. Its index in `struct marks` is its number. */
struct mark {
    const struct source *source;
    struct range name;
};

struct marks {
    VEC(struct mark);
};

/* Appends the places in a template or values file, in order, but no key and no part of its code. */
void marks_find(struct arena *arena, const struct source *source, const struct strings *namespaces,
                struct marks *marks);
/* The source's text with those of its marks whose numbers are in `numbers`. */
const char *marks_apply(struct arena *arena, const struct source *source, const struct marks *marks,
                        struct range numbers);
const char *marks_remove(struct arena *arena, const char *marked);
/* `marked` is the field's scalar in the second render. Fails if its namespace has no mark. */
bool mark_in_field(struct arena *arena, const char *marked, const struct field_location *field,
                   size_t *number);
