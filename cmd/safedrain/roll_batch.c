/* One turn of a roll: some nodes are drained together, worked on, and brought back. */
#include "cmd/safedrain/act/node_return.h"
#include "cmd/safedrain/act/roll_command.h"
#include "cmd/safedrain/act/roll_marks.h"
#include "cmd/safedrain/gather/roll.h"
#include "cmd/safedrain/judge/roll.h"
#include "cmd/safedrain/report/output.h"
#include "cmd/safedrain/report/roll.h"
#include "cmd/safedrain/report/summary.h"
#include "cmd/safedrain/roll_turns.h"
#include "cmd/safedrain/safedrain.h"
#include "common/base/signals.h"

enum {
    SSH_DISCONNECTED = 255
};

struct batch {
    struct arena *arena;
    struct drain *drain;
    struct roll *roll;
    struct pulse *pulse;
    struct roll_nodes nodes;
    struct map old_nodes; /* as in awaited_node */
};

static bool needs_command(const struct roll_node *node)
{
    return node->step <= STEP_RUNNING && !node->is_deleted;
}

static struct roll_nodes nodes_for_command(const struct batch *batch)
{
    struct roll_nodes nodes = {0};
    FOR_EACH (node, &batch->nodes)
        if (needs_command(*node))
            VEC_ADD(batch->arena, &nodes, *node);
    return nodes;
}

static void refresh_node(const struct batch *batch, struct roll_node *node,
                         const struct value *object)
{
    if (object) {
        roll_node_update(batch->roll, node, object);
        return;
    }
    node->is_deleted = true;
    /* A node that someone else has removed needs nothing more, not even a replacement. */
    if (node->step == STEP_PENDING)
        node->step = STEP_DONE;
    else if (node->step == STEP_RUNNING)
        node->step = STEP_RETURNING;
}

/* Returns the nodes of the cluster by UID, or NULL. */
static const struct map *refresh(const struct batch *batch)
{
    struct values objects = {0};
    if (!gather_all_nodes(batch->arena, batch->drain, &objects))
        return NULL;
    struct map *by_uid = NEW(batch->arena, struct map);
    FOR_EACH (object, &objects)
        map_set(batch->arena, by_uid, text_or(value_text(*object, "metadata.uid"), ""), *object);
    FOR_EACH (node, &batch->nodes)
        refresh_node(batch, *node, map_get(by_uid, (*node)->uid));
    return by_uid;
}

static struct drain_result *drain_together(const struct batch *batch,
                                           const struct roll_nodes *nodes)
{
    const struct drain *drain = batch->drain;
    struct node_selection *selection = NEW(batch->arena, struct node_selection);
    selection->names = roll_node_names(batch->arena, nodes);
    struct drain_config *config = NEW(batch->arena, struct drain_config);
    *config = *drain->config;
    config->bare_command = node_selection_command(batch->arena, selection);
    /* A node that is half drained cannot be put off. */
    config->hands_back_refusal = !roll_node_is_under_way(nodes->items[0]);
    roll_show(batch->roll, nodes, "draining");
    return drain_nodes(drain->run, drain->client, config, selection);
}

static void take_in_drain(const struct batch *batch, struct roll_node *node,
                          const struct drain_result *result)
{
    struct arena *arena = batch->roll->arena;
    const struct drain_node *drained = drain_find_node(result, node->name);
    if (result->exit_code != EXIT_HOLDS || !drained || !drained->drained)
        node->turn = TURN_FAILED;
    if (!drained)
        return;
    if (!node->is_cordoned)
        node->has_our_cordon = drained->cordon == CORDON_OURS || drained->cordon == CORDON_UNSURE;
    node->is_cordoned = drained->cordon != CORDON_NONE;
    if (node->step != STEP_PENDING)
        return;
    /* The first drain saw the node whole, and may have been an earlier run's. */
    node->baseline = cordon_mark_from(arena, drained->object).baseline;
    if (!node->baseline.at)
        node->baseline = drain_baseline(arena, result, drained,
                                        clock_wall() - (clock_now() - result->started_at));
}

enum drain_outcome {
    DRAIN_DONE,
    DRAIN_BLOCKED,
    DRAIN_FAILED,
};

static enum drain_outcome drain_batch(struct batch *batch)
{
    struct roll_nodes nodes = nodes_for_command(batch);
    if (!nodes.count)
        return DRAIN_DONE;
    struct drain_result *result = drain_together(batch, &nodes);
    while (result->blockers.count && nodes.count > 1) {
        drain_result_free(result);
        nodes.count = roll_smaller_batch(nodes.count);
        batch->nodes = nodes;
        result = drain_together(batch, &nodes);
    }
    enum drain_outcome outcome = DRAIN_DONE;
    if (result->blockers.count) {
        roll_put_off(batch->roll, nodes.items[0], &result->blockers);
        roll_print_put_off(batch->drain, nodes.items[0]);
        outcome = DRAIN_BLOCKED;
    } else {
        summary_add_pods(&batch->drain->run->report, result);
        FOR_EACH (node, &nodes) {
            take_in_drain(batch, *node, result);
            if ((*node)->turn == TURN_FAILED)
                outcome = DRAIN_FAILED;
        }
    }
    drain_result_free(result);
    return outcome;
}

/* Checks the node once more, and stores that the command may have begun. */
static bool prepare_command(struct batch *batch, struct roll_node *node, const struct value *object)
{
    const char *boot_id = value_text_copy(batch->roll->arena, object, "status.nodeInfo.bootID");
    node->baseline.boot_id = text_or(boot_id, "");
    if (!node->is_cordoned) {
        roll_report_uncordoned(batch->drain, node);
        node->turn = TURN_FAILED;
        return false;
    }
    enum roll_step step = batch->drain->config->exec ? STEP_RUNNING : STEP_RETURNING;
    return roll_advance(batch->drain, batch->roll, node, step);
}

