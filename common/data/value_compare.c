/* Comparing two value trees. */
#include "common/data/value.h"

#include "common/base/buf.h"
#include "common/base/map.h"

#include <string.h>

struct comparison {
    struct arena *arena;
    struct buf path;
    struct strings *paths;
    size_t limit;
};

static bool same_number(const char *a, const char *b)
{
    if (!strpbrk(a, ".eE") && !strpbrk(b, ".eE"))
        return text_equal(a, b);
    return strtod(a, NULL) == strtod(b, NULL);
}

static void compare(struct comparison *comparison, const struct value *a, const struct value *b);

static void compare_member(struct comparison *comparison, const char *key, const struct value *a,
                           const struct value *b)
{
    size_t parent = comparison->path.length;
    buf_separate(&comparison->path, ".");
    buf_add(&comparison->path, key);
    compare(comparison, a, b);
    buf_truncate(&comparison->path, parent);
}

static void compare_objects(struct comparison *comparison, const struct value *a,
                            const struct value *b)
{
    struct arena *scratch = arena_new();
    struct map unmatched = {0};
    FOR_EACH_MEMBER (member, b)
        map_set(scratch, &unmatched, member->key, member);
    FOR_EACH_MEMBER (member, a)
        compare_member(comparison, member->key, member, map_remove(&unmatched, member->key));
    FOR_EACH_MEMBER (member, b)
        if (map_has(&unmatched, member->key))
            compare_member(comparison, member->key, NULL, member);
    arena_free(scratch);
}

static void compare_arrays(struct comparison *comparison, const struct value *a,
                           const struct value *b)
{
    size_t parent = comparison->path.length;
    a = a->first;
    b = b->first;
    for (size_t index = 0; a || b; index++) {
        buf_format(&comparison->path, "[%zu]", index);
        compare(comparison, a, b);
        buf_truncate(&comparison->path, parent);
        if (a)
            a = a->next;
        if (b)
            b = b->next;
    }
}

static bool same_scalar(const struct value *a, const struct value *b)
{
    if (a->type == VALUE_NUMBER)
        return same_number(a->text, b->text);
    return text_equal(a->text, b->text);
}

static void add_difference(struct comparison *comparison)
{
    const char *path = text_copy(comparison->arena, buf_text(&comparison->path));
    VEC_ADD(comparison->arena, comparison->paths, path);
}

static void compare(struct comparison *comparison, const struct value *a, const struct value *b)
{
    static const struct value absent = {.type = VALUE_NULL};
    if (comparison->paths->count >= comparison->limit)
        return;
    if (!a)
        a = &absent;
    if (!b)
        b = &absent;

    bool same_type = a->type == b->type;
    if (same_type && a->type == VALUE_OBJECT)
        compare_objects(comparison, a, b);
    else if (same_type && a->type == VALUE_ARRAY)
        compare_arrays(comparison, a, b);
    else if (!same_type || !same_scalar(a, b))
        add_difference(comparison);
}

void value_differences(struct arena *arena, const struct value *a, const struct value *b,
                       size_t limit, struct strings *paths)
{
    struct comparison comparison = {
        .arena = arena, .path = buf_new(arena), .paths = paths, .limit = limit};
    compare(&comparison, a, b);
}

bool value_equal(const struct value *a, const struct value *b)
{
    struct arena *scratch = arena_new();
    struct strings paths = {0};
    value_differences(scratch, a, b, 1, &paths);
    arena_free(scratch);
    return paths.count == 0;
}
