/* Stores every resource in its CRD's storage version, so that the old versions can be dropped. */
#include "cmd/crdorphans/act/backup_file.h"
#include "cmd/crdorphans/act/migration.h"
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/gather/migration.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/judge/migration.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/migration.h"
#include "cmd/crdorphans/report/report.h"
#include "common/base/log.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

struct migrate_options {
    struct consent consent;
    struct crd_choice choice;
    const char *backup;
    struct strings from;
    bool show_all;
};

/* Without --backup, since that file exists by then. */
static const char *next_try(const struct run *run)
{
    return same_command(run, &MIGRATE, NULL, CHOICES("backup", "yes"));
}

static bool check_from(struct run *run, const struct migrations *migrations)
{
    const struct migrate_options *options = run->options;
    FOR_EACH (version, &options->from) {
        bool can_be_left = false;
        FOR_EACH (migration, migrations) {
            const struct crd *crd = &(*migration)->crd;
            if (crd_has_version(crd, *version) && !text_equal(*version, crd->storage_version))
                can_be_left = true;
        }
        if (!can_be_left)
            return run_fail(run, &USAGE,
                            "--from takes a version of the CRD other than its storage version, "
                            "not '%s'",
                            *version);
    }
    return true;
}

/* Reads and judges. False if it could not tell; a refusal is among the findings. */
static bool check_crds(struct run *run, struct cluster *cluster, const struct crd_entries *chosen,
                       struct migrations *migrations, struct findings *findings)
{
    const struct migrate_options *options = run->options;
    *migrations = (struct migrations){0};
    FOR_EACH (entry, chosen) {
        const struct value *crd = migration_read_crd(run, cluster, (*entry)->crd.name);
        if (!crd)
            return false;
        VEC_ADD(run->arena, migrations,
                migration_new(run->arena, crd, &options->from, options->show_all));
    }
    if (!check_from(run, migrations))
        return false;
    FOR_EACH (migration, migrations) {
        if (!check_can_migrate(*migration, findings))
            continue;
        if (!gather_migration(run, cluster->client, *migration))
            return false;
        check_migration(*migration, findings);
    }
    put_migrations(&run->report, migrations, 0);
    return true;
}

static bool is_accepted(struct run *run, struct findings *findings)
{
    if (print_findings(&run->report, findings))
        return true;
    if (!signal_received())
        print_migration_refused(&run->report, next_try(run));
    return false;
}

static bool has_work(const struct migrations *migrations)
{
    FOR_EACH (migration, migrations)
        if (migration_has_work(*migration))
            return true;
    return false;
}

/* A person may have taken minutes to answer, and the backup must hold what is there now. */
static bool is_still_approved(struct run *run, struct cluster *cluster,
                              const struct crd_entries *chosen, const struct plan *approved,
                              struct migrations *migrations)
{
    struct findings findings = {0};
    if (!check_crds(run, cluster, chosen, migrations, &findings))
        return false;
    struct plan fresh = migration_plan(run->arena, migrations, approved->items[0].object.name);
    return approval_holds(run, approved, &fresh, &findings);
}

static bool back_up(struct run *run, const struct migrations *migrations, struct backup *backup,
                    const char *path)
{
    struct error err;
    if (!migrations_back_up(migrations, backup, path, &err))
        return run_fail(run, &BAD_INPUT, "nothing is rewritten without a backup: %s", err.message);
    value_put_text(run->arena, run->report.fields, "backup", path);
    if (!run->flags.quiet)
        print_line(stderr, PLAIN, "backup: %s", path);
    return true;
}

static void carry_out(struct run *run, struct client *client, const struct migrations *migrations,
                      struct findings *findings)
{
    size_t done = 0;
    FOR_EACH (migration, migrations) {
        if (migration_has_work(*migration) &&
            !migration_apply(client, *migration, &run->flags.allow, findings))
            break;
        done++;
    }
    progress_end();
    put_migrations(&run->report, migrations, done);
    print_findings(&run->report, findings);
    if (done == migrations->count)
        print_migrated(&run->report, migrations);
    else
        print_migration_stopped(&run->report, next_try(run));
}

static void migrate(struct run *run, struct cluster *cluster, struct findings *findings)
{
    const struct migrate_options *options = run->options;
    const struct crd_list *crd_list = crd_list_load(run, cluster);
    struct crd_entries chosen = {0};
    if (!crd_list || !crd_list_choose(run, crd_list, &options->choice, &chosen))
        return;
    const char *cluster_uid = read_cluster_uid(run, cluster);
    struct migrations migrations;
    if (!cluster_uid || !check_crds(run, cluster, &chosen, &migrations, findings))
        return;
    if (!is_accepted(run, findings))
        return;
    if (!has_work(&migrations)) {
        print_nothing_to_migrate(&run->report, &migrations);
        return;
    }

    struct backup *backup =
        backup_new(run->arena, cluster_uid, cluster->client->connection->server);
    backup->command = MIGRATE.name;
    const char *path = options->backup ? options->backup : backup_default_path(backup);
    struct plan plan = migration_plan(run->arena, &migrations, path);
    plan_show(run, &plan, options->consent);
    if (!plan_is_approved(run, options->consent, "Go ahead?"))
        return;
    if (!options->consent.yes && !is_still_approved(run, cluster, &chosen, &plan, &migrations))
        return;
    if (back_up(run, &migrations, backup, path))
        carry_out(run, cluster->client, &migrations, findings);
}

static bool check_options(struct run *run, const struct migrate_options *options)
{
    if (!names_crds(run, &options->choice))
        return run_fail(run, &USAGE, "name the CRDs to migrate; scan shows those that need it");
    if (run->connection_flags.namespace)
        log_warning("-n has no effect: a version can go only when no namespace stores it, so "
                    "migrate covers them all");
    return check_backup_path(run, "--backup", options->backup);
}

static void run_migrate(struct run *run)
{
    if (check_options(run, run->options))
        cluster_run(run, migrate);
}

#define FIELD(name) offsetof(struct migrate_options, name)

/* clang-format off */
const struct command MIGRATE = {
    .name = "migrate",
    .summary = "Store all resources in the storage version, so that old versions can be dropped",
    .usage = CHOICES("CRD... [--from VERSION] [--backup FILE]"),
    .examples = (const struct example[]){
        {"Prepare a CRD for an upgrade that drops an old version",
         "kubectl crdorphans migrate certificates.cert-manager.io"},
        {"See whether that would lose a field", "kubectl crdorphans migrate certificates --dry-run"},
        {0},
    },
    .options = (const struct option[]){
        CRD_CHOICE_OPTIONS(FIELD(choice)),
        {"from", 0, OPTION_CSV, FIELD(from), "VERSION",
         "Move managedFields off this version too, though it is newer than the storage version"},
        {"backup", 0, OPTION_TEXT, FIELD(backup), "FILE",
         "Where to write the backup; by default a new file in this directory",
         .completes = COMPLETE_FILES},
        {"show-all", 0, OPTION_BOOL, FIELD(show_all), NULL,
         "Name every resource that is hit, and not only the first 1000"},
        CONSENT_OPTIONS(FIELD(consent)),
        {0},
    },
    .options_size = sizeof(struct migrate_options),
    .arguments = COMPLETE_CRDS,
    .run = run_migrate,
};
/* clang-format on */
