#include "cmd/crdorphans/judge/migration.h"

#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/crds.h"
#include "common/base/escape.h"

enum {
    FIELDS_SHOWN = 3
};

static size_t version_index(const struct crd *crd, const char *version)
{
    size_t index = 0;
    while (index < crd->versions.count && !text_equal(crd->versions.items[index].name, version))
        index++;
    return index;
}

/* A JSON patch that fails if the versions have changed places since. */
static const char *version_test(struct arena *arena, const struct crd *crd, const char *version)
{
    struct buf test = buf_new(arena);
    buf_format(&test, "{\"op\":\"test\",\"path\":\"/spec/versions/%zu/name\",\"value\":",
               version_index(crd, version));
    buf_add_json_string(&test, version);
    buf_add(&test, "}");
    return buf_text(&test);
}

static const char *patch_command(struct arena *arena, const struct crd *crd, const char *version,
                                 const char *operation)
{
    const char *patch = text_format(arena, "[%s,%s]", version_test(arena, crd, version), operation);
    return shell_command(arena, "kubectl patch crd %s --type=json -p %s", crd->name, patch);
}

static const char *serve_command(struct arena *arena, const struct crd *crd, const char *version)
{
    return patch_command(
        arena, crd, version,
        text_format(arena,
                    "{\"op\":\"replace\",\"path\":\"/spec/versions/%zu/served\",\"value\":true}",
                    version_index(crd, version)));
}

/* Gives an old version the schema of the storage version. NULL if that would hide other fields. */
static const char *widen_command(const struct migration *migration, const char *version)
{
    struct arena *arena = migration->arena;
    const struct crd *crd = &migration->crd;
    if (!map_has(&migration->lacking, version) || migration_surplus(migration, version).count)
        return NULL;
    return patch_command(arena, crd, version,
                         text_format(arena,
                                     "%s,{\"op\":\"copy\",\"from\":\"/spec/versions/%zu/schema\","
                                     "\"path\":\"/spec/versions/%zu/schema\"}",
                                     version_test(arena, crd, crd->storage_version),
                                     version_index(crd, crd->storage_version),
                                     version_index(crd, version)));
}

bool check_can_migrate(const struct migration *migration, struct findings *findings)
{
    struct arena *arena = migration->arena;
    const struct crd *crd = &migration->crd;
    struct object_ref object = crd_ref(arena, crd->name);
    const char *lock = object_annotation(migration->object, RESCUE_ANNOTATION);
    if (lock) {
        struct finding *finding = finding_add(arena, findings, &MIGRATION_REFUSED, object,
                                              "A rescue of this CRD has not ended.");
        finding->command = shell_command(arena, "kubectl crdorphans scan %s", crd->name);
    } else if (crd->deleted_at) {
        struct finding *finding =
            finding_add(arena, findings, &MIGRATION_REFUSED, object, "This CRD is being deleted.");
        finding->advice = "If that is a mistake, keep the operator stopped and see what can be "
                          "rescued.";
        finding->command = shell_command(arena, "kubectl crdorphans scan %s", crd->name);
    } else if (!crd_serves(crd, crd->storage_version)) {
        struct finding *finding = finding_add(arena, findings, &MIGRATION_REFUSED, object,
                                              "The storage version %s is not served, so no "
                                              "resource can be read as it will be stored.",
                                              crd->storage_version);
        finding->command = serve_command(arena, crd, crd->storage_version);
    } else {
        return true;
    }
    return false;
}

static void check_dropped(const struct migration *migration, struct findings *findings)
{
    struct arena *arena = migration->arena;
    FOR_EACH (entry, &migration->dropped.groups) {
        const struct hit_group *group = entry->value;
        struct finding *finding = finding_add(
            arena, findings, &FIELD_PRUNED, (struct object_ref){0},
            "A rewrite as %s would drop or change %s in %s of %s.", migration->crd.storage_version,
            group->cause, text_count(arena, group->objects, "resource"), migration->crd.name);
        finding->advice = text_format(arena,
                                      "Add the field to the schema of %s. If it is there already, "
                                      "a conversion or mutating webhook loses it.",
                                      migration->crd.storage_version);
        hits_spread_finding(arena, group, findings);
    }
}

/* The old version that hides the field, if the storage version has it. Otherwise NULL. */
static const char *version_lacking(const struct migration *migration, const char *field)
{
    FOR_EACH (entry, &migration->lacking) {
        const struct strings *fields = entry->value;
        FOR_EACH (lacking, fields) {
            bool is_open = text_ends_with(*lacking, "*") &&
                           text_starts_with(field, text_before(migration->arena, *lacking, "*"));
            if (is_open || text_equal(*lacking, field))
                return entry->key;
        }
    }
    return NULL;
}

static void check_hidden(const struct migration *migration, struct findings *findings)
{
    struct arena *arena = migration->arena;
    FOR_EACH (entry, &migration->hidden.groups) {
        const struct hit_group *group = entry->value;
        struct finding *finding = finding_add(
            arena, findings, &FIELD_HIDDEN, (struct object_ref){0},
            "The CRD %s hides %s in %s, and a rewrite would erase it. The value is still stored, "
            "unless the resource has been "
            "written since. No backup can hold it.",
            migration->crd.name, group->cause, text_count(arena, group->objects, "resource"));
        finding->advice = "To get the value back, put the field back in that schema, for example "
                          "from the CRD's earlier release. Then migrate.";
        finding->command = widen_command(migration, version_lacking(migration, group->cause));
        if (finding->command)
            finding->advice = "To get the value back, give the old version the schema of the "
                              "storage version. Then migrate.";
        hits_spread_finding(arena, group, findings);
    }
}

