/* What the JSON and YAML readers share. */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

#include <string.h>

/* Subtrees that are large and seldom needed, for `skip`. */
#define SKIP_MANAGED_FIELDS "metadata.managedFields"
#define SKIP_SCHEMAS "schema.openAPIV3Schema", "validation.openAPIV3Schema"

struct read_options {
    /*
     * Ends with NULL. "parent.key" leaves out `key` wherever it is a member of a `parent`, and in
     * JSON also of an item of a `parent`.
     */
    const char *const *skip;
    /* For text that people wrote: gives each value a span, and drops repeated keys. */
    bool positions;
    size_t most_values; /* of JSON; 0 for MAX_VALUES */
};

/* A range of UTF-8 to read. Spans count bytes from `text`. */
struct cursor {
    const char *name; /* errors start with "name:line:column: " */
    const char *text;
    size_t at, end;
    uint32_t line;      /* of `at`, from 1 */
    size_t alias_bytes; /* what YAML aliases have added so far */
    size_t values;      /* in the YAML documents read so far */
};

static inline struct cursor cursor_over(const char *name, const char *text, size_t length)
{
    return (struct cursor){.name = name, .text = text, .end = length, .line = 1};
}

/* Refuses a file of too many values without parsing it, which would take seconds. */
bool check_value_count(const struct cursor *cursor, struct error *err);

static inline bool is_skipped(const struct read_options *options, const char *parent,
                              const char *key)
{
    if (!parent || !options->skip)
        return false;
    for (const char *const *rule = options->skip; *rule; rule++) {
        /* This runs for every key, and the first letter saves most of the calls. */
        if (**rule != *parent || !text_starts_with(*rule, parent))
            continue;
        const char *rest = *rule + strlen(parent);
        if (*rest == '.' && text_equal(rest + 1, key))
            return true;
    }
    return false;
}
