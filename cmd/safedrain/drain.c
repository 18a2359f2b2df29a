/* The outline of a drain: read, plan, cordon, move the pods, and verify. */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/drain_steps.h"
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/make_room.h"
#include "cmd/safedrain/report/output.h"
#include "cmd/safedrain/report/summary.h"
#include "cmd/safedrain/safedrain.h"
#include "common/base/signals.h"

/* Pods may arrive between a plan and its cordon, and then need a plan of their own. */
enum {
    MOST_PASSES = 3
};

/* The scheduler may place a pod that gives way elsewhere than the forecast did. */
enum {
    MOST_TRIES_FOR_ROOM = 3
};

static void add_pass(struct drain *drain, const struct drain_plan *plan)
{
    VEC_ADD(drain->arena, &drain->result->passes, drain_progress_new(plan));
}

/* Plans from fresh reads, and makes that the only pass. NULL if that failed. */
static struct drain_plan *plan_from_start(struct drain *drain, bool looks_for_room)
{
    struct cluster_state *state = gather_node_pods(drain);
    if (!state)
        return NULL;
    struct drain_plan *plan = drain_plan_for(drain, state);
    if (plan && looks_for_room)
        plan = make_room_plan(drain, plan);
    if (!plan)
        return NULL;
    drain->result->passes.count = 0;
    add_pass(drain, plan);
    return plan;
}

/* A drain cordons its own nodes before any other. */
static bool may_have_left_cordons(const struct drain *drain)
{
    FOR_EACH (node, &drain->result->nodes)
        if (node->cordon != CORDON_NONE)
            return true;
    return drain->config->makes_room;
}

/* The plan, and all that may refuse it. NULL if the drain must not go ahead. */
static const struct drain_plan *preflight(struct drain *drain)
{
    struct drain_plan *plan = plan_from_start(drain, true);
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

static bool await_volumes(struct drain *drain, const struct cluster_state *remaining)
{
    millis waited_since = clock_now();
    return volumes_await_detach(drain, remaining) && verify_replacements(drain, waited_since);
}

/*
 * Looks at the nodes before the wait for volumes, and once more after it. Returns their pods if
 * some need another pass, and otherwise NULL.
 */
static struct cluster_state *verify_nodes(struct drain *drain, bool is_last_pass)
{
    verify_mark_clear(drain);
    for (bool has_waited = false;; has_waited = true) {
        struct cluster_state *state = verify_list_again(drain);
        if (!state)
            return NULL;
        if (verify_has_unplanned_pods(drain, state, is_last_pass) && !drain_has_failed(drain))
            return state;
        if (has_waited)
            break;
        if (!await_volumes(drain, state))
            return NULL;
    }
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
    struct drain_plan *plan = drain_plan_for(drain, state);
    if (!plan)
        return false;
    add_pass(drain, plan);
    drain_tell(drain, &plan->findings);
    return !drain_has_failed(drain);
}

/* Ends with a plan that needs no room to be made. False to stop. */
static bool make_room_if_planned(struct drain *drain, struct room *room)
{
    for (int tries = 1; room; tries++) {
        if (!make_room(drain, room))
            return false;
        struct drain_plan *plan = plan_from_start(drain, tries < MOST_TRIES_FOR_ROOM);
        if (!plan)
            return false;
        drain_tell(drain, &plan->findings);
        if (drain_has_failed(drain))
            return false;
        room = plan->room;
    }
    return true;
}

/*
 * A drain that has begun since the plan may count on our nodes, which our cordon takes away.
 * NULL if ours must then not go ahead.
 */
static const struct drain_plan *heed_new_cordons(struct drain *drain, const struct drain_plan *plan)
{
    return gather_finds_new_cordon(drain, plan) ? preflight(drain) : plan;
}

static void refuse(const struct drain *drain)
{
    if (!drain->result->blockers.count)
        summary_print_refusal(drain);
}

static void back_out(struct drain *drain)
{
    if (!client_is_stopped(drain->client) && cordon_take_back(drain)) {
        refuse(drain);
        return;
    }
    /* A node that stays cordoned cannot be put off. */
    drain_tell(drain, &drain->result->blockers);
    summary_print_outcome(drain);
}

static void carry_out(struct drain *drain, const struct drain_plan *plan)
{
    if (!cordon_all(drain)) {
        summary_print_outcome(drain);
        return;
    }
    /* Each drain writes before it reads, so of two that cordon together, one sees the other. */
    plan = heed_new_cordons(drain, plan);
    if (!plan) {
        back_out(drain);
        return;
    }
    bool goes_on = make_room_if_planned(drain, plan->room);
    while (goes_on)
        goes_on = take_pass(drain);
    summary_print_outcome(drain);
}

static void run_drain(struct drain *drain)
{
    if (may_have_left_cordons(drain) && !make_room_tidy_up(drain))
        return;
    const struct drain_plan *plan = preflight(drain);
    if (plan && !drain->config->is_dry)
        plan = heed_new_cordons(drain, plan);
    if (!plan)
        refuse(drain);
    else if (drain->config->is_dry)
        dry_run(drain, plan);
    else
        carry_out(drain, plan);
}

static void run_undo(struct drain *drain)
{
    make_room_undo(drain);
    undo_all(drain);
}

struct drain_result *drain_nodes(struct run *run, struct client *client,
                                 const struct drain_config *config,
                                 const struct node_selection *nodes)
{
    return drain_run_on(run, client, config, nodes, run_drain);
}

struct drain_result *undo_drain(struct run *run, struct client *client,
                                const struct drain_config *config,
                                const struct node_selection *nodes)
{
    struct drain drain = drain_new(run, client, config, nodes);
    drain_run(&drain, run_undo);
    if (drain.awaits_return) {
        bring_all_back(&drain);
        drain.result->exit_code = drain_exit_code(&drain);
    }
    return drain.result;
}
