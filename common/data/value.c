#include "common/data/value.h"

#include "common/base/map.h"

#include <string.h>

static struct value *find_member(const struct value *object, const char *key, size_t length)
{
    FOR_EACH_MEMBER (member, object) {
        /* This runs for every step of every path, and the first letter saves most of the calls. */
        if (length && *member->key != *key)
            continue;
        if (strncmp(member->key, key, length) == 0 && !member->key[length])
            return member;
    }
    return NULL;
}

static struct value *unless_null(struct value *value)
{
    return value_is(value, VALUE_NULL) ? NULL : value;
}

struct value *value_get(const struct value *object, const char *key)
{
    return key ? unless_null(find_member(object, key, strlen(key))) : NULL;
}

struct value *value_at(const struct value *value, const char *path)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1)
        value = find_member(value, path, (size_t)(dot - path));
    return value_get(value, path);
}

size_t value_count(const struct value *container)
{
    return container ? container->count : 0;
}

const char *value_scalar(const struct value *value)
{
    return value ? value->text : NULL;
}

const char *value_text(const struct value *value, const char *path)
{
    return value_scalar(value_at(value, path));
}

const char *value_text_copy(struct arena *arena, const struct value *value, const char *path)
{
    return text_copy(arena, value_text(value, path));
}

int64_t value_int(const struct value *value, const char *path, int64_t fallback)
{
    int64_t number;
    if (!text_to_int(value_text(value, path), &number))
        return fallback;
    return number;
}

bool value_is_true(const struct value *value, const char *path)
{
    value = value_at(value, path);
    return value_is(value, VALUE_BOOL) && text_equal(value->text, "true");
}

millis value_time(const struct value *value, const char *path)
{
    millis wall;
    if (!timestamp_parse(value_text(value, path), &wall))
        return 0;
    return wall;
}

struct strings value_strings(struct arena *arena, const struct value *value, const char *path)
{
    struct strings list = {0};
    FOR_EACH_ITEM (item, value_at(value, path))
        if (item->text)
            VEC_ADD(arena, &list, text_copy(arena, item->text));
    return list;
}

bool value_has_string(const struct value *array, const char *text)
{
    FOR_EACH_ITEM (item, array)
        if (item->text && text_equal(item->text, text))
            return true;
    return false;
}

struct value *value_find(const struct value *array, const char *path, const char *text)
{
    FOR_EACH_ITEM (item, array)
        if (text_equal(value_text(item, path), text))
            return item;
    return NULL;
}

struct value *value_new(struct arena *arena, enum value_type type)
{
    struct value *value = NEW(arena, struct value);
    value->type = type;
    return value;
}

void value_attach(struct value *parent, struct value *child)
{
    child->next = NULL;
    if (parent->last)
        parent->last->next = child;
    else
        parent->first = child;
    parent->last = child;
    parent->count++;
}

struct value *value_copy(struct arena *arena, const struct value *value)
{
    if (!value)
        return NULL;
    struct value *copy = value_new(arena, value->type);
    copy->key = text_copy(arena, value->key);
    copy->text = text_copy(arena, value->text);
    if (value->span)
        copy->span = memcpy(NEW(arena, struct span), value->span, sizeof *value->span);
    for (const struct value *child = value->first; child; child = child->next)
        value_attach(copy, value_copy(arena, child));
    return copy;
}

static struct value *put(struct arena *arena, struct value *parent, const char *key,
                         struct value *child)
{
    struct value *old = key ? find_member(parent, key, strlen(key)) : NULL;
    child->key = text_copy(arena, key);
    if (!old) {
        value_attach(parent, child);
        return child;
    }
    child->next = old->next;
    *old = *child;
    return old;
}

struct value *value_put(struct arena *arena, struct value *parent, const char *key,
                        enum value_type type)
{
    return put(arena, parent, key, value_new(arena, type));
}

static struct value *put_scalar(struct arena *arena, struct value *parent, const char *key,
                                enum value_type type, const char *text)
{
    struct value *scalar = value_put(arena, parent, key, type);
    scalar->text = text;
    return scalar;
}

struct value *value_put_text(struct arena *arena, struct value *parent, const char *key,
                             const char *text)
{
    if (!text)
        return NULL;
    return put_scalar(arena, parent, key, VALUE_STRING, text_copy(arena, text));
}

struct value *value_put_int(struct arena *arena, struct value *parent, const char *key,
                            int64_t number)
{
    const char *digits = text_format(arena, "%lld", (long long)number);
    return put_scalar(arena, parent, key, VALUE_NUMBER, digits);
}

struct value *value_put_bool(struct arena *arena, struct value *parent, const char *key, bool truth)
{
    return put_scalar(arena, parent, key, VALUE_BOOL, truth ? "true" : "false");
}

struct value *value_put_strings(struct arena *arena, struct value *parent, const char *key,
                                const struct strings *list)
{
    struct value *array = value_put(arena, parent, key, VALUE_ARRAY);
    FOR_EACH (text, list)
        value_put_text(arena, array, NULL, *text);
    return array;
}

struct value *value_put_copy(struct arena *arena, struct value *parent, const char *key,
                             const struct value *child)
{
    if (!child)
        return NULL;
    return put(arena, parent, key, value_copy(arena, child));
}

struct value *value_ensure(struct arena *arena, struct value *object, const char *path)
{
    struct strings keys = strings_split(arena, path, '.');
    FOR_EACH (key, &keys) {
        struct value *child = value_get(object, *key);
        if (!value_is(child, VALUE_OBJECT))
            child = value_put(arena, object, *key, VALUE_OBJECT);
        object = child;
    }
    return object;
}

void value_remove_child(struct value *parent, const struct value *child)
{
    if (!parent)
        return;
    struct value *before = NULL;
    struct value **link = &parent->first;
    while (*link && *link != child) {
        before = *link;
        link = &before->next;
    }
    if (!*link)
        return;
    *link = child->next;
    if (parent->last == child)
        parent->last = before;
    parent->count--;
}

void value_remove(struct value *object, const char *key)
{
    value_remove_child(object, find_member(object, key, strlen(key)));
}

static bool may_repeat_a_key(const struct value *object)
{
    enum {
        FEW_MEMBERS = 16
    };
    if (object->count > FEW_MEMBERS)
        return true;
    FOR_EACH_MEMBER (member, object)
        for (const struct value *later = member->next; later; later = later->next)
            if (strcmp(member->key, later->key) == 0)
                return true;
    return false;
}

void value_drop_repeated_keys(struct value *object)
{
    if (!may_repeat_a_key(object))
        return;
    struct arena *scratch = arena_new();
    struct map by_key = {0};
    FOR_EACH_MEMBER (member, object)
        map_set(scratch, &by_key, member->key, member);
    object->first = object->last = NULL;
    object->count = 0;
    FOR_EACH (entry, &by_key)
        value_attach(object, entry->value);
    arena_free(scratch);
}
