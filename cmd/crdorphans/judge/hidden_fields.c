/*
 * The server prunes an object as it reads it from etcd. So a field that a schema has dropped is in
 * no reply and in no backup, and yet it comes back with the schema, until the object is rewritten.
 * All that can show such a field is what was recorded when it was written.
 */
#include "cmd/crdorphans/judge/migration.h"
#include "common/model/managed_fields.h"
#include "common/model/pruning.h"

#include <string.h>

/* One resource, supposed to be stored in `version`. */
struct supposition {
    struct arena *arena;
    struct migration *migration;
    const struct value *object;
    const char *version;
    const struct value *schema;
};

static void add_hidden(const struct supposition *stored, struct strings fields, const char *witness)
{
    struct migration *migration = stored->migration;
    FOR_EACH (field, &fields) {
        const char *path = path_without_indexes(stored->arena, *field);
        /* What another version still shows is not hidden, and a backup can hold it. */
        if (text_starts_with(path, "metadata.") ||
            hits_have(&migration->dropped, path, stored->object))
            continue;
        hits_add(&migration->hidden, path, stored->object, *field,
                 text_format(stored->arena, "%s, and the schema of %s lacks it", witness,
                             stored->version));
    }
}

/* Only a webhook gives a field another name in another version. */
static bool speaks_of(const struct supposition *stored, const struct value *record)
{
    if (!stored->migration->crd.converts)
        return record != NULL;
    return text_equal(managed_entry_version(record), stored->version);
}

static void read_records(const struct supposition *stored)
{
    struct arena *arena = stored->arena;
    FOR_EACH_ITEM (entry, value_at(stored->object, "metadata.managedFields"))
        if (speaks_of(stored, entry))
            add_hidden(stored,
                       pruned_field_set(arena, stored->schema, value_get(entry, "fieldsV1")),
                       text_format(arena, "managedFields say that %s wrote it",
                                   text_or(value_text(entry, "manager"), "someone")));
    const struct value *applied = last_applied_of(arena, stored->object);
    if (speaks_of(stored, applied))
        add_hidden(stored, pruned_fields(arena, stored->schema, applied),
                   "last-applied-configuration has it");
}

/* A value of the resource, with its schema and what each manager has recorded of it. */
struct spot {
    const struct value *value, *schema;
    struct values field_sets;
    bool is_unrecorded; /* managedFields stop above it, or there are none */
};

static bool may_hold_unrecorded(struct arena *arena, struct spot spot, const char *path);

/* The items of an atomic list have no record. */
static bool item_may_hold(struct arena *arena, struct spot list, const char *path)
{
    struct spot item = {.schema = value_get(list.schema, "items")};
    FOR_EACH (set, &list.field_sets)
        FOR_EACH_MEMBER (member, *set)
            VEC_ADD(arena, &item.field_sets, member);
    item.is_unrecorded = list.is_unrecorded || !item.field_sets.count;
    FOR_EACH_ITEM (value, list.value) {
        item.value = value;
        if (may_hold_unrecorded(arena, item, path))
            return true;
    }
    return false;
}

static struct spot member_spot(struct arena *arena, struct spot parent, const struct value *value)
{
    struct spot member = {
        .value = value,
        .schema = value_get(value_get(parent.schema, "properties"), value->key),
        .is_unrecorded = parent.is_unrecorded,
    };
    if (!member.schema)
        member.schema = value_get(parent.schema, "additionalProperties");
    const char *key = text_format(arena, "f:%s", value->key);
    FOR_EACH (set, &parent.field_sets)
        if (value_get(*set, key))
            VEC_ADD(arena, &member.field_sets, value_get(*set, key));
    return member;
}

/* Whether the field at `path` may be there with no trace. The path is as in pruned_between. */
static bool may_hold_unrecorded(struct arena *arena, struct spot spot, const char *path)
{
    if (text_starts_with(path, "[]"))
        return item_may_hold(arena, spot, path + strlen("[]"));
    if (*path == '.')
        path++;
    if (text_equal(value_text(spot.schema, "x-kubernetes-map-type"), "atomic"))
        spot.is_unrecorded = true;
    size_t length = strcspn(path, ".[");
    if (!path[length])
        return spot.is_unrecorded;
    const char *key = text_copy_bytes(arena, path, length);
    FOR_EACH_MEMBER (value, spot.value)
        if (TEXT_IS(key, "*", value->key) &&
            may_hold_unrecorded(arena, member_spot(arena, spot, value), path + length))
            return true;
    return false;
}

/* Without a webhook, a field that only the storage version has may be one that the old one lost. */
static void compare_schemas(const struct supposition *stored, const struct strings *lacking)
{
    struct spot root = {.value = stored->object, .schema = stored->schema};
    FOR_EACH_ITEM (entry, value_at(stored->object, "metadata.managedFields"))
        VEC_ADD(stored->arena, &root.field_sets, value_get(entry, "fieldsV1"));
    root.is_unrecorded = !root.field_sets.count;
    FOR_EACH (field, lacking)
        if (may_hold_unrecorded(stored->arena, root, *field))
            hits_add(&stored->migration->doubtful, stored->version, stored->object, *field, NULL);
}

static void look_for_renamed_fields(struct arena *arena, struct migration *migration,
                                    const struct value *object)
{
    const struct value *schema = crd_schema(migration->object, migration->crd.storage_version);
    FOR_EACH_ITEM (entry, value_at(object, "metadata.managedFields")) {
        if (!migration_leaves(migration, managed_entry_version(entry)))
            continue;
        struct strings fields = pruned_field_set(arena, schema, value_get(entry, "fieldsV1"));
        if (fields.count)
            hits_add(&migration->disowned, text_or(value_text(entry, "manager"), "unknown"), object,
                     fields.items[0], NULL);
    }
}

void look_for_hidden_fields(struct arena *scratch, struct migration *migration,
                            const struct value *object)
{
    const struct crd *crd = &migration->crd;
    FOR_EACH (version, &crd->stored_versions) {
        struct supposition stored = {
            .arena = scratch,
            .migration = migration,
            .object = object,
            .version = *version,
            .schema = crd_schema(migration->object, *version),
        };
        /* An object that shows a field which a version drops is not stored in that version. */
        if (!crd->converts && pruned_fields(scratch, stored.schema, object).count)
            continue;
        read_records(&stored);
        const struct strings *lacking = map_get(&migration->lacking, *version);
        if (lacking && !map_has(&migration->hidden.objects, value_text(object, "metadata.uid")))
            compare_schemas(&stored, lacking);
    }
    if (crd->converts)
        look_for_renamed_fields(scratch, migration, object);
}
