/*
 * One tree for JSON and YAML. Every reader here accepts NULL and the wrong type, and then answers
 * "absent", so a chain of look-ups needs no checks:
 *
 *     FOR_EACH_ITEM (container, value_at(pod, "spec.containers"))
 *         puts(text_or(value_text(container, "image"), "none"));
 *
 * A `path` is keys joined by dots. For a key that has dots of its own, use value_get.
 */
#pragma once

#include "common/base/clock.h"
#include "common/base/text.h"

enum value_type {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_NUMBER,
    VALUE_STRING,
    VALUE_ARRAY,
    VALUE_OBJECT
};
enum scalar_style {
    STYLE_PLAIN,
    STYLE_SINGLE_QUOTED,
    STYLE_DOUBLE_QUOTED,
    STYLE_BLOCK
};

/* Where a value was written. A value that came through a YAML alias has its anchor's span. */
struct span {
    uint32_t line, column;
    uint32_t start, end; /* bytes of the text that was read, with any quotes, anchor and tag */
    enum scalar_style style;
};

struct value {
    enum value_type type;
    uint32_t count;   /* of children */
    const char *key;  /* in its object */
    const char *text; /* of a scalar but null; numbers stay text, so that 64 bits survive */
    struct value *first, *last, *next;
    const struct span *span; /* only if the reader was asked for positions */
};

#define FOR_EACH_ITEM(item, array)                                                                 \
    for (struct value * (item) = value_first(array, VALUE_ARRAY); (item); (item) = (item)->next)
#define FOR_EACH_MEMBER(member, object)                                                            \
    for (struct value * (member) = value_first(object, VALUE_OBJECT); (member);                    \
         (member) = (member)->next)

static inline bool value_is(const struct value *value, enum value_type type)
{
    return value && value->type == type;
}

static inline struct value *value_first(const struct value *value, enum value_type container)
{
    return value_is(value, container) ? value->first : NULL;
}

/* Reading. A member whose value is null counts as absent. */
struct value *value_get(const struct value *object, const char *key);
struct value *value_at(const struct value *value, const char *path);
size_t value_count(const struct value *container);
/* The text of a string, number or boolean. */
const char *value_scalar(const struct value *value);
const char *value_text(const struct value *value, const char *path);
const char *value_text_copy(struct arena *arena, const struct value *value, const char *path);
int64_t value_int(const struct value *value, const char *path, int64_t fallback);
bool value_is_true(const struct value *value, const char *path);
/* A timestamp as wall time, or 0. */
millis value_time(const struct value *value, const char *path);
/* Copies of the scalars of an array. */
struct strings value_strings(struct arena *arena, const struct value *value, const char *path);
bool value_has_string(const struct value *array, const char *text);
/* The first item whose `path` is `text`. */
struct value *value_find(const struct value *array, const char *path, const char *text);

/* Ignores the order of members, and the spelling of numbers. */
bool value_equal(const struct value *a, const struct value *b);
/* Adds paths such as "spec.ports[0].name" at which the two differ, until there are `limit`. */
void value_differences(struct arena *arena, const struct value *a, const struct value *b,
                       size_t limit, struct strings *paths);

/*
 * Building. A put sets `key` in an object, in place of any old member, or appends to an array
 * (pass NULL as the key). It copies what it is given, and returns the new child.
 */
struct value *value_new(struct arena *arena, enum value_type type);
struct value *value_copy(struct arena *arena, const struct value *value);
struct value *value_put(struct arena *arena, struct value *parent, const char *key,
                        enum value_type type);
struct value *value_put_int(struct arena *arena, struct value *parent, const char *key,
                            int64_t number);
struct value *value_put_bool(struct arena *arena, struct value *parent, const char *key,
                             bool truth);
struct value *value_put_strings(struct arena *arena, struct value *parent, const char *key,
                                const struct strings *list);
/* These two put nothing when given NULL. */
struct value *value_put_text(struct arena *arena, struct value *parent, const char *key,
                             const char *text);
struct value *value_put_copy(struct arena *arena, struct value *parent, const char *key,
                             const struct value *child);
/* The object at `path`, made where it is missing. */
struct value *value_ensure(struct arena *arena, struct value *object, const char *path);
/* Both accept NULL. A loop may go on from a child that it has removed. */
void value_remove(struct value *object, const char *key);
void value_remove_child(struct value *parent, const struct value *child);

/* For readers: links `child` in as it is, and afterwards lets the last of a repeated key win. */
void value_attach(struct value *parent, struct value *child);
void value_drop_repeated_keys(struct value *object);
