/* protect and unprotect. */
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/protection.h"
#include "cmd/crdorphans/report/report.h"

struct protect_options {
    struct consent consent;
    const char *release;
    bool all;
    millis timeout;
};

static bool choose_named(struct protection *protection)
{
    struct cluster *cluster = protection->cluster;
    FOR_EACH (typed, &protection->run->arguments) {
        struct error err;
        bool ambiguous;
        struct crd_entry *crd = crd_list_find(protection->crd_list, *typed, &ambiguous, &err);
        if (crd)
            protection_choose(protection, crd);
        else if (protection->lifts && strings_contain(&protection->guard.crds, *typed))
            strings_add_once(cluster->arena, &protection->names, *typed);
        else
            return run_fail(protection->run, &USAGE, "%s", err.message);
    }
    return true;
}

static bool choose(struct protection *protection)
{
    struct cluster *cluster = protection->cluster;
    const struct protect_options *options = protection->run->options;
    if (options->all) {
        FOR_EACH (crd, &protection->crd_list->all)
            protection_choose(protection, *crd);
        for (size_t i = 0; protection->lifts && i < protection->guard.crds.count; i++)
            strings_add_once(cluster->arena, &protection->names, protection->guard.crds.items[i]);
    }
    struct named_release named;
    return options->release ? protection_choose_release(protection, options->release, &named)
                            : choose_named(protection);
}

static void conclude(struct protection *protection)
{
    struct cluster *cluster = protection->cluster;
    struct report *report = &protection->run->report;
    const char *names = strings_summary(cluster->arena, &protection->names, 3);
    if (protection->lifts) {
        report_say(report, GREEN, "No longer protected: %s.", names);
    } else if (protection->guard.is_supported) {
        report_say(report, GREEN, "The server refuses to delete %s.", names);
        report_say(report, PLAIN, "Single resources and namespaces can still be deleted.");
    } else {
        report_say(report, YELLOW, "Installers are told to keep %s.", names);
    }
}

static void change_protection(struct run *run, struct cluster *cluster, struct findings *findings,
                              bool lifts)
{
    const struct protect_options *options = run->options;
    struct protection protection = {run, cluster, findings, lifts, options->timeout};
    struct plan plan = {0};
    if (!protection_open(&protection) || !choose(&protection))
        return;
    value_put_strings(cluster->arena, run->report.fields, "crds", &protection.names);
    if (!protection.names.count) {
        report_say(&run->report, PLAIN, "There is no CRD to %s.", lifts ? "unprotect" : "protect");
        return;
    }
    protection_plan(&protection, &plan);
    print_findings(&run->report, findings);
    plan_show(run, &plan);
    if (!plan.count)
        report_say(&run->report, PLAIN, "Nothing needs changing.");
    if (plan.count ? !plan_is_approved(run) : options->consent.dry_run)
        return;
    bool done = plan.count ? protection_apply(&protection) : protection_await(&protection);
    if (print_findings(&run->report, findings) && done)
        conclude(&protection);
    else if (done)
        report_say(&run->report, YELLOW, "The plan is carried out, but see the errors above.");
}

static void protect(struct run *run, struct cluster *cluster, struct findings *findings)
{
    change_protection(run, cluster, findings, false);
}

static void unprotect(struct run *run, struct cluster *cluster, struct findings *findings)
{
    change_protection(run, cluster, findings, true);
}

static bool has_one_choice(struct run *run)
{
    const struct protect_options *options = run->options;
    return (run->arguments.count > 0) + (options->release != NULL) + options->all == 1 ||
           run_fail(run, &USAGE,
                    "say which CRDs: their names, --release NAME or --all, and only "
                    "one of these");
}

static void run_protect(struct run *run)
{
    if (has_one_choice(run))
        cluster_run(run, protect);
}

static void run_unprotect(struct run *run)
{
    if (has_one_choice(run))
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
    CONSENT_OPTIONS,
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
