/* The outline of a roll: find or begin it, take its nodes in turn, and say how it stands. */
#include "cmd/safedrain/judge/roll.h"
#include "cmd/safedrain/act/roll_marks.h"
#include "cmd/safedrain/drain_steps.h"
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/gather/roll.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"
#include "cmd/safedrain/report/roll.h"
#include "cmd/safedrain/roll_turns.h"
#include "cmd/safedrain/safedrain.h"
#include "common/base/random.h"
#include "common/base/signals.h"

static bool finds_selection(const struct drain *drain, const struct values *nodes)
{
    struct strings found = {0};
    FOR_EACH (node, nodes)
        if (node_selection_has(drain->selection, *node))
            VEC_ADD(drain->arena, &found, value_text(*node, "metadata.name"));
    return gather_check_selection(drain, &found);
}

/* NULL if the roll must not go ahead. */
static struct roll *find_roll(struct drain *drain)
{
    struct values nodes = {0};
    if (!gather_all_nodes(drain->arena, drain, &nodes))
        return NULL;
    struct findings obstacles = {0};
    struct roll *roll =
        roll_for_selection(drain->arena, &nodes, drain->selection, clock_wall(), &obstacles);
    drain_tell(drain, &obstacles);
    if (drain_has_failed(drain))
        return NULL;
    const struct drain_config *config = drain->config;
    if (roll->is_resumed && roll->mark.has_command && !config->exec && !config->is_dry) {
        run_fail(drain->run, &USAGE,
                 "the unfinished roll of these nodes runs a command, so give --exec again; "
                 "without it, the nodes that are left would count as done");
        return NULL;
    }
    if (!roll->is_resumed && !finds_selection(drain, &nodes))
        return NULL;
    return roll;
}

static bool begin(struct drain *drain, struct roll *roll, struct pulse *pulse)
{
    const char *user = drain->config->roll_user;
    if (!roll->is_resumed) {
        roll->mark.by = user;
        roll->mark.has_command = drain->config->exec != NULL;
    }
    if (!pulse_start(pulse, drain, roll, user))
        return false;
    return roll->is_resumed || roll_mark_all(drain, roll);
}

static bool is_time_up(const struct drain *drain)
{
    millis limit = drain->config->stop_after;
    return limit && clock_now() >= drain->result->started_at + limit;
}

static void take_turns(struct drain *drain, struct roll *roll, struct pulse *pulse)
{
    while (!signal_received()) {
        struct roll_nodes batch = roll_next_batch(roll->arena, roll, drain->config->max_nodes);
        if (!batch.count)
            return;
        if (is_time_up(drain) && !roll_node_is_under_way(batch.items[0]))
            return;
        if (!roll_batch(drain, pulse, batch))
            return;
    }
}

/* Leaves the marks only if a later run has a use for them. */
static void end(struct drain *drain, const struct roll *roll, struct pulse *pulse)
{
    roll_allow_last_writes(drain);
    bool is_finished = roll_count_done(roll) == roll->nodes.count;
    /* A node that the heartbeat names and that has lost its mark would pass for a deleted node. */
    if (is_finished && !pulse_renew(pulse, &(struct roll_nodes){0}))
        return;
    if (is_finished || !roll_has_progress(roll)) {
        pulse_pause(pulse);
        roll_unmark_all(drain, roll);
    } else {
        pulse_stop(pulse);
    }
}

/* A drain makes an autoscaler add nodes, and those may be as unpatched as the old ones were. */
static void report_new_nodes(struct drain *drain, const struct roll *roll,
                             const struct cluster_nodes *cluster)
{
    const struct selector *selector = &drain->selection->selector;
    /* A run that only clears the marks of a finished roll no longer knows all its nodes. */
    if (!selector->count || roll->was_finished)
        return;
    struct strings known = roll_node_names(drain->arena, &roll->nodes);
    struct strings names = {0};
    FOR_EACH (node, &cluster->nodes)
        if (selector_matches(selector, &(*node)->labels) && !strings_contain(&known, (*node)->name))
            VEC_ADD(drain->arena, &names, (*node)->name);
    roll_report_latecomers(drain, &names);
}

/* Returns a sentence on them. */
static const char *check_spreads(struct drain *drain, const struct roll *roll)
{
    if (signal_received() || !roll_has_progress(roll))
        return NULL;
    struct spread_survey survey = {.cluster = cluster_nodes_new(drain->arena)};
    const char *failure = gather_spreads(drain, &survey);
    if (failure)
        return text_format(drain->arena, "Spreads were not checked: %s.", failure);
    report_new_nodes(drain, roll, &survey.cluster);
    struct strings names = roll_node_names(drain->arena, &roll->nodes);
    struct findings findings = {0};
    check_spreads_even(&survey, &names, &findings);
    size_t uneven = findings.count;
    drain_tell(drain, &findings);
    if (!uneven)
        return "No spread is uneven.";
    return text_format(drain->arena, "The spread of %s is uneven.",
                       text_count(drain->arena, uneven, "workload"));
}

static void carry_out(struct drain *drain, struct roll *roll)
{
    struct pulse pulse = {0};
    if (begin(drain, roll, &pulse))
        take_turns(drain, roll, &pulse);
    if (!pulse.is_lost)
        end(drain, roll, &pulse);
    pulse_pause(&pulse);
}

static void run_roll(struct drain *drain)
{
    struct roll *roll = find_roll(drain);
    if (!roll)
        return;
    if (!roll->mark.id)
        roll->mark.id = random_id(roll->arena, 16);
    struct drain_config *config = NEW(drain->arena, struct drain_config);
    *config = *drain->config;
    config->roll_id = roll->mark.id;
    if (!config->is_dry)
        config->roll_user = gather_user_name(drain->arena, drain->client);
    drain->config = config;

    roll_print_start(drain, roll);
    if (config->is_dry) {
        roll_forecast(drain, roll);
        roll_print_outcome(drain, roll, NULL);
    } else {
        carry_out(drain, roll);
        roll_print_outcome(drain, roll, check_spreads(drain, roll));
    }
    roll_put_fields(drain, roll);
}

static void forget_rolls(struct drain *drain)
{
    struct values nodes = {0};
    if (!gather_all_nodes(drain->arena, drain, &nodes))
        return;
    struct findings obstacles = {0};
    struct map rolls =
        rolls_to_forget(drain->arena, &nodes, drain->selection, clock_wall(), &obstacles);
    drain_tell(drain, &obstacles);
    if (drain_has_failed(drain))
        return;
    if (!rolls.count)
        drain_say(drain, "These nodes have no unfinished roll.");
    FOR_EACH (entry, &rolls)
        if (drain->config->is_dry || roll_unmark_all(drain, entry->value))
            roll_print_forgotten(drain, entry->value);
}

/* The roll reports through a drain of its own, which has no pods and no deadline. */
static void on_roll(struct run *run, struct client *client, const struct drain_config *config,
                    const struct node_selection *nodes, void (*work)(struct drain *drain))
{
    struct drain drain = drain_new(run, client, config, nodes);
    client->retry_for = return_retry_limit(config);
    work(&drain);
    drain_result_free(drain.result);
}

void roll_nodes(struct run *run, struct client *client, const struct drain_config *config,
                const struct node_selection *nodes)
{
    on_roll(run, client, config, nodes, run_roll);
}

void forget_roll(struct run *run, struct client *client, const struct drain_config *config,
                 const struct node_selection *nodes)
{
    on_roll(run, client, config, nodes, forget_rolls);
}
