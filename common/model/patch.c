#include "common/model/patch.h"

struct value *metadata_patch(struct arena *arena, const char *key, const struct value *value)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    value_put_copy(arena, value_ensure(arena, patch, "metadata"), key, value);
    return patch;
}

static void put_entry(struct arena *arena, struct value *mapping, const char *key, const char *text)
{
    if (text)
        value_put_text(arena, mapping, key, text);
    else
        value_put(arena, mapping, key, VALUE_NULL);
}

void patch_annotation(struct arena *arena, struct value *patch, const char *key, const char *text)
{
    put_entry(arena, value_ensure(arena, patch, "metadata.annotations"), key, text);
}

void patch_label(struct arena *arena, struct value *patch, const char *key, const char *text)
{
    put_entry(arena, value_ensure(arena, patch, "metadata.labels"), key, text);
}

struct value *delete_options(struct arena *arena, const char *uid, bool dry_run)
{
    struct value *options = value_new(arena, VALUE_OBJECT);
    if (uid)
        value_put_text(arena, value_ensure(arena, options, "preconditions"), "uid", uid);
    /* Where a DELETE has a body, the server ignores the dryRun in its query. */
    if (dry_run)
        value_put_text(arena, value_put(arena, options, "dryRun", VALUE_ARRAY), NULL, "All");
    return options;
}

struct value *object_as_new(struct arena *arena, const struct value *object, const char *namespace)
{
    static const char *const set_by_server[] = {
        "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink",
    };
    struct value *copy = value_copy(arena, object);
    struct value *metadata = value_ensure(arena, copy, "metadata");
    FOR_EACH_IN (key, set_by_server)
        value_remove(metadata, *key);
    if (namespace)
        value_put_text(arena, metadata, "namespace", namespace);
    else
        value_remove(metadata, "namespace");
    return copy;
}
