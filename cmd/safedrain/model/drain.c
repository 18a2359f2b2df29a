#include "cmd/safedrain/model/drain.h"

struct drain_result *drain_result_new(millis now)
{
    struct arena *arena = arena_new();
    struct drain_result *result = NEW(arena, struct drain_result);
    *result = (struct drain_result){.arena = arena, .started_at = now};
    return result;
}

void drain_result_free(struct drain_result *result)
{
    arena_free(result->arena);
}

void drain_add_node(struct drain_result *result, const struct value *object)
{
    struct drain_node node = {.name = text_or(value_text(object, "metadata.name"), "?")};
    drain_node_update(&node, object);
    VEC_ADD(result->arena, &result->nodes, node);
}

void drain_node_update(struct drain_node *node, const struct value *object)
{
    node->object = object;
    node->cordon = cordon_state_of(object);
    node->has_owed_record = object_annotation(object, OWED_RECORD) != NULL;
}

struct drain_node *drain_find_node(const struct drain_result *result, const char *name)
{
    FOR_EACH (node, &result->nodes)
        if (text_equal(node->name, name))
            return node;
    return NULL;
}

struct baseline drain_baseline(struct arena *arena, const struct drain_result *result,
                               const struct drain_node *node, millis wall)
{
    struct baseline baseline = {
        .at = wall,
        .boot_id = text_or(value_text_copy(arena, node->object, "status.nodeInfo.bootID"), ""),
    };
    /* On a node that is down, no pod is Ready, and yet each should be once the node is back. */
    if (!result->passes.count || node_is_down(node->object))
        return baseline;
    FOR_EACH (planned, &result->passes.items[0]->plan->pods) {
        const struct pod *pod = (*planned)->pod;
        if (!pod->ready && pod_is_active(pod) && text_equal(pod->node, node->name))
            strings_add_once(arena, &baseline.unready, baseline_key(arena, pod));
    }
    return baseline;
}

bool drain_has_clear_node(const struct drain_result *result)
{
    FOR_EACH (node, &result->nodes)
        if (node->is_clear)
            return true;
    return false;
}
