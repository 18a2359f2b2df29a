/* What the unit tests of common/ share. Criterion runs each test in a process of its own. */
#pragma once

#include "common/base/file.h"
#include "common/data/json.h"
#include "common/data/yaml.h"

#include <criterion/criterion.h>

/* Lasts until the test ends. */
static inline struct arena *scratch(void)
{
    static struct arena *arena;
    if (!arena)
        arena = arena_new();
    return arena;
}

/* `row` says which row of a table failed. Unlike text_equal, this tells NULL from "". */
static inline void expect_text(const char *row, const char *got, const char *wanted)
{
    bool same_presence = (got != NULL) == (wanted != NULL);
    cr_expect(same_presence && text_equal(got, wanted), "%s: got <%s>, wanted <%s>", row,
              got ? got : "NULL", wanted ? wanted : "NULL");
}

static inline void expect_part(const char *row, const char *got, const char *part)
{
    cr_expect(text_contains(got, part), "%s: <%s> lacks <%s>", row, got ? got : "NULL", part);
}

static inline void expect_number(const char *row, int64_t got, int64_t wanted)
{
    cr_expect(got == wanted, "%s: got %lld, wanted %lld", row, (long long)got, (long long)wanted);
}

static inline struct value *read_yaml(const char *text, const char *const *skip, struct error *err)
{
    struct cursor cursor = cursor_over("f", text, strlen(text));
    uint32_t next_line;
    struct read_options options = {.skip = skip, .positions = true};
    return yaml_read(scratch(), &cursor, &options, &next_line, err);
}

static inline struct value *from_yaml(const char *text)
{
    struct error err = {""};
    struct value *value = read_yaml(text, NULL, &err);
    cr_assert(value, "%s", err.message);
    return value;
}

static inline const char *repeated(const char *text, size_t times)
{
    struct buf all = buf_new(scratch());
    while (times--)
        buf_add(&all, text);
    return buf_text(&all);
}

static inline const char *joined(struct strings list)
{
    return strings_join(scratch(), &list, "|");
}
