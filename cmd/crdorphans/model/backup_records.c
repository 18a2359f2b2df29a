#include "cmd/crdorphans/model/backup_records.h"

#include "cmd/crdorphans/model/crds.h"

#define OWNER_FIELDS "fieldsV1.f:metadata.f:ownerReferences"

static bool is_safe_owner(const struct owner_graph *graph, const char *uid)
{
    const struct object *owner = graph ? map_get(&graph->by_uid, uid) : NULL;
    return owner && !owner->deleted_at && !(owner->kind->crd && owner->kind->crd->deleted_at);
}

struct value *cleaned(struct arena *arena, const struct value *live,
                      const struct owner_graph *graph)
{
    static const char *const set_by_server[] = {
        "uid",        "resourceVersion", "creationTimestamp",          "deletionTimestamp",
        "generation", "managedFields",   "deletionGracePeriodSeconds", "selfLink",
    };
    static const char *const dropped_if_empty[] = {"finalizers", "ownerReferences", "annotations"};
    struct value *object = value_copy(arena, live);
    struct value *metadata = value_ensure(arena, object, "metadata");
    if (text_starts_with(value_text(object, "apiVersion"), "apiextensions.k8s.io/"))
        value_remove(object, "status");
    FOR_EACH_IN (key, set_by_server)
        value_remove(metadata, *key);
    value_remove(value_get(metadata, "annotations"), RESCUE_ANNOTATION);
    FOR_EACH_ITEM (finalizer, value_get(metadata, "finalizers"))
        if (finalizer_is_builtin(finalizer->text))
            value_remove_child(value_get(metadata, "finalizers"), finalizer);
    FOR_EACH_ITEM (owner, value_get(metadata, "ownerReferences"))
        if (!is_safe_owner(graph, value_text(owner, "uid")))
            value_remove_child(value_get(metadata, "ownerReferences"), owner);
    FOR_EACH_IN (key, dropped_if_empty)
        if (!value_count(value_get(metadata, *key)))
            value_remove(metadata, *key);
    return object;
}

static struct object_id id_of(struct arena *arena, const struct resource *type,
                              const struct value *live)
{
    return (struct object_id){*type, value_text_copy(arena, live, "metadata.namespace"),
                              text_or(value_text_copy(arena, live, "metadata.name"), ""),
                              text_or(value_text_copy(arena, live, "metadata.uid"), "")};
}

static const char *key_of(struct arena *arena, const struct resource *type,
                          const struct value *live)
{
    return backup_key(arena, type, value_text(live, "metadata.namespace"),
                      text_or(value_text(live, "metadata.name"), ""));
}

struct saved_object *record_saved_object(struct backup *backup, const struct resource *type,
                                         const struct value *live, const struct owner_graph *graph)
{
    struct arena *arena = backup->arena, *scratch = arena_new();
    const char *key = key_of(scratch, type, live);
    struct saved_object *saved = map_get(&backup->saved_objects, key);
    if (!saved) {
        saved = NEW(arena, struct saved_object);
        saved->owners = value_copy(arena, value_at(live, "metadata.ownerReferences"));
        map_set(arena, &backup->saved_objects, text_copy(arena, key), saved);
    }
    const struct value *object = cleaned(scratch, live, graph);
    bool is_terminating = object_is_terminating(live);
    if (!text_equal(saved->id.uid, value_text(live, "metadata.uid")) ||
        !value_equal(saved->object, object) || saved->was_terminating != is_terminating) {
        backup->has_news = true;
        saved->id = id_of(arena, type, live);
        saved->was_terminating = is_terminating;
        saved->object = value_copy(arena, object);
        saved->managed_fields = value_copy(arena, value_at(live, "metadata.managedFields"));
        if (saved_object_is_crd(saved))
            saved->stored_versions = value_strings(arena, live, "status.storedVersions");
    }
    arena_free(scratch);
    return saved;
}

