#include "cmd/crdorphans/model/migration.h"

#include "cmd/crdorphans/model/backup_records.h"
#include "common/base/buf.h"
#include "common/model/managed_fields.h"
#include "common/model/pruning.h"

#include <string.h>

static void add_old_version(struct migration *migration, const char *version)
{
    struct arena *arena = migration->arena;
    VEC_ADD(arena, &migration->old_versions, version);
    if (migration->crd.converts)
        return;
    struct strings *lacking = NEW(arena, struct strings);
    *lacking = pruned_between(arena, crd_schema(migration->object, migration->crd.storage_version),
                              crd_schema(migration->object, version));
    if (lacking->count)
        map_set(arena, &migration->lacking, version, lacking);
}

struct migration *migration_new(struct arena *arena, const struct value *object,
                                const struct strings *from, bool names_all)
{
    struct hits no_hits = {.arena = arena, .names_all = names_all};
    struct migration *migration = NEW(arena, struct migration);
    *migration = (struct migration){
        .arena = arena,
        .object = object,
        .crd = crd_from(arena, object),
        .from = *from,
        .dropped = no_hits,
        .hidden = no_hits,
        .doubtful = no_hits,
        .disowned = no_hits,
        .refused = no_hits,
    };
    FOR_EACH (version, &migration->crd.stored_versions)
        if (!text_equal(*version, migration->crd.storage_version))
            add_old_version(migration, *version);
    return migration;
}

bool migration_has_work(const struct migration *migration)
{
    return migration->old_versions.count || migration->rewrites.count;
}

struct strings migration_surplus(const struct migration *migration, const char *version)
{
    return pruned_between(migration->arena, crd_schema(migration->object, version),
                          crd_schema(migration->object, migration->crd.storage_version));
}

/* Grows from v1alpha1 through v1beta1 and v1 to v2alpha1. 0 for a name of another form. */
static long version_age(const char *version)
{
    enum {
        MOST = 1000
    };
    if (!text_starts_with(version, "v"))
        return 0;
    char *rest;
    long major = strtol(version + 1, &rest, 10);
    long stage = 3;
    long minor = 0;
    if (text_starts_with(rest, "alpha")) {
        stage = 1;
        minor = strtol(rest + strlen("alpha"), &rest, 10);
    } else if (text_starts_with(rest, "beta")) {
        stage = 2;
        minor = strtol(rest + strlen("beta"), &rest, 10);
    }
    if (*rest || MIN(major, minor) < 0 || MAX(major, minor) >= MOST)
        return 0;
    return (major * MOST + stage) * MOST + minor;
}

bool migration_leaves(const struct migration *migration, const char *version)
{
    const struct crd *crd = &migration->crd;
    if (text_equal(version, crd->storage_version))
        return false;
    if (!crd_serves(crd, version) || strings_contain(&migration->old_versions, version))
        return true;
    if (strings_contain(&migration->from, version))
        return true;
    return version_age(version) && version_age(version) < version_age(crd->storage_version);
}

struct strings migration_managers_to_move(struct arena *arena, const struct migration *migration,
                                          const struct value *object)
{
    struct strings managers = {0};
    FOR_EACH_ITEM (entry, value_at(object, "metadata.managedFields")) {
        const char *version = managed_entry_version(entry);
        const char *manager = text_or(value_text(entry, "manager"), "unknown");
        if (migration_leaves(migration, version))
            strings_add_once(arena, &managers, text_format(arena, "%s (%s)", manager, version));
    }
    return managers;
}

/* The server credits whoever writes with the defaults that the storage version fills in. */
static bool is_ours(const struct value *entry)
{
    return text_equal(value_text(entry, "manager"), MIGRATION_MANAGER);
}

bool migration_changes_managers(const struct migration *migration, const struct value *object)
{
    FOR_EACH_ITEM (entry, value_at(object, "metadata.managedFields"))
        if (is_ours(entry) || migration_leaves(migration, managed_entry_version(entry)))
            return true;
    return false;
}

/* A manager that has written in two versions has two entries, which become one. */
static void put_managers(struct arena *arena, const struct migration *migration,
                         const struct value *object, struct value *entries)
{
    const struct crd *crd = &migration->crd;
    const char *api_version =
        text_format(arena, "%s/%s", crd->resource.group, crd->storage_version);
    struct values staying = {0};
    FOR_EACH_ITEM (original, value_at(object, "metadata.managedFields")) {
        const char *version = managed_entry_version(original);
        if (is_ours(original))
            continue;
        if (!migration_leaves(migration, version) && !text_equal(version, crd->storage_version)) {
            VEC_ADD(arena, &staying, original);
            continue;
        }
        struct value *entry = value_copy(arena, original);
        value_put_text(arena, entry, "apiVersion", api_version);
        field_set_prune(crd_schema(migration->object, crd->storage_version),
                        value_get(entry, "fieldsV1"));
        managers_merge(arena, entries, entry);
    }
    FOR_EACH (entry, &staying)
        value_put_copy(arena, entries, NULL, *entry);
    /* To the server, an empty list means "as it is", and one empty entry means "none". */
    if (!value_count(entries))
        value_put(arena, entries, NULL, VALUE_OBJECT);
}

struct value *migration_patch(struct arena *arena, const struct migration *migration,
                              const struct value *object)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    struct value *metadata = value_ensure(arena, patch, "metadata");
    if (migration_changes_managers(migration, object))
        put_managers(arena, migration, object,
                     value_put(arena, metadata, "managedFields", VALUE_ARRAY));
    return patch;
}

struct value *migration_trim_patch(struct arena *arena, const struct migration *migration)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    struct value *status = value_ensure(arena, patch, "status");
    value_put_text(arena, value_put(arena, status, "storedVersions", VALUE_ARRAY), NULL,
                   migration->crd.storage_version);
    return patch;
}

struct comparison {
    struct buf path;
    struct strings lost;
};

/* A webhook may stamp each write with a label or annotation, so metadata may change, but not go. */
static bool is_lost(const char *path, const struct value *before, const struct value *after)
{
    if (!after || before->type != after->type)
        return true;
    if (!before->text || text_starts_with(path, "metadata."))
        return false;
    return !value_equal(before, after);
}

static void compare(struct comparison *comparison, const struct value *before,
                    const struct value *after)
{
    struct buf *path = &comparison->path;
    if (before->type == VALUE_NULL || text_equal(buf_text(path), "metadata.managedFields"))
        return;
    if (is_lost(buf_text(path), before, after)) {
        VEC_ADD(path->arena, &comparison->lost, text_copy(path->arena, buf_text(path)));
        return;
    }
    size_t parent = path->length;
    FOR_EACH_MEMBER (member, before) {
        buf_separate(path, ".");
        buf_add(path, member->key);
        compare(comparison, member, value_get(after, member->key));
        buf_truncate(path, parent);
    }
    size_t index = 0;
    const struct value *counterpart = value_first(after, VALUE_ARRAY);
    FOR_EACH_ITEM (item, before) {
        buf_format(path, "[%zu]", index++);
        compare(comparison, item, counterpart);
        buf_truncate(path, parent);
        counterpart = counterpart ? counterpart->next : NULL;
    }
}

struct strings fields_lost(struct arena *arena, const struct value *before,
                           const struct value *after)
{
    struct comparison comparison = {.path = buf_new(arena)};
    compare(&comparison, before, after);
    return comparison.lost;
}
