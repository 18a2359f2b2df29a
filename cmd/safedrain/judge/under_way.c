/* The drains and rolls that --check finds unfinished. */
#include "cmd/safedrain/judge/check.h"
#include "cmd/safedrain/judge/roll.h"
#include "cmd/safedrain/model/codes.h"

enum {
    NODES_SHOWN = 3
};

static void note_cordon(struct check *check, const struct survey *survey, struct checked_node *node)
{
    struct arena *arena = check->arena;
    const struct survey_node *surveyed = map_get(&survey->by_name, node->name);
    if (surveyed->cordon != CORDON_OURS)
        return;
    struct cordon_mark mark = cordon_mark_from(arena, survey_node_object(arena, surveyed));
    node->activity = mark.roll ? "cordoned by a roll" : "cordoned by a drain";
    struct finding *finding = finding_add(arena, &check->total.findings, &DRAIN_UNDER_WAY,
                                          resource_ref(arena, &NODES, NULL, node->name),
                                          "It was cordoned for a drain %s.",
                                          cordon_mark_describe(arena, &mark, survey->state->wall));
    finding->node = node->name;
    if (mark.room_for.count) {
        node->activity = "cordoned to make room";
        finding->advice =
            "If that drain has stopped, its next run or its --undo lifts this cordon.";
    }
    if (!mark.roll && !mark.room_for.count)
        finding->advice = "Once the work on it is done, --undo brings it back.";
}

static void note_roll(struct check *check, const struct roll *roll, millis wall)
{
    struct arena *arena = check->arena;
    const char *nodes = text_format(arena, "-l %s", text_or(roll->mark.selector, ""));
    if (!roll->mark.selector) {
        struct strings names = roll_node_names(arena, &roll->nodes);
        nodes = strings_summary(arena, &names, NODES_SHOWN);
    }
    bool is_running = heartbeat_is_alive(&roll->heartbeat, wall);
    struct finding *finding =
        finding_add(arena, &check->total.findings, &ROLL_UNDER_WAY, (struct object_ref){0},
                    "The roll of %s, by %s, %s with %zu of %s done.", nodes,
                    user_in_words(roll->mark.by), is_running ? "is running," : "has stopped,",
                    roll_count_done(roll), text_count(arena, roll->nodes.count, "node"));
    if (!is_running)
        finding->advice = "Run its command again to go on, or with --undo to forget the roll.";
}

/* Returns whether the check has any of the roll's nodes. */
static bool mark_nodes(const struct map *checked, const struct roll *roll)
{
    bool has_any = false;
    FOR_EACH (rolled, &roll->nodes) {
        struct checked_node *node = map_get(checked, (*rolled)->name);
        if (!node)
            continue;
        has_any = true;
        if (!node->activity)
            node->activity = (*rolled)->step == STEP_DONE ? "done by a roll" : "awaits a roll";
    }
    return has_any;
}

void check_note_under_way(struct check *check, const struct survey *survey)
{
    struct map checked = {0};
    FOR_EACH (node, &check->nodes) {
        note_cordon(check, survey, node);
        map_set(check->arena, &checked, node->name, node);
    }
    struct map rolls = rolls_stored_on(check->arena, &survey->rolled);
    FOR_EACH (entry, &rolls)
        if (mark_nodes(&checked, entry->value))
            note_roll(check, entry->value, survey->state->wall);
}
