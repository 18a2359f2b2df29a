/* The rescue command: read, check, ask, back up, and take the steps of act/rescue.h. */
#include "cmd/crdorphans/act/rescue.h"

#include "cmd/crdorphans/act/backup_file.h"
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/report/report.h"
#include "cmd/crdorphans/report/rescue.h"
#include "common/base/escape.h"
#include "common/base/file.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

struct rescue_options {
    struct consent consent;
    struct crd_choice choice;
    const char *backup, *resume;
    struct strings names;
    millis timeout;

    struct backup *resumed; /* read from `resume` before connecting */
};

/* Sets the backup and its path. */
static bool open_backup(struct run *run, struct cluster *cluster, struct rescue_run *rescue)
{
    const struct rescue_options *options = run->options;
    const char *cluster_uid = read_cluster_uid(run, cluster);
    if (!cluster_uid)
        return false;
    if (!options->resume) {
        rescue->backup = backup_new(run->arena, cluster_uid, cluster->client->connection->server);
        rescue->path = options->backup ? options->backup : backup_default_path(rescue->backup);
        return true;
    }
    rescue->backup = options->resumed;
    rescue->path = options->resume;
    value_put_text(run->arena, run->report.fields, "backup", rescue->path);
    if (!text_equal(rescue->backup->cluster, cluster_uid))
        return run_fail(run, &BAD_INPUT,
                        "%s is the backup of another cluster, then at %s; check --context",
                        rescue->path, text_or(rescue->backup->server, "an unknown address"));
    return true;
}

static bool read_state(struct run *run, struct cluster *cluster, struct rescue_state *state,
                       struct findings *findings)
{
    if (!rescue_read_cluster(run, cluster, state, findings))
        return false;
    if (state->scope.is_resume)
        return rescue_read_objects(run, cluster->client, state);

    const struct rescue_options *options = run->options;
    if (!rescue_choose_crds(run, cluster, &options->choice, state, findings))
        return false;
    if (!rescue_read_objects(run, cluster->client, state))
        return false;
    if (!check_namespace_exists(run, state->graph))
        return false;
    struct error err;
    if (!check_names_exist(state, &err))
        return run_fail(run, &USAGE, "%s", err.message);
    return true;
}

/* With a `receipt`, the rescue has finished, and any difference from the backup is a later change.
 */
static void end_without_work(const struct rescue_run *rescue, struct rescue_state *state,
                             const char *receipt)
{
    state->has_work = false;
    /* What could not be listed does not matter where nothing is to be done. */
    rescue->findings->count = 0;
    if (state->scope.is_resume)
        rescue_verify(rescue, state);
    bool is_well = print_findings(rescue->report, rescue->findings);
    if (receipt)
        print_already_finished(rescue->report, receipt);
    else if (is_well)
        print_nothing_to_do(rescue->report, state);
    else
        print_refusal(rescue->report, "This run changed nothing.");
}

static bool passes_preflight(struct run *run, struct cluster *cluster, struct rescue_state *state,
                             struct findings *findings)
{
    rescue_preflight(cluster, state, findings);
    /* A signal fails every request, which says nothing about the cluster. */
    if (signal_received())
        findings->count = 0;
    if (print_findings(&run->report, findings))
        return true;
    print_rescue_refused(&run->report);
    return false;
}

/* A person may have taken minutes to answer. Only a new error is worth printing. */
static bool still_passes_preflight(struct run *run, struct cluster *cluster,
                                   struct rescue_state *state, struct findings *findings)
{
    if (!cluster_discover(run, cluster))
        return false;
    if (!rescue_read_cluster(run, cluster, state, findings))
        return false;
    if (!rescue_read_objects(run, cluster->client, state))
        return false;
    rescue_preflight(cluster, state, findings);
    report_weigh(&run->report, findings);
    if (signal_received() || !findings_count(findings, SEVERITY_ERROR))
        findings->count = 0;
    if (print_findings(&run->report, findings))
        return true;
    print_rescue_refused(&run->report);
    return false;
}

static bool may_start(struct run *run, struct cluster *cluster, const struct rescue_run *rescue,
                      struct rescue_state *state)
{
    const struct rescue_options *options = run->options;
    if (!passes_preflight(run, cluster, state, rescue->findings))
        return false;
    struct plan plan = rescue_plan(state, rescue->path);
    plan_show(run, &plan, options->consent);
    if (!plan_is_approved(run, options->consent, "Go ahead?"))
        return false;
    if (options->consent.yes)
        return true;
    return still_passes_preflight(run, cluster, state, rescue->findings);
}

static void conclude(struct run *run, struct cluster *cluster, const struct rescue_run *rescue,
                     struct rescue_state *state)
{
    bool is_finished = !rescue_has_missing_crd(state);
    if (is_finished)
        receipt_write(rescue->backup);
    /* Another of the operator's CRDs may have been deleted meanwhile. */
    const struct crd_list *crd_list = crd_list_load(run, cluster);
    if (crd_list)
        state->crd_list = crd_list;
    struct findings remaining = {0};
    rescue_read_volumes(rescue->client, state, &remaining);
    check_other_volumes(state, &remaining);
    check_others_terminating(state, &remaining);
    check_missing_crds(state, rescue->path, &remaining);
    report_add(rescue->report, &remaining);
    bool is_well = print_findings(rescue->report, rescue->findings);
    if (is_finished && is_well)
        print_rescued(run, state, &remaining);
    else
        print_refusal(rescue->report, "Keep the operator stopped.");
}

