/* The pods that give way are moved by a drain of their own, which ends with an --undo. */
#include "cmd/safedrain/make_room.h"

#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/drain_steps.h"
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/gather/room.h"
#include "cmd/safedrain/gather/survey.h"
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/room.h"
#include "cmd/safedrain/judge/room_search.h"
#include "cmd/safedrain/report/output.h"
#include "cmd/safedrain/report/summary.h"
#include "common/base/signals.h"

/* A cordon is lifted also after Ctrl-C, or after the --timeout. */
#define TIME_TO_REOPEN MINUTE
#define TIME_TO_REOPEN_AFTER_SIGNAL (5 * SECOND)

static struct strings node_names(const struct drain *drain)
{
    struct strings names = {0};
    FOR_EACH (node, &drain->result->nodes)
        VEC_ADD(drain->arena, &names, node->name);
    return names;
}

/* The plan knows too little of the other nodes' pods, so this reads the cluster again. */
static bool search(struct drain *drain, const struct room **room)
{
    struct node_selection nodes = {.names = node_names(drain)};
    struct survey *survey = gather_survey(drain->run, drain->client, drain->config, &nodes);
    if (!survey)
        return false;
    *room = room_search(drain->arena, survey, drain->config, &nodes.names);
    survey_free(survey);
    return plan_is_whole(drain->run, drain->client);
}

struct drain_plan *make_room_plan(struct drain *drain, struct drain_plan *plan)
{
    const struct room *room = NULL;
    if (room_may_exist(plan) && !search(drain, &room))
        return NULL;
    if (room && drain->config->makes_room) {
        room_play(room, &plan->state->cluster);
        plan = plan_drain(drain->arena, drain->config, plan->state);
    }
    room_conclude(plan, room);
    return plan_is_whole(drain->run, drain->client) ? plan : NULL;
}

static void reopen_nodes(struct drain *drain)
{
    undo_all(drain);
    if (!drain->config->is_dry)
        gather_await_open(drain);
}

/* Lifting a cordon drops the node's record, so that is read first. */
static void reopen_nodes_and_await_debts(struct drain *drain)
{
    FOR_EACH (node, &drain->result->nodes)
        owed_parse(drain->arena, node->object, &node->owed);
    reopen_nodes(drain);
    if (!drain->config->is_dry && !drain_has_failed(drain))
        owed_wait(drain);
}

static bool reopen(struct drain *drain, const struct strings *hosts, void (*work)(struct drain *))
{
    struct strings names = node_names(drain);
    struct drain_config config = room_config(drain->config, &names);
    config.timeout = signal_received() ? TIME_TO_REOPEN_AFTER_SIGNAL : TIME_TO_REOPEN;
    struct node_selection selection = {.names = *hosts};
    drain->client->ignores_signal = signal_received();
    struct drain_result *result =
        drain_run_on(drain->run, drain->client, &config, &selection, work);
    drain->client->ignores_signal = false;
    bool is_well = result->exit_code == EXIT_HOLDS;
    drain_result_free(result);
    return is_well;
}

static bool tidy_up(struct drain *drain, void (*work)(struct drain *))
{
    struct strings hosts = {0};
    if (!gather_room_hosts(drain, &hosts))
        return false;
    drain->result->has_tidied_up = hosts.count && !drain->config->is_dry;
    return !hosts.count || reopen(drain, &hosts, work);
}

bool make_room_tidy_up(struct drain *drain)
{
    return tidy_up(drain,
                   drain->config->like_kubectl ? reopen_nodes : reopen_nodes_and_await_debts);
}

void make_room_undo(struct drain *drain)
{
    tidy_up(drain, reopen_nodes);
}

static bool are_all_open(const struct drain_result *result)
{
    FOR_EACH (node, &result->nodes)
        if (node->cordon != CORDON_NONE)
            return false;
    return true;
}

static void move_out_of_the_way(struct drain *drain)
{
    if (!are_all_open(drain->result))
        return;
    struct cluster_state *state = gather_node_pods(drain);
    if (!state)
        return;
    room_narrow_state(drain->config->room, state);
    struct drain_plan *plan = drain_plan_for(drain, state);
    if (!plan || !room_plan_is_sound(plan))
        return;
    drain_tell(drain, &plan->findings);
    VEC_ADD(drain->arena, &drain->result->passes, drain_progress_new(plan));
    if (cordon_all(drain))
        move_pods(drain, drain->result->passes.items[0]);
    summary_add_pods(&drain->run->report, drain->result);
    summary_print_still_down(drain);
}

bool make_room(struct drain *drain, struct room *room)
{
    struct strings names = node_names(drain);
    struct drain_config config = room_config(drain->config, &names);
    config.room = room;
    if (config.timeout > 0)
        config.timeout = MAX(drain->deadline - clock_now(), 1);
    struct node_selection hosts = {.names = room->hosts};
    struct drain_result *result =
        drain_run_on(drain->run, drain->client, &config, &hosts, move_out_of_the_way);
    room->is_begun = result->passes.count > 0;
    drain_result_free(result);
    if (room->is_begun && !reopen(drain, &room->hosts, reopen_nodes))
        return false;
    return !drain_has_failed(drain) && !signal_received();
}
