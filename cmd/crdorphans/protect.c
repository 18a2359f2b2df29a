/* protect and unprotect: choose the CRDs, plan, ask, and write. */
#include "cmd/crdorphans/act/act.h"
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"

struct protect_options {
    struct consent consent;
    struct crd_choice choice;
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
    struct strings names;
    if (!crd_choice_names(run, protection->crd_list, &options->choice, &names))
        return false;
    struct error err;
    if (!protection_choose_named(protection, &names, &err))
        return run_fail(run, &USAGE, "%s", err.message);
    return true;
}

static bool read_and_plan(struct run *run, struct cluster *cluster, bool removes,
                          struct protection_plan *changes, struct findings *findings)
{
    struct protection *protection = NEW(run->arena, struct protection);
    *protection = (struct protection){.arena = run->arena, .removes = removes};
    *changes = (struct protection_plan){.protection = protection};
    if (!protection_open(run, cluster, protection))
        return false;
    if (!choose_crds(run, cluster, run->options, protection))
        return false;
    value_put_strings(run->arena, run->report.fields, "crds", &protection->names);
    if (!protection->names.count) {
        report_say(&run->report, PLAIN, "There is no CRD to %s.",
                   removes ? "unprotect" : "protect");
        return false;
    }
    protection_load_installers(cluster, protection, findings);
    if (!protection_load_owners(run, cluster, protection))
        return false;
    check_unguarding(protection, findings);
    *changes = plan_protection(protection, findings);
    return true;
}

/* Any other error leaves the rest of the plan worth carrying out. */
static bool sets_off_deletion(const struct report *report)
{
    FOR_EACH (finding, &report->findings)
        if (finding->type == &OWNER_MISSING && finding->severity == SEVERITY_ERROR)
            return true;
    return false;
}

/* A person may have taken minutes to answer. */
static bool plan_still_holds(struct run *run, struct cluster *cluster, const struct plan *approved,
                             struct protection_plan *changes)
{
    struct findings findings = {0};
    if (!cluster_discover(run, cluster))
        return false;
    if (!read_and_plan(run, cluster, changes->protection->removes, changes, &findings))
        return false;
    struct plan plan = protection_steps(changes);
    return approval_holds(run, approved, &plan, &findings);
}

static void change_protection(struct run *run, struct cluster *cluster, bool removes,
                              struct findings *findings)
{
    const struct protect_options *options = run->options;
    struct report *report = &run->report;
    struct protection_plan changes;
    if (!read_and_plan(run, cluster, removes, &changes, findings))
        return;
    struct plan plan = protection_steps(&changes);
    print_findings(report, findings);
    if (sets_off_deletion(report)) {
        print_refusal(report, "Nothing was changed.");
        return;
    }
    plan_show(run, &plan, options->consent);
    if (!plan.count)
        report_say(report, PLAIN, "Nothing needs changing.");
    if (!may_go_ahead(run, &plan, options->consent))
        return;
    bool has_asked = plan.count && !options->consent.yes;
    if (has_asked && !plan_still_holds(run, cluster, &plan, &changes))
        return;

    bool done;
    if (plan.count)
        done = protection_apply(run, cluster, &changes, options->timeout, findings);
    else
        done = protection_await(cluster, changes.protection, options->timeout, findings);
    bool has_no_error = print_findings(report, findings);
    if (done && has_no_error)
        print_protection_done(report, &changes);
    else
        print_refusal(report, done ? "The plan is carried out, but it is not enough."
                                   : "This is not finished.");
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
    if (!is_exactly_one(names_crds(run, &options->choice), options->release != NULL, options->all))
        return run_fail(run, &USAGE,
                        "say which CRDs: their names (or --group, or -l), --release NAME or --all, "
                        "and only one of these");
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
    CRD_CHOICE_OPTIONS(FIELD(choice)),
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