static void rescue_crds(struct run *run, struct cluster *cluster, struct findings *findings)
{
    const struct rescue_options *options = run->options;
    cluster->client->retry_for = MAX(options->timeout, cluster->client->retry_for);
    struct rescue_run rescue = {
        .arena = run->arena,
        .client = cluster->client,
        .timeout = options->timeout,
        .report = &run->report,
        .findings = findings,
    };
    if (!open_backup(run, cluster, &rescue))
        return;
    struct rescue_scope scope = {
        .is_resume = options->resume != NULL,
        .namespace = run->connection_flags.namespace,
        .names = options->names,
    };
    struct rescue_state state = rescue_state_new(rescue.backup, scope);
    if (!read_state(run, cluster, &state, findings))
        return;
    value_put_strings(run->arena, run->report.fields, "crds", &rescue.backup->crds);

    const char *receipt = state.has_work ? receipt_find(rescue.backup) : NULL;
    if (!state.has_work || receipt) {
        end_without_work(&rescue, &state, receipt);
        return;
    }
    if (!may_start(run, cluster, &rescue, &state))
        return;
    if (!rescue_save(&rescue))
        return;
    bool took_all_steps = rescue_take_steps(&rescue, &state);
    progress_end();
    if (took_all_steps) {
        conclude(run, cluster, &rescue, &state);
        return;
    }
    add_rescue_stopped(run->arena, rescue.path, findings);
    print_findings(&run->report, findings);
    print_rescue_stopped(&run->report);
}

static bool load_resumed_backup(struct run *run, struct rescue_options *options)
{
    if (options->backup || options->names.count)
        return run_fail(run, &USAGE,
                        "--resume goes by its file, so it takes no --backup or --name");
    struct error err;
    options->resume = backup_first_path(run->arena, options->resume);
    options->resumed = backup_load(run->arena, options->resume, &err);
    if (!options->resumed)
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    if (options->resumed->command)
        return run_fail(
            run, &BAD_INPUT,
            "%s is a backup of the command %s, so there is no rescue to resume; to bring back what "
            "it holds, run %s",
            options->resume, options->resumed->command,
            shell_command(run->arena, "kubectl crdorphans restore %s", options->resume));
    return true;
}

static bool check_options(struct run *run)
{
    struct rescue_options *options = run->options;
    bool is_resume = options->resume != NULL;
    if (is_resume == names_crds(run, &options->choice))
        return run_fail(run, &USAGE,
                        "name the CRDs to rescue, or pass --resume FILE, but not both");
    if (is_resume)
        return load_resumed_backup(run, options);
    if (options->backup && file_is_regular(options->backup))
        return run_fail(run, &BAD_INPUT,
                        "%s exists, and a backup is never overwritten; pass it to "
                        "--resume, or choose another name",
                        options->backup);
    return check_backup_path(run, "--backup", options->backup);
}

static void run_rescue(struct run *run)
{
    if (check_options(run))
        cluster_run(run, rescue_crds);
}

#define FIELD(name) offsetof(struct rescue_options, name)

/* clang-format off */
const struct command RESCUE = {
    .name = "rescue",
    .summary = "Bring terminating CRDs and resources back to life, while their pods keep running",
    .usage = CHOICES("CRD... [-n NS] [--name NAME] [--backup FILE]", "--resume FILE"),
    .examples = (const struct example[]){
        {"Undo a CRD's deletion, with its operator stopped",
         "kubectl crdorphans rescue druids.druid.apache.org"},
        {"Undo the deletion of one resource", "kubectl crdorphans rescue druids -n db --name main"},
        {"Finish a rescue that was cut short", "kubectl crdorphans rescue --resume backup.json"},
        {0},
    },
    .options = (const struct option[]){
        CRD_CHOICE_OPTIONS(FIELD(choice)),
        {"name", 0, OPTION_CSV, FIELD(names), "NAME",
         "Under a healthy CRD, rescue only the resources with this name"},
        {"backup", 0, OPTION_TEXT, FIELD(backup), "FILE",
         "Where to write the backup; by default a new file in this directory",
         .completes = COMPLETE_FILES},
        {"resume", 0, OPTION_TEXT, FIELD(resume), "FILE", "Finish the rescue that wrote this backup",
         .completes = COMPLETE_FILES},
        {"timeout", 0, OPTION_DURATION, FIELD(timeout), "DURATION",
         "How long each wait for the server may take", .initial = "1m"},
        CONSENT_OPTIONS(FIELD(consent)),
        {0},
    },
    .options_size = sizeof(struct rescue_options),
    .arguments = COMPLETE_CRDS,
    .run = run_rescue,
};
/* clang-format on */
