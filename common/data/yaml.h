/* YAML as kubectl reads it: 1.1 scalars, aliases and merge keys. For files, see manifest.h. */
#pragma once

#include "common/data/reader.h"
#include "common/data/value.h"

/*
 * Reads the first document under the cursor; an empty one is a null value. If another follows,
 * `*next_line` is the line where it starts, and otherwise 0. Errors never quote the text, which
 * may hold secrets.
 */
struct value *yaml_read(struct arena *arena, struct cursor *cursor,
                        const struct read_options *options, uint32_t *next_line, struct error *err);
