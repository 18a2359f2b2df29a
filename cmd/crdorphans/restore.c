/* The restore command: read the file and the cluster, check, ask, and take the steps. */
#include "cmd/crdorphans/act/restore.h"

#include "cmd/crdorphans/act/backup_file.h"
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/gather/restore.h"
#include "cmd/crdorphans/judge/restore.h"
#include "cmd/crdorphans/report/report.h"
#include "cmd/crdorphans/report/restore.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

struct restore_options {
    struct consent consent;
    struct strings names;
    bool other_cluster, recreates_volumes;
    millis timeout;

    /* Read before connecting. */
    const char *path;
    const struct backup *backup;
};

static bool check_cluster(struct run *run, struct cluster *cluster)
{
    const struct restore_options *options = run->options;
    if (options->other_cluster)
        return true;
    const char *cluster_uid = read_cluster_uid(run, cluster);
    if (!cluster_uid)
        return false;
    if (text_equal(options->backup->cluster, cluster_uid))
        return true;
    return run_fail(run, &BAD_INPUT,
                    "%s is the backup of another cluster, then at %s; check --context, or pass "
                    "--other-cluster to restore it here",
                    options->path, text_or(options->backup->server, "an unknown address"));
}

/* NULL if it could not tell. A refusal is among the findings. */
static struct restore *read_and_check(struct run *run, struct cluster *cluster,
                                      struct findings *findings)
{
    const struct restore_options *options = run->options;
    struct restore *restore = NEW(run->arena, struct restore);
    *restore = (struct restore){
        .arena = run->arena,
        .backup = options->backup,
        .path = options->path,
        .command = same_command(run, &RESTORE, run->connection_flags.namespace, CHOICES("yes")),
        .scope.namespace = text_or(run->connection_flags.namespace, NULL),
        .scope.names = options->names,
        .scope.recreates_volumes = options->recreates_volumes,
    };
    if (!restore_read(run, cluster, restore, findings))
        return NULL;
    if (restore_has_work(restore))
        restore_preflight(cluster, restore, findings);
    if (!signal_received())
        return restore;
    /* A signal fails every request, which says nothing about the cluster. */
    findings->count = 0;
    return NULL;
}

/* A person may have taken minutes to answer. NULL unless the plan still holds. */
static struct restore *read_again(struct run *run, struct cluster *cluster,
                                  const struct plan *approved)
{
    if (!cluster_discover(run, cluster))
        return NULL;
    struct findings findings = {0};
    struct restore *restore = read_and_check(run, cluster, &findings);
    if (!restore)
        return NULL;
    struct plan fresh = restore_plan(restore);
    return approval_holds(run, approved, &fresh, &findings) ? restore : NULL;
}

static void carry_out(struct run *run, struct client *client, struct restore *restore,
                      struct findings *findings)
{
    const struct restore_options *options = run->options;
    struct restore_run steps = {
        .restore = restore,
        .client = client,
        .timeout = options->timeout,
        .report = &run->report,
        .findings = findings,
    };
    bool is_finished = restore_take_steps(&steps);
    progress_end();
    if (is_finished)
        add_retained_volumes(restore, findings);
    else
        add_restore_stopped(restore, findings);
    print_findings(&run->report, findings);
    if (is_finished)
        print_restored(run, restore);
    else
        print_restore_stopped(&run->report);
}

static void restore_backup(struct run *run, struct cluster *cluster, struct findings *findings)
{
    const struct restore_options *options = run->options;
    cluster->client->retry_for = MAX(options->timeout, cluster->client->retry_for);
    if (!check_cluster(run, cluster))
        return;
    struct restore *restore = read_and_check(run, cluster, findings);
    if (!restore)
        return;
    print_restore_source(run, restore);
    if (!print_findings(&run->report, findings)) {
        print_restore_refused(&run->report);
        return;
    }
    struct plan plan = restore_plan(restore);
    plan_show(run, &plan, options->consent);
    if (!plan.count) {
        print_nothing_to_restore(&run->report, restore);
        return;
    }
    if (!plan_is_approved(run, options->consent, "Go ahead?"))
        return;
    if (!options->consent.yes)
        restore = read_again(run, cluster, &plan);
    if (restore)
        carry_out(run, cluster->client, restore, findings);
}

static bool load_backup(struct run *run, struct restore_options *options)
{
    if (run->arguments.count != 1)
        return run_fail(run, &USAGE,
                        "name one file, which backup, retire, rescue or migrate wrote");
    struct error err;
    options->path = backup_first_path(run->arena, run->arguments.items[0]);
    if (text_equal(options->path, "-"))
        options->backup = backup_load_stdin(run->arena, &err);
    else
        options->backup = backup_load(run->arena, options->path, &err);
    if (!options->backup)
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    value_put_text(run->arena, run->report.fields, "backup", options->path);
    return true;
}

static void run_restore(struct run *run)
{
    if (load_backup(run, run->options))
        cluster_run(run, restore_backup);
}

#define FIELD(name) offsetof(struct restore_options, name)

/* clang-format off */
const struct command RESTORE = {
    .name = "restore",
    .summary = "Bring back what is missing from a backup, with claims bound to their old volumes",
    .usage = CHOICES("FILE [-n NS] [--name NAME]"),
    .examples = (const struct example[]){
        {"Bring back all that is gone, with the operator stopped",
         "kubectl crdorphans restore before.json"},
        {"Bring back one resource, with its claims",
         "kubectl crdorphans restore before.json -n db --name main"},
        {"See what is missing", "kubectl crdorphans restore before.json --dry-run"},
        {"Read a compressed backup from stdin",
         "gzip -dc before.json.gz | kubectl crdorphans restore - --yes"},
        {0},
    },
    .options = (const struct option[]){
        {"name", 0, OPTION_CSV, FIELD(names), "NAME",
         "Only the resources with this name, or of the CRD with this name, and what they need"},
        {"other-cluster", 0, OPTION_BOOL, FIELD(other_cluster), NULL,
         "Accept a backup that was made in another cluster"},
        {"recreate-volumes", 0, OPTION_BOOL, FIELD(recreates_volumes), NULL,
         "Create the PersistentVolumes that are gone; their storage must still exist"},
        {"timeout", 0, OPTION_DURATION, FIELD(timeout), "DURATION",
         "How long each wait for the server may take", .initial = "1m"},
        CONSENT_OPTIONS(FIELD(consent)),
        {0},
    },
    .options_size = sizeof(struct restore_options),
    .arguments = COMPLETE_FILES,
    .run = run_restore,
};
/* clang-format on */