/* While this run waited, its machine may have slept, and another run may have taken the roll. */
static bool advance_if_ours(const struct batch *batch, struct roll_node *node, enum roll_step step)
{
    if (batch->pulse->is_lost || !pulse_renew(batch->pulse, &batch->nodes))
        return false;
    return roll_advance(batch->drain, batch->roll, node, step);
}

static bool end_command(const struct batch *batch, const struct node_command *command)
{
    struct drain *drain = batch->drain;
    const struct process *process = &command->process;
    bool may_be_reboot = drain->config->waits_for_reboot && process->exit_code == SSH_DISCONNECTED;
    if (!process->failure) {
        roll_allow_last_writes(drain);
        return advance_if_ours(batch, command->node, STEP_RETURNING);
    }
    /* ssh exits in the same way when it is interrupted. */
    if (signal_received())
        return false;
    if (may_be_reboot)
        return advance_if_ours(batch, command->node, STEP_DISCONNECTED);
    command->node->turn = TURN_FAILED;
    roll_report_command_failure(drain, command->node,
                                text_or(text_after(process->failure, "' "), process->failure));
    return false;
}

static bool run_side_by_side(const struct batch *batch, const struct roll_nodes *nodes)
{
    struct node_commands commands = {.arena = batch->arena};
    roll_show(batch->roll, nodes, "running the command");
    FOR_EACH (node, nodes)
        if (!signal_received())
            command_start(batch->drain, &commands, *node);
    bool have_succeeded = true;
    const struct node_command *command;
    while ((command = commands_next_ended(batch->drain, &commands)))
        if (!end_command(batch, command))
            have_succeeded = false;
    return have_succeeded;
}

static bool run_commands(struct batch *batch)
{
    if (!nodes_for_command(batch).count)
        return true;
    if (!pulse_renew(batch->pulse, &batch->nodes))
        return false;
    const struct map *by_uid = refresh(batch);
    if (!by_uid)
        return false;
    batch->old_nodes = *by_uid;
    struct roll_nodes nodes = nodes_for_command(batch);
    FOR_EACH (node, &nodes)
        if (!prepare_command(batch, *node, map_get(by_uid, (*node)->uid)))
            return false;

    return batch->drain->config->exec ? run_side_by_side(batch, &nodes) : true;
}

static bool finish_node(const struct batch *batch, struct roll_node *node,
                        const struct awaited_node *awaited)
{
    if (!pulse_renew(batch->pulse, &batch->nodes))
        return false;
    drain_say(batch->drain, "node/%s done", node->name);
    if (awaited->replacement) {
        node->replaces = node->name;
        node->stored_mark = NULL;
        roll_node_update(batch->roll, node, awaited->replacement);
    }
    return roll_advance(batch->drain, batch->roll, node, STEP_DONE);
}

static bool await_node(const struct batch *batch, struct roll_node *node, millis deadline)
{
    struct drain *drain = batch->drain;
    struct awaited_node awaited = {
        .name = node->name,
        .uid = node->uid,
        .baseline = node->baseline,
        .must_reboot = drain->config->waits_for_reboot || node->step == STEP_DISCONNECTED,
        .deadline = deadline,
        .old_nodes = &batch->old_nodes,
    };
    roll_show(batch->roll, &(struct roll_nodes){.items = &node, .count = 1}, "returning");
    bool is_back = bring_back(drain, &awaited);
    node->is_deleted = awaited.is_deleted;
    if (awaited.cordon != CORDON_UNSURE)
        node->is_cordoned = awaited.cordon != CORDON_NONE;
    if (is_back)
        return finish_node(batch, node, &awaited);
    node->turn = TURN_FAILED;
    bool was_no_reboot = !awaited.has_rebooted && !awaited.is_deleted && !signal_received();
    if (node->step == STEP_DISCONNECTED && was_no_reboot) {
        roll_report_command_failure(drain, node, "exited with 255, and no reboot followed");
        advance_if_ours(batch, node, STEP_RUNNING);
    }
    return false;
}

/* Also if the command has failed on one node, so that the others are not left out of service. */
static bool await_nodes(const struct batch *batch)
{
    millis deadline = clock_now() + return_wait_limit(batch->drain->config);
    bool is_well = true;
    FOR_EACH (each, &batch->nodes) {
        struct roll_node *node = *each;
        bool is_returning = node->step == STEP_DISCONNECTED || node->step == STEP_RETURNING;
        if (!is_returning || signal_received() || batch->pulse->is_lost)
            continue;
        if (!await_node(batch, node, deadline))
            is_well = false;
    }
    return is_well;
}

static bool take_turn(struct batch *batch)
{
    if (!pulse_renew(batch->pulse, &batch->nodes) || !refresh(batch))
        return false;
    enum drain_outcome outcome = drain_batch(batch);
    if (outcome != DRAIN_DONE)
        return outcome == DRAIN_BLOCKED;
    bool have_succeeded = run_commands(batch);
    bool are_back = await_nodes(batch);
    return have_succeeded && are_back;
}

bool roll_batch(struct drain *drain, struct pulse *pulse, struct roll_nodes nodes)
{
    struct batch batch = {
        .arena = arena_new(),
        .drain = drain,
        .roll = pulse->roll,
        .pulse = pulse,
        .nodes = nodes,
    };
    bool goes_on = take_turn(&batch);
    arena_free(batch.arena);
    return goes_on;
}
