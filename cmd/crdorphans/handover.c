/* Passes a release's CRDs to another release, so that an operator can move and lose nothing. */
#include "cmd/crdorphans/act/act.h"
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/report/report.h"

struct handover_options {
    struct consent consent;
    const char *release, *to;
    millis timeout;
};

static struct release_name parse_release_name(struct arena *arena, const char *text)
{
    return (struct release_name){
        .namespace = text_before(arena, text, "/"),
        .name = text_after(text, "/"),
    };
}

struct handover_plan {
    struct handover *handover;
    struct transfers transfers;
    struct protection_plan changes;
    struct plan steps;
};

static bool read_and_plan(struct run *run, struct cluster *cluster, struct handover_plan *plan,
                          struct findings *findings)
{
    const struct handover_options *options = run->options;
    struct handover *handover = NEW(run->arena, struct handover);
    *handover = (struct handover){
        .from = {.namespace = cluster->client->connection->namespace, .name = options->release},
        .to = parse_release_name(run->arena, options->to),
        .protection = {.arena = run->arena, .needs_keep = true},
    };
    if (!handover_open(run, cluster, handover))
        return false;
    value_put_strings(run->arena, run->report.fields, "crds", &handover->protection.names);
    if (!handover_load(run, cluster, handover, findings))
        return false;
    plan->handover = handover;
    plan->transfers = plan_handover(handover, findings);
    plan->changes = plan_protection(&handover->protection, findings);
    plan->steps = handover_steps(handover, &plan->changes, &plan->transfers);
    return true;
}

/* A person may have taken minutes to answer. */
static bool plan_still_holds(struct run *run, struct cluster *cluster, struct handover_plan *plan)
{
    struct plan approved = plan->steps;
    struct findings findings = {0};
    if (!cluster_discover(run, cluster))
        return false;
    if (!read_and_plan(run, cluster, plan, &findings))
        return false;
    return approval_holds(run, &approved, &plan->steps, &findings);
}

static void hand_over(struct run *run, struct cluster *cluster, struct findings *findings)
{
    const struct handover_options *options = run->options;
    struct report *report = &run->report;
    struct handover_plan plan;
    if (!read_and_plan(run, cluster, &plan, findings))
        return;
    if (!print_findings(report, findings)) {
        print_refusal(report, "Nothing was changed. Do not uninstall the release.");
        return;
    }
    plan_show(run, &plan.steps, options->consent);
    if (!may_go_ahead(run, &plan.steps, options->consent))
        return;
    bool has_asked = plan.steps.count && !options->consent.yes;
    if (has_asked && !plan_still_holds(run, cluster, &plan))
        return;

    /* A failed install deletes what it has adopted, so the guard must work before any transfer. */
    bool is_protected = protection_apply(run, cluster, &plan.changes, options->timeout, findings);
    if (!print_findings(report, findings) || !is_protected) {
        print_refusal(report, "Nothing was handed over. Do not uninstall the release.");
        return;
    }
    if (transfers_apply(run, cluster, plan.handover, &plan.transfers))
        print_handover_done(run, plan.handover);
}

static bool is_dns_name(const char *name)
{
    return !text_is_empty(name) && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-.")];
}

static bool check_options(struct run *run, const struct handover_options *options)
{
    if (run->arguments.count || !options->release || !options->to)
        return run_fail(run, &USAGE,
                        "handover takes --release NAME and --to NS/NAME, and no arguments");
    struct release_name to = parse_release_name(run->arena, options->to);
    if (!is_dns_name(to.namespace) || !is_dns_name(to.name))
        return run_fail(run, &USAGE, "--to takes the new release as NAMESPACE/NAME, not '%s'",
                        options->to);
    return true;
}

static void run_handover(struct run *run)
{
    if (check_options(run, run->options))
        cluster_run(run, hand_over);
}

#define FIELD(name) offsetof(struct handover_options, name)

/* clang-format off */
const struct command HANDOVER = {
    .name = "handover",
    .summary = "Protect a Helm release's CRDs, and pass them to another release",
    .usage = CHOICES("--release NAME -n NS --to NS/NAME"),
    .examples = (const struct example[]){
        {"Move an operator to a namespace of its own",
         "kubectl crdorphans handover --release druid-operator -n db --to ops/druid"},
        {0},
    },
    .options = (const struct option[]){
        {"release", 0, OPTION_TEXT, FIELD(release), "NAME", "The release that has the CRDs now",
         .completes = COMPLETE_RELEASES},
        {"to", 0, OPTION_TEXT, FIELD(to), "NS/NAME", "The release that is to have them"},
        {"timeout", 0, OPTION_DURATION, FIELD(timeout), "DURATION",
         "How long the guard may take to work", .initial = "1m"},
        CONSENT_OPTIONS(FIELD(consent)),
        {0},
    },
    .options_size = sizeof(struct handover_options),
    .run = run_handover,
};
/* clang-format on */
