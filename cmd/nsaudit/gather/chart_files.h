/* A chart's directory on disk, and marked copies of it. */
#pragma once

#include "cmd/nsaudit/model/marks.h"
#include "cmd/nsaudit/model/object.h"

/* The file on disk that the object was rendered from. NULL if it is packaged or remote. */
const char *chart_file_of(struct arena *arena, const struct object *object);

struct chart_file {
    const char *name; /* in the copy */
    struct buf content;
    const struct source *source; /* NULL for a file that gets no marks */
};

/* All that a render of the chart reads from disk. */
struct chart_copy {
    const struct root *root;
    VEC(struct chart_file);
    size_t bytes;
    struct marks marks;
};

/* Fails if the chart is no directory, or is too large to be worth copying. */
bool chart_copy_read(struct arena *arena, const struct root *root, const struct strings *namespaces,
                     struct chart_copy *copy);
/* Renders the copy with those of its marks whose numbers are in `numbers`. It prints nothing. */
bool chart_copy_render(struct arena *arena, const struct chart_copy *copy, struct range numbers,
                       struct documents *documents);
