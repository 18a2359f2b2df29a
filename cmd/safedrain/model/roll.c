#include "cmd/safedrain/model/roll.h"

void roll_node_update(const struct roll *roll, struct roll_node *node, const struct value *object)
{
    struct arena *arena = roll->arena;
    const char *zone = text_or(object_label(object, "topology.kubernetes.io/zone"),
                               object_label(object, "failure-domain.beta.kubernetes.io/zone"));
    struct cordon_mark mark = cordon_mark_from(arena, object);
    node->name = text_or(value_text_copy(arena, object, "metadata.name"), "?");
    node->uid = value_text_copy(arena, object, "metadata.uid");
    node->zone = text_copy(arena, zone);
    /* The node's own drain takes over a cordon that --make-room has left behind. */
    node->is_cordoned = value_is_true(object, "spec.unschedulable") && !mark.room_for.count;
    node->has_our_cordon = mark.roll && text_equal(mark.roll, roll->mark.id);
    node->is_deleted = false;
}

struct roll_node *roll_add_node(struct roll *roll, const struct value *object)
{
    struct roll_node *node = NEW(roll->arena, struct roll_node);
    node->stored_mark = text_copy(roll->arena, object_annotation(object, ROLL_MARK));
    roll_node_update(roll, node, object);
    VEC_ADD(roll->arena, &roll->nodes, node);
    return node;
}

struct roll_mark roll_mark_of(const struct roll *roll, const struct roll_node *node)
{
    struct roll_mark mark = roll->mark;
    mark.step = node->step;
    mark.replaces = node->replaces;
    mark.baseline = roll_node_is_under_way(node) ? node->baseline : (struct baseline){0};
    return mark;
}

void roll_put_off(const struct roll *roll, struct roll_node *node, const struct findings *blockers)
{
    node->turn = node->turn == TURN_TO_COME ? TURN_PUT_OFF : TURN_SKIPPED;
    node->blockers = (struct findings){0};
    FOR_EACH (blocker, blockers)
        finding_copy(roll->arena, &node->blockers, blocker);
}

bool roll_node_is_under_way(const struct roll_node *node)
{
    if (node->step == STEP_PENDING)
        return node->has_our_cordon;
    return node->step != STEP_DONE;
}

bool roll_has_progress(const struct roll *roll)
{
    FOR_EACH (node, &roll->nodes)
        if ((*node)->step != STEP_PENDING || (*node)->has_our_cordon)
            return true;
    return false;
}

size_t roll_count_done(const struct roll *roll)
{
    size_t done = 0;
    FOR_EACH (node, &roll->nodes)
        if ((*node)->step == STEP_DONE)
            done++;
    return done;
}

struct strings roll_node_names(struct arena *arena, const struct roll_nodes *nodes)
{
    struct strings names = {0};
    FOR_EACH (node, nodes)
        VEC_ADD(arena, &names, (*node)->name);
    return names;
}
