/* JSON in and out. */
#pragma once

#include "common/base/buf.h"
#include "common/data/reader.h"
#include "common/data/value.h"

/* Reads the object or array at the cursor, and moves past it and any space after it. */
struct value *json_read(struct arena *arena, struct cursor *cursor,
                        const struct read_options *options, struct error *err);
/* Text that holds just one object or array. `options` may be NULL. */
struct value *json_parse(struct arena *arena, const char *text, size_t length,
                         const struct read_options *options, struct error *err);
/* The same for a C string, where the cause does not matter: NULL if it is NULL or not JSON. */
struct value *json_or_null(struct arena *arena, const char *text);

/* On one line. NULL gives "null". */
const char *json_format(struct arena *arena, const struct value *value);
const char *json_format_indented(struct arena *arena, const struct value *value);
