/* The retire command: read, check, ask, and take the rounds of act/retire.h. */
#include "cmd/crdorphans/act/retire.h"

#include "cmd/crdorphans/act/backup_file.h"
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/report/report.h"
#include "cmd/crdorphans/report/retire.h"
#include "cmd/crdorphans/report/tree.h"
#include "common/base/file.h"

struct retire_options {
    struct crd_choice choice;
    const char *release, *backup;
    bool terminating, run_finalizers, strip_finalizers, delete_volumes;
    millis timeout;
    struct consent consent;
};

static struct retirement retirement_of(struct run *run, const char *namespace)
{
    const struct retire_options *options = run->options;
    struct retirement retirement = {
        .arena = run->arena,
        .namespace = options->terminating ? namespace : NULL,
        .release = options->release,
        .deletes_volumes = options->delete_volumes,
        .allowed = run->flags.allow,
        .command =
            same_command(run, &RETIRE, options->release || options->terminating ? namespace : NULL,
                         CHOICES("run-finalizers", "strip-finalizers", "dry-run", "yes")),
    };
    if (options->run_finalizers)
        retirement.finalizers = FINALIZERS_RUN;
    if (options->strip_finalizers)
        retirement.finalizers = FINALIZERS_STRIP;
    return retirement;
}

static bool show_impact(struct retire_run *retire)
{
    struct report *report = &retire->run->report;
    if (report_is_text(report))
        tree_print(report, &retire->round->cascade, true);
    else
        tree_put(report, &retire->round->cascade);
    check_other_holders(retire->round);
    if (retire_print_findings(retire))
        return true;
    print_refusal(report, "Nothing was changed.");
    return false;
}

static bool may_start(struct retire_run *retire)
{
    struct run *run = retire->run;
    const struct retire_options *options = run->options;
    struct plan plan = retire_plan(retire->round);
    plan_show(run, &plan, options->consent);
    if (!plan_is_approved(run, options->consent, "Go ahead?"))
        return false;
    retire_approve(retire);
    if (options->consent.yes)
        return true;
    /* A person may have taken minutes to answer. */
    round_free(retire->round);
    retire->round = round_read_and_try(run, retire->client, retire->retirement);
    if (!retire->round)
        return false;
    if (retire_may_go_on(retire))
        return true;
    print_refusal(&run->report, "Nothing was changed, since this came up at the prompt.");
    return false;
}

static void carry_out(struct retire_run *retire)
{
    struct run *run = retire->run;
    const struct retirement *retirement = retire->retirement;
    if (round_has_work(retire->round)) {
        if (!may_start(retire))
            return;
        if (!retire_take_rounds(retire)) {
            if (retirement->mark)
                print_retire_stopped(run, retirement);
            return;
        }
    }
    check_kept(retire->round);
    if (retire_print_findings(retire))
        print_retired(run, retire->round);
    else
        print_refusal(&run->report, "The deletion is finished, but something is wrong.");
}

static void retire_crds(struct run *run, struct cluster *cluster, struct findings *findings)
{
    const struct retire_options *options = run->options;
    struct retirement retirement = retirement_of(run, cluster->client->connection->namespace);
    if (!retirement_open(run, cluster, &options->choice, options->backup, &retirement, findings))
        return;
    value_put_strings(run->arena, run->report.fields, "crds", &retirement.crds);
    if (retirement.backup->revision)
        value_put_text(run->arena, run->report.fields, "backup", retirement.path);
    struct retire_run retire = {
        .run = run,
        .client = cluster->client,
        .retirement = &retirement,
        .round = round_read_and_try(run, cluster->client, &retirement),
        .timeout = options->timeout,
    };
    if (!retire.round)
        return;
    report_add(&run->report, findings);
    findings->count = 0;
    if (show_impact(&retire))
        carry_out(&retire);
    round_free(retire.round);
}

static bool check_options(struct run *run, const struct retire_options *options)
{
    bool has_crds = names_crds(run, &options->choice);
    bool has_namespace = !text_is_empty(run->connection_flags.namespace);
    if (!is_exactly_one(has_crds, !text_is_empty(options->release), options->terminating))
        return run_fail(run, &USAGE,
                        "say what to retire: CRDs, --release NAME, or --terminating -n NS");
    if (options->terminating && !has_namespace)
        return run_fail(run, &USAGE, "--terminating needs -n NS");
    if (has_crds && has_namespace)
        return run_fail(run, &USAGE,
                        "a CRD is retired in all namespaces, so -n would not narrow this; leave it "
                        "out, or pass --terminating -n NS without the CRDs");
    if (options->run_finalizers && options->strip_finalizers)
        return run_fail(run, &USAGE, "pass --run-finalizers or --strip-finalizers, but not both");
    /* A file that exists may be that of an earlier run, which only the cluster can tell. */
    if (options->backup && file_exists(options->backup))
        return true;
    return check_backup_path(run, "--backup", options->backup);
}

static void run_retire(struct run *run)
{
    struct retire_options *options = run->options;
    options->release = text_or(options->release, NULL);
    if (check_options(run, options))
        cluster_run(run, retire_crds);
}

#define FIELD(name) offsetof(struct retire_options, name)

/* clang-format off */
const struct command RETIRE = {
    .name = RETIRE_COMMAND,
    .summary = "Delete CRDs and their resources, or finish a stuck deletion, with a backup and "
               "without losing a volume",
    .usage = CHOICES("CRD...", "--release NAME -n NS", "--terminating -n NS"),
    .examples = (const struct example[]){
        {"Remove an operator's resources while it runs, so that helm uninstall is safe",
         "kubectl crdorphans retire --release db -n ops --run-finalizers"},
        {"Remove what an operator that is long gone has left",
         "kubectl crdorphans retire --group druid.apache.org --strip-finalizers"},
        {"Free a namespace that is stuck in Terminating",
         "kubectl crdorphans retire --terminating -n shop --strip-finalizers"},
        {0},
    },
    .options = (const struct option[]){
        {"release", 0, OPTION_TEXT, FIELD(release), "NAME", "The CRDs of this Helm release",
         .completes = COMPLETE_RELEASES, .heading = "What to retire"},
        CRD_CHOICE_OPTIONS(FIELD(choice)),
        {"terminating", 0, OPTION_BOOL, FIELD(terminating), NULL,
         "Finish what is terminating in the namespace, and leave the CRDs"},
        {"run-finalizers", 0, OPTION_BOOL, FIELD(run_finalizers), NULL,
         "Let the operator run its finalizers, which may destroy things outside the cluster",
         .heading = "What may be lost"},
        {"strip-finalizers", 0, OPTION_BOOL, FIELD(strip_finalizers), NULL,
         "Remove the finalizers that no operator is left to answer"},
        {"delete-volumes", 0, OPTION_BOOL, FIELD(delete_volumes), NULL,
         "Do not set volumes to Retain, so that their data goes with their claims"},
        {"backup", 0, OPTION_TEXT, FIELD(backup), "FILE",
         "Where to write the backup; by default a new file in this directory",
         .completes = COMPLETE_FILES, .heading = "How to run"},
        {"timeout", 0, OPTION_DURATION, FIELD(timeout), "DURATION",
         "How long to wait while nothing more goes", .initial = "5m"},
        CONSENT_OPTIONS(FIELD(consent)),
        {0},
    },
    .options_size = sizeof(struct retire_options),
    .arguments = COMPLETE_CRDS,
    .run = run_retire,
};
/* clang-format on */
