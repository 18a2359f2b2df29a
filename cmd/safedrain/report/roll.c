#include "cmd/safedrain/report/roll.h"

#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"
#include "cmd/safedrain/report/summary.h"
#include "common/base/escape.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

enum {
    NODES_SHOWN = 12
};

enum outcome {
    OUTCOME_DONE,
    OUTCOME_PENDING,
    OUTCOME_SKIPPED,
    OUTCOME_UNFINISHED,
    OUTCOME_FAILED,
    OUTCOME_COUNT
};

/* The worst come last, where a terminal shows them. */
static const struct {
    const char *name, *label, *dry_label;
    enum colour colour;
} outcomes[] = {
    [OUTCOME_DONE] = {"done", "Done", "Would be done", GREEN},
    [OUTCOME_PENDING] = {"pending", "Not started", "Not forecast", PLAIN},
    [OUTCOME_SKIPPED] = {"skipped", "Skipped", "Would be skipped", YELLOW},
    [OUTCOME_UNFINISHED] = {"unfinished", "Unfinished", "Would stay unfinished", RED},
    [OUTCOME_FAILED] = {"failed", "Failed", "Would fail", RED},
};

static enum outcome outcome_of(const struct roll_node *node)
{
    if (node->step == STEP_DONE)
        return OUTCOME_DONE;
    if (node->turn == TURN_FAILED && !signal_received())
        return OUTCOME_FAILED;
    if (roll_node_is_under_way(node))
        return OUTCOME_UNFINISHED;
    return node->blockers.count ? OUTCOME_SKIPPED : OUTCOME_PENDING;
}

void roll_report_latecomers(struct drain *drain, const struct strings *names)
{
    struct arena *arena = drain->arena;
    struct findings findings = {0};
    FOR_EACH (name, names) {
        struct finding *finding = finding_add(
            arena, &findings, &NODE_NOT_IN_ROLL, resource_ref(arena, &NODES, NULL, *name),
            "It came after the roll began, so the roll leaves it alone.");
        finding->group_key = finding->message;
    }
    drain_tell(drain, &findings);
}

void roll_print_start(struct drain *drain, const struct roll *roll)
{
    struct arena *arena = drain->arena;
    if (roll->is_resumed && drain_is_talkative(drain))
        print_wrapped(stderr, BOLD, 0, terminal_columns(stderr),
                      text_format(arena, "Resuming the roll that %s began at %s: %zu of %s done.",
                                  user_in_words(roll->mark.by),
                                  timestamp_format(arena, roll->mark.started_at),
                                  roll_count_done(roll),
                                  text_count(arena, roll->nodes.count, "node")));
    roll_report_latecomers(drain, &roll->latecomers);
}

static bool is_in(const struct roll_nodes *batch, const struct roll_node *node)
{
    FOR_EACH (each, batch)
        if (*each == node)
            return true;
    return false;
}

static void show_idle_node(const char *row, const struct roll_node *node)
{
    enum outcome outcome = outcome_of(node);
    if (outcome == OUTCOME_PENDING)
        progress_set(row, PROGRESS_QUEUED, "to come");
    else if (outcome == OUTCOME_SKIPPED && node->turn == TURN_PUT_OFF)
        progress_set(row, PROGRESS_QUEUED, "blocked; tried again last");
    else
        progress_set(row, outcome == OUTCOME_DONE ? PROGRESS_DONE : PROGRESS_FAILED, "%s",
                     outcomes[outcome].name);
}

void roll_show(const struct roll *roll, const struct roll_nodes *batch, const char *activity)
{
    struct arena *scratch = arena_new();
    const char *count = text_format(scratch, "%zu of %s done", roll_count_done(roll),
                                    text_count(scratch, roll->nodes.count, "node"));
    progress_end();
    if (progress_is_live())
        progress_set("roll", PROGRESS_WAITING, "%s", count);
    FOR_EACH (node, &roll->nodes) {
        const char *row = text_format(scratch, "node/%s", (*node)->name);
        if (!is_in(batch, *node) && progress_is_live())
            show_idle_node(row, *node);
        else if (progress_is_live())
            progress_set(row, PROGRESS_WAITING, "%s", activity);
        else if (is_in(batch, *node))
            progress_set(row, PROGRESS_WAITING, "%s (%s)", activity, count);
    }
    arena_free(scratch);
}

void roll_print_put_off(const struct drain *drain, const struct roll_node *node)
{
    if (!drain_is_talkative(drain))
        return;
    const struct finding *first = &node->blockers.items[0];
    const char *cause = text_format(drain->arena, "%s %s", first->type->code,
                                    object_ref_format(drain->arena, first->object));
    const char *fate = node->turn == TURN_PUT_OFF ? "tried again last" : "skipped";
    print_wrapped(
        stderr, YELLOW, 0, terminal_columns(stderr),
        text_format(drain->arena, "node/%s is blocked (%s), and is %s", node->name, cause, fate));
}

void roll_report_command_failure(struct drain *drain, const struct roll_node *node,
                                 const char *failure)
{
    struct arena *arena = drain->arena;
    struct findings findings = {0};
    struct finding *finding = finding_add(
        arena, &findings, &COMMAND_FAILED, resource_ref(arena, &NODES, NULL, node->name),
        "The command %s, so the roll stops and the node stays cordoned.", failure);
    finding->advice = "Repair the cause, and go on. The command then runs on this node again.";
    drain_tell(drain, &findings);
}

void roll_report_uncordoned(struct drain *drain, const struct roll_node *node)
{
    struct findings findings = {0};
    struct finding *finding = finding_add(
        drain->arena, &findings, &NODE_UNCORDONED,
        resource_ref(drain->arena, &NODES, NULL, node->name),
        "Someone uncordoned the node after its drain, so the command was not run on it.");
    finding->advice = "Find out who did, before you go on.";
    drain_tell(drain, &findings);
}