static bool is_rescues(const struct value *entry)
{
    return text_equal(value_text(entry, "manager"), RESCUE_MANAGER);
}

/* The entry of managedFields that is for the same writer as `entry`, or NULL. */
static struct value *same_manager(const struct value *entries, const struct value *entry)
{
    static const char *const keys[] = {"manager", "operation", "subresource"};
    FOR_EACH_ITEM (other, entries) {
        bool same = true;
        FOR_EACH_IN (key, keys)
            same &= text_equal(value_text(other, *key), value_text(entry, *key));
        if (same)
            return other;
    }
    return NULL;
}

/* The fields of owner references in that entry, which is added without its fields if need be. */
static struct value *owner_fields_of(struct arena *arena, struct value *entries,
                                     const struct value *entry)
{
    struct value *found = same_manager(entries, entry);
    if (!found) {
        found = value_put(arena, entries, NULL, VALUE_OBJECT);
        FOR_EACH_MEMBER (member, entry)
            if (!text_equal(member->key, "fieldsV1"))
                value_put_copy(arena, found, member->key, member);
    }
    return value_ensure(arena, found, OWNER_FIELDS);
}

void record_dependent(struct backup *backup, const struct resource *type, const struct value *live,
                      const struct map *rescued)
{
    struct arena *arena = backup->arena;
    const char *key = key_of(arena, type, live);
    struct dependent *dependent = map_get(&backup->dependents, key);
    if (!dependent) {
        dependent = NEW(arena, struct dependent);
        dependent->owners = value_new(arena, VALUE_ARRAY);
        dependent->managed_fields = value_new(arena, VALUE_ARRAY);
        map_set(arena, &backup->dependents, key, dependent);
    }
    size_t known = dependent->detached.count;
    FOR_EACH_ITEM (owner, value_at(live, "metadata.ownerReferences")) {
        const char *uid = value_text_copy(arena, owner, "uid");
        if (!value_find(dependent->owners, "uid", uid))
            value_put_copy(arena, dependent->owners, NULL, owner);
        if (map_has(rescued, uid))
            strings_add_once(arena, &dependent->detached, uid);
    }
    if (dependent->detached.count == known &&
        text_equal(dependent->id.uid, value_text(live, "metadata.uid")))
        return;
    backup->has_news = true;
    dependent->id = id_of(arena, type, live);
    FOR_EACH_ITEM (entry, value_at(live, "metadata.managedFields"))
        FOR_EACH_MEMBER (field, is_rescues(entry) ? NULL : value_at(entry, OWNER_FIELDS))
            value_put_copy(arena, owner_fields_of(arena, dependent->managed_fields, entry),
                           field->key, field);
}

void record_volume(struct backup *backup, const struct object *volume)
{
    const struct retained_volume *known = map_get(&backup->volumes, volume->name);
    if (known && text_equal(known->uid, volume->uid))
        return;
    struct retained_volume *record = NEW(backup->arena, struct retained_volume);
    *record = (struct retained_volume){volume->name, volume->uid, volume->volume->claim,
                                       volume->volume->reclaim_policy};
    map_set(backup->arena, &backup->volumes, record->name, record);
    backup->has_news = true;
}

struct value *owners_detached(struct arena *arena, const struct value *live,
                              const struct strings *uids)
{
    const struct value *owners = value_at(live, "metadata.ownerReferences");
    struct value *kept = value_new(arena, VALUE_ARRAY);
    FOR_EACH_ITEM (owner, owners)
        if (!strings_contain(uids, value_text(owner, "uid")))
            value_put_copy(arena, kept, NULL, owner);
    return kept->count < value_count(owners) ? kept : NULL;
}

