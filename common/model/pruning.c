#include "common/model/pruning.h"

#include "common/base/buf.h"

#include <string.h>

#define PRESERVE_UNKNOWN "x-kubernetes-preserve-unknown-fields"

/* The server reads the metadata of an embedded resource into this struct. */
#define OBJECT_META_KEYS                                                                           \
    "name", "generateName", "namespace", "selfLink", "uid", "resourceVersion", "generation",       \
        "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "labels",          \
        "annotations", "ownerReferences", "finalizers", "managedFields"

/* What holds for one value. With no schema, it keeps all of its fields, or none. */
struct place {
    const struct value *schema;
    bool is_dropped;
    bool keeps_unknown;
    bool is_resource; /* the root, or an embedded resource */
    bool is_metadata;
};

static const struct place KEPT_WHOLE = {.keeps_unknown = true};
static const struct place DROPPED = {.is_dropped = true};

static struct place place_of(const struct value *schema)
{
    return (struct place){
        /* "additionalProperties: true" keeps every key, but no field of what the keys hold. */
        .schema = value_is(schema, VALUE_OBJECT) ? schema : NULL,
        .keeps_unknown = value_is_true(schema, PRESERVE_UNKNOWN),
        .is_resource = value_is_true(schema, "x-kubernetes-embedded-resource"),
    };
}

static struct place root_of(const struct value *schema)
{
    struct place root = place_of(schema);
    root.is_resource = true;
    return root;
}

/* A NULL `key` stands for one that no schema names. */
static struct place member_place(struct place parent, const char *key)
{
    if (parent.is_metadata)
        return TEXT_IS(key, OBJECT_META_KEYS) ? KEPT_WHOLE : DROPPED;
    if (parent.is_resource && TEXT_IS(key, "apiVersion", "kind"))
        return KEPT_WHOLE;
    if (parent.is_resource && text_equal(key, "metadata"))
        return (struct place){.is_metadata = true};
    const struct value *schema = value_get(value_get(parent.schema, "properties"), key);
    if (!schema)
        schema = value_get(parent.schema, "additionalProperties");
    if (schema)
        return place_of(schema);
    return parent.keeps_unknown ? KEPT_WHOLE : DROPPED;
}

/* An array hands on that it keeps unknown fields. An object does not. */
static struct place item_place(struct place array)
{
    struct place item = place_of(value_get(array.schema, "items"));
    if (array.keeps_unknown)
        item.keeps_unknown = true;
    return item;
}

static bool keeps_everything(struct place place)
{
    return place.keeps_unknown && !place.schema;
}

struct walk {
    struct arena *arena;
    struct buf path;
    struct strings dropped;
};

/* Returns the length to cut the path back to. */
static size_t enter(struct walk *walk, const char *key)
{
    size_t parent = walk->path.length;
    buf_separate(&walk->path, ".");
    buf_add(&walk->path, key);
    return parent;
}

static void drop(struct walk *walk)
{
    VEC_ADD(walk->arena, &walk->dropped, text_copy(walk->arena, buf_text(&walk->path)));
}

static void walk_value(struct walk *walk, struct place place, const struct value *value)
{
    if (value->type == VALUE_NULL || keeps_everything(place))
        return;
    if (place.is_dropped) {
        drop(walk);
        return;
    }
    size_t parent = walk->path.length;
    FOR_EACH_MEMBER (member, value) {
        enter(walk, member->key);
        walk_value(walk, member_place(place, member->key), member);
        buf_truncate(&walk->path, parent);
    }
    size_t index = 0;
    FOR_EACH_ITEM (item, value) {
        buf_format(&walk->path, "[%zu]", index++);
        walk_value(walk, item_place(place), item);
        buf_truncate(&walk->path, parent);
    }
}

struct strings pruned_fields(struct arena *arena, const struct value *schema,
                             const struct value *object)
{
    struct walk walk = {.arena = arena, .path = buf_new(arena)};
    if (object)
        walk_value(&walk, root_of(schema), object);
    return walk.dropped;
}

static void walk_schemas(struct walk *walk, struct place from, struct place to);

static void walk_member(struct walk *walk, struct place from, struct place to, const char *key)
{
    size_t parent = enter(walk, key ? key : "*");
    walk_schemas(walk, member_place(from, key), member_place(to, key));
    buf_truncate(&walk->path, parent);
}

