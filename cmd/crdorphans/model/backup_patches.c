#include "cmd/crdorphans/model/backup_patches.h"

#include "common/model/patch.h"

struct value *retain_patch(struct arena *arena)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    struct value *spec = value_ensure(arena, patch, "spec");
    value_put_text(arena, spec, "persistentVolumeReclaimPolicy", "Retain");
    return patch;
}

struct value *clear_finalizers_patch(struct arena *arena)
{
    return metadata_patch(arena, "finalizers", value_new(arena, VALUE_ARRAY));
}

struct value *orphan_options(struct arena *arena, const char *uid, bool dry_run)
{
    struct value *options = delete_options(arena, uid, dry_run);
    value_put_text(arena, options, "propagationPolicy", "Orphan");
    return options;
}

struct value *detach_patch(struct arena *arena, const struct value *live,
                           const struct dependent *dependent)
{
    const struct value *owners = value_at(live, "metadata.ownerReferences");
    struct value *kept = value_new(arena, VALUE_ARRAY);
    FOR_EACH_ITEM (owner, owners)
        if (!strings_contain(&dependent->detached, value_text(owner, "uid")))
            value_put_copy(arena, kept, NULL, owner);
    if (kept->count == value_count(owners))
        return NULL;
    return metadata_patch(arena, "ownerReferences", kept);
}

struct value *readopt_patch(struct arena *arena, const struct value *live,
                            const struct dependent *dependent, const struct map *new_uids)
{
    const struct value *live_owners = value_at(live, "metadata.ownerReferences");
    struct value *owners = value_new(arena, VALUE_ARRAY);
    /* The recorded references come first, so that they keep their order. */
    FOR_EACH_ITEM (recorded, dependent->owners) {
        const char *old_uid = value_text(recorded, "uid");
        bool is_detached = strings_contain(&dependent->detached, old_uid);
        const char *new_uid = is_detached ? map_get(new_uids, old_uid) : NULL;
        const char *uid = text_or(new_uid, old_uid);
        const struct value *present = value_find(live_owners, "uid", uid);
        if (!present && !new_uid)
            continue;
        if (value_find(owners, "uid", uid))
            continue;
        struct value *reference = value_put_copy(arena, owners, NULL, present ? present : recorded);
        value_put_text(arena, reference, "uid", uid);
    }
    FOR_EACH_ITEM (owner, live_owners)
        if (!value_find(owners, "uid", value_text(owner, "uid")))
            value_put_copy(arena, owners, NULL, owner);
    if (owners->count <= value_count(live_owners))
        return NULL;
    return metadata_patch(arena, "ownerReferences", owners);
}

static bool is_written_by_rescue(const struct value *live)
{
    FOR_EACH_ITEM (entry, value_at(live, "metadata.managedFields"))
        if (manager_is_rescue(entry))
            return true;
    return false;
}

static bool has_new_uid(const struct value *live, const struct saved_object *saved)
{
    return !text_equal(value_text(live, "metadata.uid"), saved->id.uid);
}

/* A member of OWNER_FIELDS is keyed by its owner's UID, except for ".", which is the list itself.
 */
static const char *uid_in_key(struct arena *arena, const struct value *field)
{
    return text_between(arena, field->key, "k:{\"uid\":\"", "\"}");
}

static void add_saved_managers(struct arena *arena, struct value *entries,
                               const struct saved_object *saved, const struct value *live_owners)
{
    FOR_EACH_ITEM (entry, saved->managed_fields) {
        if (manager_is_rescue(entry))
            continue;
        struct value *copy = value_copy(arena, entry);
        struct value *owner_fields = value_at(copy, OWNER_FIELDS);
        FOR_EACH_MEMBER (field, owner_fields) {
            const char *uid = uid_in_key(arena, field);
            if (uid && !value_find(live_owners, "uid", uid))
                value_remove_child(owner_fields, field);
        }
        managers_merge(arena, entries, copy);
    }
}

/* The key of this member of OWNER_FIELDS with the owner's new UID; NULL if it was not re-adopted.
 */
static const char *readopted_key(struct arena *arena, const struct value *field,
                                 const struct map *new_uids, const struct value *live_owners)
{
    const char *old_uid = uid_in_key(arena, field);
    if (!old_uid)
        return field->key;
    const char *new_uid = map_get(new_uids, old_uid);
    if (!new_uid || !value_find(live_owners, "uid", new_uid))
        return NULL;
    return text_format(arena, "k:{\"uid\":\"%s\"}", new_uid);
}

static void add_owner_managers(struct arena *arena, struct value *entries,
                               const struct dependent *dependent, const struct map *new_uids,
                               const struct value *live_owners)
{
    FOR_EACH_ITEM (entry, dependent->managed_fields) {
        FOR_EACH_MEMBER (field, value_at(entry, OWNER_FIELDS)) {
            const char *key = readopted_key(arena, field, new_uids, live_owners);
            if (!key)
                continue;
            struct value *fields = managers_ensure_owner_fields(arena, entries, entry);
            value_put_copy(arena, fields, key, field);
        }
    }
}

struct value *managers_patch(struct arena *arena, const struct value *live,
                             const struct saved_object *saved, const struct dependent *dependent,
                             const struct map *new_uids)
{
    if (!is_written_by_rescue(live))
        return NULL;
    const struct value *owners = value_at(live, "metadata.ownerReferences");
    struct value *entries = value_new(arena, VALUE_ARRAY);
    FOR_EACH_ITEM (entry, value_at(live, "metadata.managedFields"))
        if (!manager_is_rescue(entry))
            value_put_copy(arena, entries, NULL, entry);
    if (saved && has_new_uid(live, saved))
        add_saved_managers(arena, entries, saved, owners);
    if (dependent)
        add_owner_managers(arena, entries, dependent, new_uids, owners);
    /* The server ignores an empty list, and takes one empty entry to mean "none". */
    if (!entries->count)
        value_put(arena, entries, NULL, VALUE_OBJECT);
    return metadata_patch(arena, "managedFields", entries);
}

struct value *stored_versions_patch(struct arena *arena, const struct value *live,
                                    const struct saved_object *crd)
{
    struct strings stored = value_strings(arena, live, "status.storedVersions");
    struct strings all = {0};
    FOR_EACH (version, &crd->stored_versions)
        if (value_find(value_at(live, "spec.versions"), "name", *version))
            strings_add_once(arena, &all, *version);
    FOR_EACH (version, &stored)
        strings_add_once(arena, &all, *version);
    if (all.count == stored.count)
        return NULL;
    struct value *patch = value_new(arena, VALUE_OBJECT);
    value_put_strings(arena, value_ensure(arena, patch, "status"), "storedVersions", &all);
    return patch;
}

static bool has_status_from_others(const struct value *live)
{
    FOR_EACH_ITEM (entry, value_at(live, "metadata.managedFields"))
        if (text_equal(value_text(entry, "subresource"), "status") && !manager_is_rescue(entry))
            return true;
    return false;
}

struct value *with_saved_status(struct arena *arena, const struct value *live,
                                const struct saved_object *saved)
{
    if (!is_written_by_rescue(live) || !has_new_uid(live, saved))
        return NULL;
    const struct value *status = value_get(saved->body, "status");
    if (has_status_from_others(live) || value_equal(value_get(live, "status"), status))
        return NULL;
    struct value *object = value_copy(arena, live);
    value_put_copy(arena, object, "status", status);
    return object;
}
