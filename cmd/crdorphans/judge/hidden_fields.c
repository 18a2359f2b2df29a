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

static bool lists_items_of(struct arena *arena, const struct value *object, const char *list)
{
    struct strings keys = strings_split(arena, list, '.');
    const char *path = text_format(arena, "fieldsV1.f:%s", strings_join(arena, &keys, ".f:"));
    FOR_EACH_ITEM (entry, value_at(object, "metadata.managedFields"))
        if (value_count(value_at(entry, path)))
            return true;
    return false;
}

/* Whether the object may hold the field with no trace: managedFields stop at an atomic list. */
static bool may_hold_unrecorded(struct arena *arena, const struct value *object, const char *field)
{
    if (text_contains(field, "[]")) {
        const char *list = text_before(arena, field, "[]");
        return value_count(value_at(object, list)) && !lists_items_of(arena, object, list);
    }
    if (value_count(value_at(object, "metadata.managedFields")))
        return false;
    const char *last_dot = strrchr(field, '.');
    if (!last_dot)
        return true;
    return value_at(object, text_copy_bytes(arena, field, (size_t)(last_dot - field))) != NULL;
}

/* Without a webhook, a field that only the storage version has may be one that the old one lost. */
static void compare_schemas(const struct supposition *stored, const struct strings *lacking)
{
    struct strings fields = {0};
    FOR_EACH (field, lacking)
        if (may_hold_unrecorded(stored->arena, stored->object, *field))
            VEC_ADD(stored->arena, &fields, *field);
    if (fields.count)
        hits_add(&stored->migration->doubtful, stored->version, stored->object, fields.items[0],
                 NULL);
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