void roll_print_forgotten(const struct drain *drain, const struct roll *roll)
{
    struct arena *arena = drain->arena;
    drain_say(drain, "roll forgotten, with %zu of %s done%s", roll_count_done(roll),
              text_count(arena, roll->nodes.count, "node"), drain_line_suffix(drain->config));
    struct node_selection cordoned = {0};
    FOR_EACH (node, &roll->nodes)
        if ((*node)->has_our_cordon)
            VEC_ADD(arena, &cordoned.names, (*node)->name);
    if (cordoned.names.count)
        report_suggest(&drain->run->report, "Its cordons stay. To lift them",
                       text_format(arena, "%s --undo", node_selection_command(arena, &cordoned)));
}

static const char *describe_node(struct arena *arena, const struct roll_node *node)
{
    if (node->is_deleted)
        return text_format(arena, "%s (deleted)", node->name);
    if (node->replaces)
        return text_format(arena, "%s (in place of %s)", node->name, node->replaces);
    if (node->is_cordoned)
        return text_format(arena, "%s (still cordoned)", node->name);
    return node->name;
}

static const char *describe_roll(const struct drain *drain, const struct roll *roll,
                                 const char *spreads)
{
    struct arena *arena = drain->arena;
    const char *count = text_format(arena, "%zu of %s", roll_count_done(roll),
                                    text_count(arena, roll->nodes.count, "node"));
    if (drain->config->is_dry)
        return text_format(arena, "Would roll %s. Nothing was changed.", count);
    const char *time = duration_format(arena, clock_now() - drain->result->started_at);
    const char *rolled = text_format(arena, "Rolled %s, after %s.", count, time);
    return spreads ? text_format(arena, "%s %s", rolled, spreads) : rolled;
}

static void print_lists(const struct drain *drain, const struct roll *roll, const char *spreads)
{
    struct arena *arena = drain->arena;
    struct report *report = &drain->run->report;
    report_conclude(report, BOLD, describe_roll(drain, roll, spreads));
    for (enum outcome outcome = OUTCOME_DONE; outcome < OUTCOME_COUNT; outcome++) {
        struct strings names = {0};
        FOR_EACH (node, &roll->nodes)
            if (outcome_of(*node) == outcome)
                VEC_ADD(arena, &names, describe_node(arena, *node));
        if (!names.count)
            continue;
        const char *label =
            drain->config->is_dry ? outcomes[outcome].dry_label : outcomes[outcome].label;
        const char *list = strings_summary(arena, &names, NODES_SHOWN);
        report_conclude(report, outcomes[outcome].colour,
                        text_format(arena, "%s: %s", label, list));
    }
}

static void report_blockers(struct drain *drain, const struct roll *roll)
{
    struct findings findings = {0};
    FOR_EACH (node, &roll->nodes)
        if (outcome_of(*node) == OUTCOME_SKIPPED)
            FOR_EACH (blocker, &(*node)->blockers)
                VEC_ADD(drain->arena, &findings, *blocker);
    drain_tell(drain, &findings);
}

static size_t count_turns_left(const struct roll *roll)
{
    size_t count = 0;
    FOR_EACH (node, &roll->nodes)
        if ((*node)->step != STEP_DONE && (*node)->turn <= TURN_PUT_OFF)
            count++;
    return count;
}

static void report_time_up(struct drain *drain, size_t turns_left)
{
    struct findings findings = {0};
    finding_add(drain->arena, &findings, &ROLL_UNFINISHED, (struct object_ref){0},
                "The time of --stop-after is up, and %s yet to start.",
                turns_left == 1 ? "a node has" : "some nodes have");
    drain_tell(drain, &findings);
}

void roll_print_outcome(struct drain *drain, const struct roll *roll, const char *spreads)
{
    progress_end();
    size_t turns_left = count_turns_left(roll);
    /* Only --stop-after ends a roll early with nothing else to report. */
    bool is_time_up = turns_left && !drain_has_failed(drain) && !signal_received();
    report_blockers(drain, roll);
    if (is_time_up)
        report_time_up(drain, turns_left);
    print_lists(drain, roll, spreads);
    if (roll_count_done(roll) == roll->nodes.count)
        return;
    /* A roll that was only paused can go on without accepting the damage of a blocked node. */
    bool is_paused = is_time_up || signal_received();
    if (!is_paused && summary_print_remedy(drain))
        return;
    if (!drain->config->is_dry)
        report_suggest(&drain->run->report, "To go on", drain->config->command);
}

void roll_put_fields(const struct drain *drain, const struct roll *roll)
{
    struct report *report = &drain->run->report;
    struct arena *arena = report->arena;
    value_put_bool(arena, report->fields, "dryRun", drain->config->is_dry);
    struct value *summary = value_put(arena, report->fields, "roll", VALUE_OBJECT);
    value_put_bool(arena, summary, "resumed", roll->is_resumed);
    value_put_text(arena, summary, "startedAt", timestamp_format(arena, roll->mark.started_at));
    summary_add_pods(report, drain->result);
    struct value *nodes = value_put(arena, report->fields, "nodes", VALUE_ARRAY);
    FOR_EACH (each, &roll->nodes) {
        const struct roll_node *node = *each;
        struct value *item = value_put(arena, nodes, NULL, VALUE_OBJECT);
        value_put_text(arena, item, "name", node->name);
        value_put_text(arena, item, "state", outcomes[outcome_of(node)].name);
        value_put_text(arena, item, "replaces", node->replaces);
        if (!node->is_deleted)
            value_put_bool(arena, item, "cordoned", node->is_cordoned);
        value_put_bool(arena, item, "drained", node->step != STEP_PENDING);
    }
}
