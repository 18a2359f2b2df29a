#include "cmd/safedrain/judge/roll.h"

#include "cmd/safedrain/model/codes.h"
#include "common/base/encoding.h"

#include <openssl/sha.h>
#include <string.h>

static struct roll *roll_new(struct arena *arena, const struct roll_mark *mark)
{
    struct roll *roll = NEW(arena, struct roll);
    *roll = (struct roll){.arena = arena, .mark = *mark};
    return roll;
}

static void add_marked_node(struct arena *arena, struct map *rolls, const struct value *object)
{
    struct roll_mark mark = roll_mark_from(arena, object);
    if (!mark.id)
        return;
    if (!map_has(rolls, mark.id))
        map_set(arena, rolls, mark.id, roll_new(arena, &mark));
    struct roll_node *node = roll_add_node(map_get(rolls, mark.id), object);
    node->step = mark.step;
    node->baseline = mark.baseline;
    node->replaces = mark.replaces;
}

static bool accounts_for(const struct roll *roll, const char *name)
{
    FOR_EACH (node, &roll->nodes)
        if (text_equal((*node)->name, name) || text_equal((*node)->replaces, name))
            return true;
    return false;
}

/* Such a node took its mark with it, and a new node has yet to take its place. */
static void add_deleted_nodes(struct roll *roll)
{
    FOR_EACH (name, &roll->heartbeat.working) {
        if (accounts_for(roll, *name))
            continue;
        struct roll_node *node = NEW(roll->arena, struct roll_node);
        *node = (struct roll_node){.name = *name, .step = STEP_RETURNING, .is_deleted = true};
        VEC_ADD(roll->arena, &roll->nodes, node);
    }
}

struct map rolls_stored_on(struct arena *arena, const struct values *nodes)
{
    struct map rolls = {0};
    FOR_EACH (node, nodes)
        add_marked_node(arena, &rolls, *node);
    FOR_EACH (node, nodes) {
        struct heartbeat heartbeat = heartbeat_from(arena, *node);
        struct roll *roll = map_get(&rolls, heartbeat.roll);
        /* Two nodes have it while it moves. */
        if (!roll || heartbeat.at < roll->heartbeat.at)
            continue;
        roll->heartbeat = heartbeat;
        roll->keeper = value_text(*node, "metadata.name");
        roll->stored_heartbeat = object_annotation(*node, ROLL_HEARTBEAT);
    }
    FOR_EACH (entry, &rolls)
        add_deleted_nodes(entry->value);
    return rolls;
}

/* The selection that resumes the roll. */
static struct node_selection selection_of(const struct roll *roll)
{
    struct node_selection selection = {.labels = roll->mark.selector};
    if (selection.labels)
        return selection;
    FOR_EACH (node, &roll->nodes)
        VEC_ADD(roll->arena, &selection.names, text_or((*node)->replaces, (*node)->name));
    return selection;
}

static const char *digest_of(struct arena *arena, const struct strings *names)
{
    struct strings sorted = {0};
    FOR_EACH (name, names)
        VEC_ADD(arena, &sorted, *name);
    strings_sort(&sorted);
    const char *text = strings_join(arena, &sorted, " ");
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)text, strlen(text), digest);
    return base64_encode(arena, (const char *)digest, sizeof digest);
}

static struct roll_mark mark_for(struct arena *arena, const struct node_selection *selection)
{
    if (selection->names.count)
        return (struct roll_mark){.names = digest_of(arena, &selection->names)};
    return (struct roll_mark){.selector = selector_format(arena, &selection->selector)};
}

static bool selects_alike(const struct roll_mark *a, const struct roll_mark *b)
{
    return text_equal(a->selector, b->selector) && text_equal(a->names, b->names);
}

static struct object_ref node_ref(const struct roll *roll, const char *name)
{
    return resource_ref(roll->arena, &NODES, NULL, name);
}

static void report_running(const struct roll *roll, millis wall, struct findings *findings)
{
    struct arena *arena = roll->arena;
    millis age = MAX(wall - roll->heartbeat.at, 0) / SECOND * SECOND;
    struct finding *finding = finding_add(
        arena, findings, &ROLL_RUNNING, node_ref(roll, roll->keeper),
        "A roll of these nodes by %s is running: its heartbeat is %d s old. Nothing was changed.",
        user_in_words(roll->heartbeat.by), (int)(age / SECOND));
    finding->advice = text_format(arena, "If that run was killed, try again in %s.",
                                  duration_format(arena, HEARTBEAT_LIFE - age));
}

static void report_unfinished(const struct roll *roll, const char *node, struct findings *findings)
{
    struct arena *arena = roll->arena;
    struct node_selection selection = selection_of(roll);
    const char *command = node_selection_command(arena, &selection);
    struct finding *finding = finding_add(
        arena, findings, &OTHER_ROLL, node_ref(roll, node),
        "It belongs to a roll of other nodes, which %s began at %s and has not finished (%zu of "
        "%zu done). Nothing was changed.",
        user_in_words(roll->mark.by), timestamp_format(arena, roll->mark.started_at),
        roll_count_done(roll), roll->nodes.count);
    /* No command is offered: without its --exec, the roll would call unpatched nodes done. */
    finding->advice = text_format(
        arena, "Finish that roll first, by running its own command again. It selects %s.",
        text_or(selection.labels, strings_join(arena, &selection.names, ", ")));
    finding->accept = (struct acceptance){
        .damage = "it is forgotten which of its nodes are done",
        .command = text_format(arena, "%s --rolling --undo", command),
    };
}

