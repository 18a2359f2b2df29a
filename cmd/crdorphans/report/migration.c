#include "cmd/crdorphans/report/migration.h"

#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"
#include "common/base/allowance.h"

enum {
    NAMES_SHOWN = 3
};

void put_migrations(struct report *report, const struct migrations *migrations, size_t done)
{
    struct arena *arena = report->arena;
    struct value *names = value_put(arena, report->fields, "crds", VALUE_ARRAY);
    struct value *list = value_put(arena, report->fields, "migrations", VALUE_ARRAY);
    for (size_t i = 0; i < migrations->count; i++) {
        const struct migration *migration = migrations->items[i];
        value_put_text(arena, names, NULL, migration->crd.name);
        struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
        value_put_text(arena, item, "name", migration->crd.name);
        value_put_text(arena, item, "storageVersion", migration->crd.storage_version);
        value_put_strings(arena, item, "oldVersions", &migration->old_versions);
        value_put_int(arena, item, "rewrites", (int64_t)migration->rewrites.count);
        value_put_bool(arena, item, "done", i < done || !migration_has_work(migration));
    }
}

static bool is_loss(const struct finding *finding)
{
    const struct finding_type *type = finding->type;
    if (type == &FIELD_MAY_BE_HIDDEN || type == &CONVERSION_UNCHECKED)
        return true;
    return type == &FIELD_HIDDEN || type == &FIELD_PRUNED;
}

void print_migration_refused(struct report *report, const char *command)
{
    enum {
        MOST_FLAGS = 5
    };
    struct arena *arena = report->arena;
    struct strings codes = {0};
    struct strings narrow_flags = {0};
    bool has_other_error = false;
    FOR_EACH (finding, &report->findings) {
        if (finding->severity != SEVERITY_ERROR)
            continue;
        if (!is_loss(finding)) {
            has_other_error = true;
            continue;
        }
        strings_add_once(arena, &codes, finding->type->code);
        if (narrow_flags.count <= MOST_FLAGS)
            strings_add_once(arena, &narrow_flags,
                             allow_flag(arena, finding->type, finding->object));
    }
    const char *flags = strings_join(arena, &narrow_flags, " ");
    if (narrow_flags.count > MOST_FLAGS)
        flags = text_format(arena, "--allow %s", strings_join(arena, &codes, ","));
    if (codes.count && !has_other_error)
        report_suggest(report, "To accept that these fields are erased for good",
                       text_format(arena, "%s %s", command, flags));
    print_refusal(report, "Nothing was changed.");
}

void print_migration_stopped(struct report *report, const char *command)
{
    report_conclude(report, RED, "The migration is unfinished. Keep the old versions in the CRD.");
    report_suggest(report, "To finish it", command);
}

void print_nothing_to_migrate(struct report *report, const struct migrations *migrations)
{
    struct strings states = {0};
    FOR_EACH (migration, migrations)
        VEC_ADD(report->arena, &states,
                text_format(report->arena, "%s stores only %s", (*migration)->crd.name,
                            (*migration)->crd.storage_version));
    report_conclude(report, GREEN,
                    text_format(report->arena, "Nothing to migrate: %s.",
                                strings_summary(report->arena, &states, NAMES_SHOWN)));
}

void print_migrated(struct report *report, const struct migrations *migrations)
{
    struct arena *arena = report->arena;
    size_t resources = 0;
    size_t crds = 0;
    FOR_EACH (migration, migrations) {
        resources += (*migration)->rewrites.count;
        if (migration_has_work(*migration))
            crds++;
    }
    report_conclude(report, report->findings.count ? YELLOW : GREEN,
                    text_format(arena,
                                "Migrated %s of %s. Before you drop an old version, check the new "
                                "CRD with impact --upgrade-to.",
                                text_count(arena, resources, "resource"),
                                text_count(arena, crds, "CRD")));
}
