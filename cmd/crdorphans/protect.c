/* protect and unprotect: choose the CRDs, plan, ask, and write. */
#include "cmd/crdorphans/act/act.h"
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/report/report.h"

struct protect_options {
    struct consent consent;
    const char *release;
    bool all;
    millis timeout;
};

static bool choose_crds(struct run *run, struct cluster *cluster,
                        const struct protect_options *options, struct protection *protection)
{
    if (options->all) {
        protection_choose_all(protection);
        return true;
    }
    if (options->release) {
        struct named_release named;
        return protection_load_release(run, cluster, protection, options->release, &named);
    }
    struct error err;
    if (!protection_choose_named(protection, &run->arguments, &err))
        return run_fail(run, &USAGE, "%s", err.message);
    return true;
}

static void change_protection(struct run *run, struct cluster *cluster, bool removes,
                              struct findings *findings)
{
    const struct protect_options *options = run->options;
    struct report *report = &run->report;
    struct protection protection = {.arena = run->arena, .removes = removes};
    if (!protection_open(run, cluster, &protection))
        return;
    if (!choose_crds(run, cluster, options, &protection))
        return;
    value_put_strings(run->arena, report->fields, "crds", &protection.names);
    if (!protection.names.count) {
        report_say(report, PLAIN, "There is no CRD to %s.", removes ? "unprotect" : "protect");
        return;
    }
    protection_load_installers(cluster, &protection, findings);

    struct protection_plan changes = plan_protection(&protection, findings);
    struct plan plan = protection_steps(&changes);
    print_findings(report, findings);
    plan_show(run, &plan, options->consent);
    if (!plan.count)
        report_say(report, PLAIN, "Nothing needs changing.");
    if (!may_go_ahead(run, &plan, options->consent))
        return;

    bool done;
    if (plan.count)
        done = protection_apply(run, cluster, &changes, options->timeout, findings);
    else
        done = protection_await(cluster, &protection, options->timeout, findings);
    bool has_no_error = print_findings(report, findings);
    if (done && has_no_error)
        print_protection_done(report, &protection);
    else if (done)
        report_say(report, YELLOW, "The plan is carried out, but see the errors above.");
}

static void protect(struct run *run, struct cluster *cluster, struct findings *findings)
{
    change_protection(run, cluster, false, findings);
}

static void unprotect(struct run *run, struct cluster *cluster, struct findings *findings)
{
    change_protection(run, cluster, true, findings);
}

static bool check_options(struct run *run, const struct protect_options *options)
{
    if (!is_exactly_one(run->arguments.count > 0, options->release != NULL, options->all))
        return run_fail(
            run, &USAGE,
            "say which CRDs: their names, --release NAME or --all, and only one of these");
    return true;
}

static void run_protect(struct run *run)
{
    if (check_options(run, run->options))
        cluster_run(run, protect);
}

static void run_unprotect(struct run *run)
{
    if (check_options(run, run->options))
        cluster_run(run, unprotect);
}

#define FIELD(name) offsetof(struct protect_options, name)

/* clang-format off */
static const struct option options[] = {
    {"release", 0, OPTION_TEXT, FIELD(release), "NAME", "The CRDs of this Helm release",
     .completes = COMPLETE_RELEASES},
    {"all", 0, OPTION_BOOL, FIELD(all), NULL, "Every CRD that the cluster has now"},
    {"timeout", 0, OPTION_DURATION, FIELD(timeout), "DURATION",
     "How long the guard may take to work", .initial = "1m"},
    CONSENT_OPTIONS(FIELD(consent)),
    {0},
};

static const char *const usage[] = {"CRD...", "--release NAME -n NS", "--all", NULL};

const struct command PROTECT = {
    .name = "protect",
    .summary = "Make the server refuse to delete CRDs, and installers keep them",
    .usage = usage,
    .examples = (const struct example[]){
        {"Make helm uninstall leave a release's CRDs behind",
         "kubectl crdorphans protect --release druid-operator -n ops"},
        {"Protect every CRD, from a pipeline", "kubectl crdorphans protect --all --yes"},
        {0},
    },
    .options = options,
    .options_size = sizeof(struct protect_options),
    .arguments = COMPLETE_CRDS,
    .run = run_protect,
};

const struct command UNPROTECT = {
    .name = "unprotect",
    .summary = "Remove what protect added, and nothing else",
    .usage = usage,
    .examples = (const struct example[]){
        {"Let a CRD be deleted again", "kubectl crdorphans unprotect druids.druid.apache.org"},
        {0},
    },
    .options = options,
    .options_size = sizeof(struct protect_options),
    .arguments = COMPLETE_CRDS,
    .run = run_unprotect,
};
/* clang-format on */
