/* The outline of a drain: read, plan, cordon, move the pods, and verify. */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/report/output.h"
#include "cmd/safedrain/report/summary.h"
#include "cmd/safedrain/safedrain.h"
#include "common/base/signals.h"

/* Pods may arrive between a plan and its cordon, and then need a plan of their own. */
enum {
    MOST_PASSES = 3
};

/* Plans for the pods in `state`, and adds a pass to the result. NULL if that failed. */
static struct drain_plan *make_plan(struct drain *drain, struct cluster_state *state)
{
    if (!gather_surroundings(drain, state))
        return NULL;
    state->cluster.interrupt = interrupt_by(drain->client);
    struct drain_plan *plan = plan_drain(drain->arena, drain->config, state);
    if (!plan_is_whole(drain->run, drain->client))
        return NULL;
    VEC_ADD(drain->arena, &drain->result->passes, drain_progress_new(plan));
    return plan;
}

/* All that comes before the first write. NULL if the drain must not go ahead. */
static const struct drain_plan *preflight(struct drain *drain)
{
    struct cluster_state *state = gather_node_pods(drain);
    if (!state)
        return NULL;
    struct drain_plan *plan = make_plan(drain, state);
    if (!plan)
        return NULL;
    owed_record_read(drain, plan);
    if (drain->config->is_dry)
        summary_print_plan(drain, plan);
    if (!gather_permissions(drain, plan))
        return NULL;
    if (signal_received())
        return NULL;
    if (drain->config->hands_back_refusal)
        drain->result->blockers = drain_blockers(drain, &plan->findings);
    if (drain->result->blockers.count)
        return NULL;
    drain_tell(drain, &plan->findings);
    return drain_has_failed(drain) ? NULL : plan;
}

/*
 * Looks at the nodes before the wait for volumes, and once more after it. Returns their pods if
 * some need another pass, and otherwise NULL.
 */
static struct cluster_state *verify_nodes(struct drain *drain, bool is_last_pass)
{
    verify_mark_clear(drain);
    struct cluster_state *state = verify_list_again(drain);
    if (!state)
        return NULL;
    if (verify_has_unplanned_pods(drain, state, is_last_pass) && !drain_has_failed(drain))
        return state;
    if (!volumes_await_detach(drain, state))
        return NULL;
    state = verify_list_again(drain);
    if (!state)
        return NULL;
    if (verify_has_unplanned_pods(drain, state, is_last_pass) && !drain_has_failed(drain))
        return state;
    verify_finish(drain);
    return NULL;
}

/* Carries out the last plan. Returns whether new pods have made for another pass. */
static bool take_pass(struct drain *drain)
{
    size_t number = drain->result->passes.count;
    if (!move_pods(drain, *VEC_LAST(&drain->result->passes)))
        return false;
    if (number == 1) {
        if (!owed_wait(drain))
            return false;
    }
    struct cluster_state *state = verify_nodes(drain, number == MOST_PASSES);
    if (!state)
        return false;
    struct drain_plan *plan = make_plan(drain, state);
    if (!plan)
        return false;
    drain_tell(drain, &plan->findings);
    return !drain_has_failed(drain);
}

static void run_drain(struct drain *drain)
{
    const struct drain_plan *plan = preflight(drain);
    if (drain->result->blockers.count)
        return;
    if (!plan) {
        summary_print_refusal(drain);
        return;
    }
    if (drain->config->is_dry) {
        dry_run(drain, plan);
        return;
    }
    bool goes_on = cordon_all(drain);
    while (goes_on)
        goes_on = take_pass(drain);
    summary_print_outcome(drain);
}

/* Runs `work` on the nodes, with a result and a clock of its own. */
static struct drain_result *on_nodes(struct run *run, struct client *client,
                                     const struct drain_config *config,
                                     const struct node_selection *nodes,
                                     void (*work)(struct drain *drain))
{
    struct drain_result *result = drain_result_new(clock_now());
    struct drain drain = {
        .run = run,
        .client = client,
        .config = config,
        .selection = nodes,
        .result = result,
        .arena = result->arena,
        .deadline = config->timeout ? result->started_at + config->timeout : NEVER,
        .first_finding = run->report.findings.count,
    };
    millis callers_deadline = client->deadline;
    millis callers_retry_for = client->retry_for;
    client->deadline = drain.deadline;
    client->retry_for = MAX(config->timeout, MAX(config->replacement_timeout, MINUTE));

    if (gather_nodes(&drain))
        work(&drain);

    client->deadline = callers_deadline;
    client->retry_for = callers_retry_for;
    result->exit_code = drain_exit_code(&drain);
    return result;
}

struct drain_result *drain_nodes(struct run *run, struct client *client,
                                 const struct drain_config *config,
                                 const struct node_selection *nodes)
{
    return on_nodes(run, client, config, nodes, run_drain);
}

struct drain_result *undo_drain(struct run *run, struct client *client,
                                const struct drain_config *config,
                                const struct node_selection *nodes)
{
    return on_nodes(run, client, config, nodes, undo_all);
}