static void walk_members(struct walk *walk, struct place from, struct place to)
{
    const struct value *known = value_get(from.schema, "properties");
    FOR_EACH_MEMBER (property, known)
        walk_member(walk, from, to, property->key);
    FOR_EACH_MEMBER (property, value_get(to.schema, "properties"))
        if (!value_get(known, property->key))
            walk_member(walk, from, to, property->key);
    walk_member(walk, from, to, NULL);

    static const char *const implied[] = {"apiVersion", "kind", "metadata"};
    if (from.is_resource == to.is_resource)
        return;
    FOR_EACH_IN (key, implied)
        if (!value_get(known, *key) && !value_get(value_get(to.schema, "properties"), *key))
            walk_member(walk, from, to, *key);
}

static void walk_schemas(struct walk *walk, struct place from, struct place to)
{
    if (from.is_dropped || keeps_everything(to))
        return;
    if (to.is_dropped) {
        drop(walk);
        return;
    }
    if (from.is_metadata && to.is_metadata)
        return;
    walk_members(walk, from.is_metadata ? KEPT_WHOLE : from, to);

    /* Where neither has items, a key that is left open has been named above. */
    if (!value_get(from.schema, "items") && !value_get(to.schema, "items"))
        return;
    size_t parent = walk->path.length;
    buf_add(&walk->path, "[]");
    walk_schemas(walk, item_place(from), item_place(to));
    buf_truncate(&walk->path, parent);
}

struct strings pruned_between(struct arena *arena, const struct value *from, const struct value *to)
{
    struct walk walk = {.arena = arena, .path = buf_new(arena)};
    walk_schemas(&walk, root_of(from), root_of(to));
    return walk.dropped;
}

/* "f:NAME" is a field, "." is the value itself, and any other key picks an item of a list. */
static void walk_field_set(struct walk *walk, struct place place, const struct value *set)
{
    if (place.is_dropped) {
        drop(walk);
        return;
    }
    size_t parent = walk->path.length;
    FOR_EACH_MEMBER (member, set) {
        if (text_starts_with(member->key, "f:")) {
            const char *key = member->key + strlen("f:");
            enter(walk, key);
            walk_field_set(walk, member_place(place, key), member);
        } else if (!text_equal(member->key, ".")) {
            buf_add(&walk->path, "[]");
            walk_field_set(walk, item_place(place), member);
        }
        buf_truncate(&walk->path, parent);
    }
}

struct strings pruned_field_set(struct arena *arena, const struct value *schema,
                                const struct value *field_set)
{
    struct walk walk = {.arena = arena, .path = buf_new(arena)};
    walk_field_set(&walk, root_of(schema), field_set);
    return walk.dropped;
}

static void prune_field_set(struct place place, struct value *set)
{
    FOR_EACH_MEMBER (member, set) {
        struct place inner = item_place(place);
        if (text_starts_with(member->key, "f:"))
            inner = member_place(place, member->key + strlen("f:"));
        if (inner.is_dropped)
            value_remove_child(set, member);
        else
            prune_field_set(inner, member);
    }
}

void field_set_prune(const struct value *schema, struct value *field_set)
{
    prune_field_set(root_of(schema), field_set);
}

const char *path_without_indexes(struct arena *arena, const char *path)
{
    struct buf plain = buf_new(arena);
    for (const char *c = path; *c; c++) {
        buf_add_char(&plain, *c);
        size_t digits = *c == '[' ? strspn(c + 1, "0123456789") : 0;
        if (c[digits + 1] == ']')
            c += digits;
    }
    return buf_text(&plain);
}

const struct value *crd_schema(const struct value *crd, const char *version)
{
    static struct value preserves = {.type = VALUE_BOOL, .key = PRESERVE_UNKNOWN, .text = "true"};
    static const struct value open = {.type = VALUE_OBJECT, .count = 1, .first = &preserves};
    const struct value *entry = value_find(value_at(crd, "spec.versions"), "name", version);
    if (!entry)
        return NULL;
    /* A CRD that was first made through v1beta1 may have no schema, or not prune by it. */
    const struct value *schema = value_at(entry, "schema.openAPIV3Schema");
    if (!schema || value_is_true(crd, "spec.preserveUnknownFields"))
        return &open;
    return schema;
}
