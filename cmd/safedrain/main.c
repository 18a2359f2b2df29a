#include "cmd/safedrain/act/cordon.h"
#include "cmd/safedrain/act/dry_run.h"
#include "cmd/safedrain/act/loop.h"
#include "cmd/safedrain/act/owed_record.h"
#include "cmd/safedrain/act/owed_wait.h"
#include "cmd/safedrain/act/undo.h"
#include "cmd/safedrain/act/verify.h"
#include "cmd/safedrain/gather/preflight.h"
#include "cmd/safedrain/gather/rights.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/summary.h"
#include "common/base/signals.h"
#include "common/cli/plugin.h"

#define SUMMARY "Drain nodes, and end with every workload running elsewhere."

/* Pods may arrive between a plan and its cordon, and then need a plan of their own. */
enum {
    MOST_PLANS = 3
};

static struct plan *make_plan(struct drain *drain, struct survey *survey)
{
    if (!survey || !gather_surroundings(drain->run, drain->client, survey))
        return NULL;
    struct plan *plan = plan_drain(drain->arena, drain->options, survey);
    VEC_ADD(drain->arena, &drain->plans, plan);
    return plan;
}

static void empty_nodes(struct drain *drain, struct plan *plan)
{
    while (move_pods(drain, plan) && (drain->plans.count > 1 || arrears_await(drain))) {
        struct survey *survey = verify_relist(drain);
        if (!survey)
            return;
        if (!verify_has_latecomers(drain, survey, drain->plans.count == MOST_PLANS) ||
            drain_has_failed(drain)) {
            verify_finish(drain, survey);
            return;
        }
        plan = make_plan(drain, survey);
        if (plan)
            drain_tell(drain, &plan->findings);
        if (!plan || drain_has_failed(drain))
            return;
    }
}

static void drain_nodes(struct drain *drain)
{
    struct plan *plan =
        make_plan(drain, gather_residents(drain->run, drain->client, &drain->nodes));
    if (plan)
        ledger_open(drain, plan);
    if (plan && drain->options->is_dry)
        summary_print_plan(drain, plan);
    if (!plan || !rights_check(drain, plan) || signal_received()) {
        summary_print_refusal(drain);
        return;
    }
    drain_tell(drain, &plan->findings);
    if (drain_has_failed(drain)) {
        summary_print_refusal(drain);
    } else if (drain->options->is_dry) {
        rehearse(drain, plan);
    } else {
        if (cordon_all(drain))
            empty_nodes(drain, plan);
        summary_print_outcome(drain);
    }
}

static void run_safedrain(struct run *run)
{
    struct drain drain;
    /* stdout keeps to the lines of kubectl drain, for the scripts that read them. */
    run->report.stream = stderr;
    if (!drain_options_check(run, run->options) || !drain_open(run, &drain))
        return;
    if (drain.options->undo)
        undo_drain(&drain);
    else
        drain_nodes(&drain);
    summary_put_fields(&drain);
}

static const struct command safedrain = {
    .summary = SUMMARY,
    .usage = (const char *const[]){"(NODE... | -l SELECTOR) [flags]", NULL},
    .examples =
        (const struct example[]){
            {"See what a drain would do", "kubectl safedrain node-3 --dry-run"},
            {"Drain with no gap for single replicas", "kubectl safedrain node-3 --surge"},
            {"Afterwards, or to back out", "kubectl safedrain node-3 --undo"},
            {0},
        },
    .options = drain_option_table,
    .options_size = sizeof(struct drain_options),
    .arguments = COMPLETE_NODES,
    .run = run_safedrain,
};

static const struct plugin plugin = {
    .name = "safedrain",
    .summary = SUMMARY,
    .commands = (const struct command *const[]){&safedrain, NULL},
    .finding_types = finding_types,
    .exit_codes = {"drained", "refused or unfinished", "could not tell"},
};

int main(int argc, char **argv)
{
    return plugin_main(&plugin, argc, argv);
}