struct value *owners_readopted(struct arena *arena, const struct value *live,
                               const struct dependent *dependent, const struct map *new_uids)
{
    const struct value *now = value_at(live, "metadata.ownerReferences");
    struct value *owners = value_new(arena, VALUE_ARRAY);
    FOR_EACH_ITEM (old, dependent->owners) {
        const char *old_uid = value_text(old, "uid");
        const char *successor =
            strings_contain(&dependent->detached, old_uid) ? map_get(new_uids, old_uid) : NULL;
        const char *uid = text_or(successor, old_uid);
        const struct value *present = value_find(now, "uid", uid);
        if ((present || successor) && !value_find(owners, "uid", uid))
            value_put_text(arena, value_put_copy(arena, owners, NULL, present ? present : old),
                           "uid", uid);
    }
    FOR_EACH_ITEM (owner, now)
        if (!value_find(owners, "uid", value_text(owner, "uid")))
            value_put_copy(arena, owners, NULL, owner);
    return owners->count > value_count(now) ? owners : NULL;
}

bool is_written_by_rescue(const struct value *live)
{
    return value_find(value_at(live, "metadata.managedFields"), "manager", RESCUE_MANAGER) != NULL;
}

static const char *uid_in_field(struct arena *arena, const struct value *field)
{
    return text_between(arena, field->key, "k:{\"uid\":\"", "\"}");
}

static void merge_fields(struct arena *arena, struct value *fields, const struct value *more)
{
    FOR_EACH_MEMBER (field, more) {
        struct value *known = value_get(fields, field->key);
        if (known)
            merge_fields(arena, known, field);
        else
            value_put_copy(arena, fields, field->key, field);
    }
}

static void add_saved_object_entries(struct arena *arena, struct value *entries,
                                     const struct saved_object *saved,
                                     const struct value *live_owners)
{
    FOR_EACH_ITEM (entry, saved->managed_fields) {
        if (is_rescues(entry))
            continue;
        struct value *copy = value_copy(arena, entry), *later = same_manager(entries, entry);
        struct value *owner_fields = value_at(copy, OWNER_FIELDS);
        FOR_EACH_MEMBER (field, owner_fields)
            if (uid_in_field(arena, field) &&
                !value_find(live_owners, "uid", uid_in_field(arena, field)))
                value_remove_child(owner_fields, field);
        if (later)
            merge_fields(arena, value_ensure(arena, later, "fieldsV1"),
                         value_get(copy, "fieldsV1"));
        else
            value_attach(entries, copy);
    }
}

static void add_owner_entries(struct arena *arena, struct value *entries,
                              const struct dependent *dependent, const struct map *new_uids,
                              const struct value *live_owners)
{
    FOR_EACH_ITEM (entry, dependent->managed_fields) {
        FOR_EACH_MEMBER (field, value_at(entry, OWNER_FIELDS)) {
            const char *old_uid = uid_in_field(arena, field), *uid = map_get(new_uids, old_uid);
            if (old_uid && !(uid && value_find(live_owners, "uid", uid)))
                continue;
            value_put_copy(arena, owner_fields_of(arena, entries, entry),
                           old_uid ? text_format(arena, "k:{\"uid\":\"%s\"}", uid) : field->key,
                           field);
        }
    }
}

struct value *managers_restored(struct arena *arena, const struct value *live,
                                const struct saved_object *saved, const struct dependent *dependent,
                                const struct map *new_uids)
{
    if (!is_written_by_rescue(live))
        return NULL;
    const struct value *owners = value_at(live, "metadata.ownerReferences");
    struct value *entries = value_new(arena, VALUE_ARRAY);
    FOR_EACH_ITEM (entry, value_at(live, "metadata.managedFields"))
        if (!is_rescues(entry))
            value_put_copy(arena, entries, NULL, entry);
    if (saved && !text_equal(saved->id.uid, value_text(live, "metadata.uid")))
        add_saved_object_entries(arena, entries, saved, owners);
    if (dependent)
        add_owner_entries(arena, entries, dependent, new_uids, owners);
    /* The server ignores an empty list, and takes one empty entry to mean "none". */
    if (!entries->count)
        value_put(arena, entries, NULL, VALUE_OBJECT);
    return entries;
}