static void check_other_roll(const struct roll *roll, const char *node, millis wall,
                             struct findings *findings)
{
    if (heartbeat_is_alive(&roll->heartbeat, wall))
        report_running(roll, wall, findings);
    else if (roll_has_progress(roll) && roll_count_done(roll) < roll->nodes.count)
        report_unfinished(roll, node, findings);
}

static void report_unreadable(const struct roll *roll, const char *node, struct findings *findings)
{
    struct finding *finding =
        finding_add(roll->arena, findings, &OTHER_ROLL, node_ref(roll, node),
                    "Its annotation " ROLL_MARK " is damaged, or from a newer safedrain, so "
                    "another roll may be running. Nothing was changed.");
    finding->group_key = finding->message;
    finding->advice = "Upgrade safedrain.";
    finding->accept = (struct acceptance){
        .damage = "it is forgotten whether this node is done",
        .command = text_format(roll->arena, "%s " ROLL_MARK "-",
                               object_ref_command(roll->arena, "annotate", finding->object)),
    };
}

/* `others` loses each roll that has been looked at. */
static void add_selected_node(struct roll *roll, struct map *others, const struct value *object,
                              millis wall, struct findings *findings)
{
    const char *name = value_text(object, "metadata.name");
    const char *id = roll_mark_from(roll->arena, object).id;
    if (id && text_equal(id, roll->mark.id))
        return;
    if (roll->is_resumed) {
        if (!roll->was_finished)
            VEC_ADD(roll->arena, &roll->latecomers, name);
        return;
    }
    if (map_has(others, id))
        check_other_roll(map_remove(others, id), name, wall, findings);
    else if (!id && object_annotation(object, ROLL_MARK))
        report_unreadable(roll, name, findings);
    roll_add_node(roll, object);
}

static int by_name(const void *a, const void *b)
{
    return text_compare((*(struct roll_node *const *)a)->name,
                        (*(struct roll_node *const *)b)->name);
}

struct roll *roll_for_selection(struct arena *arena, const struct values *nodes,
                                const struct node_selection *selection, millis wall,
                                struct findings *findings)
{
    struct map rolls = rolls_stored_on(arena, nodes);
    struct roll_mark mark = mark_for(arena, selection);
    struct roll *roll = roll_new(arena, &mark);
    FOR_EACH (entry, &rolls) {
        struct roll *stored = entry->value;
        if (selects_alike(&stored->mark, &mark) && !roll_has_progress(roll))
            roll = stored;
    }
    if (heartbeat_is_alive(&roll->heartbeat, wall))
        report_running(roll, wall, findings);
    /* A run that was killed while it marked its nodes has not fixed the set yet. */
    roll->is_resumed = roll_has_progress(roll);
    roll->was_finished = roll->is_resumed && roll_count_done(roll) == roll->nodes.count;
    if (!roll->mark.id)
        roll->mark.started_at = wall;
    FOR_EACH (node, nodes)
        if (node_selection_has(selection, *node))
            add_selected_node(roll, &rolls, *node, wall, findings);
    VEC_SORT(&roll->nodes, by_name);
    return roll;
}

struct map rolls_to_forget(struct arena *arena, const struct values *nodes,
                           const struct node_selection *selection, millis wall,
                           struct findings *findings)
{
    struct map stored = rolls_stored_on(arena, nodes);
    struct map chosen = {0};
    struct roll_mark mark = mark_for(arena, selection);
    FOR_EACH (entry, &stored)
        if (selects_alike(&((const struct roll *)entry->value)->mark, &mark))
            map_set(arena, &chosen, entry->key, entry->value);
    FOR_EACH (node, nodes) {
        const char *id = roll_mark_from(arena, *node).id;
        if (id && node_selection_has(selection, *node))
            map_set(arena, &chosen, id, map_get(&stored, id));
    }
    FOR_EACH (entry, &chosen) {
        const struct roll *roll = entry->value;
        if (heartbeat_is_alive(&roll->heartbeat, wall))
            report_running(roll, wall, findings);
    }
    return chosen;
}

enum urgency {
    URGENCY_NONE,
    URGENCY_PUT_OFF,
    URGENCY_USUAL,
    URGENCY_UNDER_WAY,
};

static enum urgency urgency_of(const struct roll_node *node)
{
    if (node->step == STEP_DONE || node->turn > TURN_PUT_OFF)
        return URGENCY_NONE;
    if (roll_node_is_under_way(node))
        return URGENCY_UNDER_WAY;
    return node->turn == TURN_PUT_OFF ? URGENCY_PUT_OFF : URGENCY_USUAL;
}

struct roll_nodes roll_next_batch(struct arena *arena, const struct roll *roll, size_t most)
{
    enum urgency highest = URGENCY_NONE;
    FOR_EACH (node, &roll->nodes)
        highest = MAX(highest, urgency_of(*node));
    struct roll_nodes batch = {0};
    if (highest == URGENCY_NONE)
        return batch;
    FOR_EACH (node, &roll->nodes) {
        if (urgency_of(*node) != highest)
            continue;
        /* Nodes that are under way went together, and none should stay out for longer. */
        bool is_welcome = !batch.count || highest == URGENCY_UNDER_WAY;
        if (is_welcome || (batch.count < most && text_equal((*node)->zone, batch.items[0]->zone)))
            VEC_ADD(arena, &batch, *node);
    }
    return batch;
}