static void check_doubtful(const struct migration *migration, struct findings *findings)
{
    struct arena *arena = migration->arena;
    FOR_EACH (entry, &migration->doubtful.groups) {
        const struct hit_group *group = entry->value;
        const struct strings *lacking = map_get(&migration->lacking, group->cause);
        struct finding *finding = finding_add(
            arena, findings, &FIELD_MAY_BE_HIDDEN, (struct object_ref){0},
            "A rewrite could erase a hidden field in %s of %s. The schema of %s lacks %s, which %s "
            "has, and no managedFields show whether that was ever set.",
            text_count(arena, group->objects, "resource"), migration->crd.name, group->cause,
            strings_summary(arena, lacking, FIELDS_SHOWN), migration->crd.storage_version);
        finding->advice = text_format(
            arena, "Give the schema of %s those fields, which brings back whatever is stored.",
            group->cause);
        finding->command = widen_command(migration, group->cause);
        hits_spread_finding(arena, group, findings);
    }
}

/* No dry run can show what a version holds if it is not served. */
static void check_unserved(const struct migration *migration, const char *version,
                           struct findings *findings)
{
    struct arena *arena = migration->arena;
    const struct crd *crd = &migration->crd;
    struct strings surplus = migration_surplus(migration, version);
    if (!surplus.count)
        return;
    const char *fields = strings_summary(arena, &surplus, FIELDS_SHOWN);
    struct finding *finding;
    if (crd->converts)
        finding = finding_add(arena, findings, &CONVERSION_UNCHECKED, crd_ref(arena, crd->name),
                              "%s is not served, so nothing shows whether the conversion webhook "
                              "carries %s over to %s.",
                              version, fields, crd->storage_version);
    else
        finding = finding_add(arena, findings, &FIELD_MAY_BE_HIDDEN, crd_ref(arena, crd->name),
                              "%s can hold %s, which a rewrite as %s would erase. It is not "
                              "served, so nothing shows whether a resource has such a field.",
                              version, fields, crd->storage_version);
    finding->advice = text_format(arena, "Serve %s until the migration has ended.", version);
    finding->command = serve_command(arena, crd, version);
}

static void check_disowned(const struct migration *migration, struct findings *findings)
{
    struct arena *arena = migration->arena;
    const char *storage = migration->crd.storage_version;
    FOR_EACH (entry, &migration->disowned.groups) {
        const struct hit_group *group = entry->value;
        struct finding *finding =
            finding_add(arena, findings, &OWNERSHIP_LOST, (struct object_ref){0},
                        "In %s of %s, the manager %s owns a field that cannot be carried over to "
                        "%s. The value stays, but that manager will no longer own it.",
                        text_count(arena, group->objects, "resource"), migration->crd.name,
                        group->cause, storage);
        finding->advice = text_format(arena, "Have %s apply each resource as %s, before or after.",
                                      group->cause, storage);
        hits_spread_finding(arena, group, findings);
    }
}

static void check_refused(const struct migration *migration, struct findings *findings)
{
    struct arena *arena = migration->arena;
    const char *advice = "Remove the cause that the server names, and run the command again.";
    FOR_EACH (entry, &migration->refused.groups) {
        const struct hit_group *group = entry->value;
        struct finding *finding = finding_add(
            arena, findings, &MIGRATION_REFUSED, (struct object_ref){0},
            "The server refused a dry run of the rewrite, at %s, for %s of %s.", group->cause,
            text_count(arena, group->objects, "resource"), migration->crd.name);
        finding->advice = advice;
        hits_spread_finding(arena, group, findings);
    }
    if (!migration->trim_failure)
        return;
    struct finding *finding =
        finding_add(arena, findings, &MIGRATION_REFUSED, crd_ref(arena, migration->crd.name),
                    "The server refused a dry run of trimming status.storedVersions.");
    VEC_ADD(arena, &finding->details, migration->trim_failure);
    finding->advice = advice;
}

void check_migration(const struct migration *migration, struct findings *findings)
{
    check_hidden(migration, findings);
    check_dropped(migration, findings);
    check_doubtful(migration, findings);
    FOR_EACH (version, &migration->old_versions)
        if (migration->resources && !crd_serves(&migration->crd, *version))
            check_unserved(migration, *version, findings);
    check_refused(migration, findings);
    check_disowned(migration, findings);
}

static void add_steps(struct arena *arena, struct plan *plan, const struct migration *migration)
{
    const struct crd *crd = &migration->crd;
    struct object_ref object = crd_ref(arena, crd->name);
    if (migration->rewrites.count) {
        const char *count = text_count(arena, migration->rewrites.count, "resource");
        struct plan_step *step = plan_add(
            arena, plan, "rewrite", object,
            text_format(arena, "rewrite %s as version %s of", count, crd->storage_version));
        if (migration->managed)
            VEC_ADD(arena, &step->details,
                    text_format(arena, "and move the managedFields of %zu to %s",
                                migration->managed, crd->storage_version));
    }
    if (migration->old_versions.count)
        plan_add(arena, plan, "trim", object,
                 text_format(arena, "take %s out of the storedVersions of",
                             strings_join(arena, &migration->old_versions, " and ")));
}

struct plan migration_plan(struct arena *arena, const struct migrations *migrations,
                           const char *backup_path)
{
    struct plan plan = {0};
    plan_add(arena, &plan, "back-up", (struct object_ref){.name = backup_path}, "back up to");
    FOR_EACH (migration, migrations)
        add_steps(arena, &plan, *migration);
    return plan;
}
