/* A text file as people save it, decoded to UTF-8 the way kubectl does. */
#pragma once

#include "common/base/error.h"

#define STDIN_SOURCE "stdin"

enum source_encoding {
    ENCODING_UTF8,
    ENCODING_UTF16_LE,
    ENCODING_UTF16_BE
};

struct source {
    const char *name; /* the path, the URL, or STDIN_SOURCE */
    const char *raw;  /* the bytes as they came */
    size_t raw_length;
    enum source_encoding encoding;
    size_t bom_length;
    const char *text; /* no BOM; each invalid byte has become U+FFFD */
    size_t length;
};

/* Keeps `raw`, which must have a NUL after it. Fails on what is plainly not YAML or JSON. */
struct source *source_decode(struct arena *arena, const char *name, const char *raw, size_t length,
                             struct error *err);
/* "-" is stdin. */
struct source *source_read(struct arena *arena, const char *path, size_t limit, struct error *err);

/* Replaces `length` bytes of source->text from `start`, which are whole characters. */
struct source_edit {
    size_t start, length;
    const char *text; /* ASCII */
};

/*
 * A source whose `raw` has the edits, in its own encoding, and every other byte as it came. The
 * edits are in order and do not overlap.
 */
struct source *source_edited(struct arena *arena, const struct source *source,
                             const struct source_edit *edits, size_t count, struct error *err);
