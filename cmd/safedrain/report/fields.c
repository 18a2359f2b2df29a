/* The plan and the outcome, as fields of the JSON document. */
#include "cmd/safedrain/report/pod_words.h"
#include "cmd/safedrain/report/summary.h"

static void put_node(struct arena *arena, struct value *list, const struct drain_node *node)
{
    struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "name", node->name);
    if (node->cordon != CORDON_UNSURE && !node->deleted)
        value_put_bool(arena, item, "cordoned", node->cordon != CORDON_NONE);
    value_put_bool(arena, item, "drained", node->drained);
}

static void put_pod(struct arena *arena, struct value *list,
                    const struct workload_progress *workload, const struct pod_progress *pod)
{
    const struct pod_plan *planned = pod->plan;
    struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "namespace", planned->pod->namespace);
    value_put_text(arena, item, "name", planned->pod->name);
    value_put_text(arena, item, "uid", planned->pod->uid);
    value_put_text(arena, item, "node", planned->pod->node);
    if (planned->workload->owner.ref)
        object_ref_put(arena, item, "workload", planned->workload->ref);
    value_put_text(arena, item, "action", action_name(planned, pod->action));
    value_put_text(arena, item, "note", pod->why);
    if (planned->budget)
        value_put_text(arena, item, "budget", planned->budget->name);
    value_put_text(arena, item, "forecastNode", forecast_node(planned, pod->action));
    value_put_text(arena, item, "state", state_of(pod));
    if (pod->replacement_name) {
        struct value *replacement = value_put(arena, item, "replacement", VALUE_OBJECT);
        value_put_text(arena, replacement, "name", pod->replacement_name);
        value_put_text(arena, replacement, "node", pod->replacement_node);
    }
    if (time_down(pod) >= 0) {
        value_put_int(arena, item, "downMillis", time_down(pod));
        value_put_int(arena, item, "outageMillis", workload->outage);
    }
}

static void put_room_move(struct arena *arena, struct value *list, const struct room_move *move)
{
    struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "namespace", move->namespace);
    value_put_text(arena, item, "name", move->name);
    value_put_text(arena, item, "uid", move->uid);
    value_put_text(arena, item, "node", move->from);
    value_put_text(arena, item, "action", room_action_name(move));
    value_put_text(arena, item, "note", ROOM_NOTE);
    value_put_text(arena, item, "forecastNode", move->to);
    value_put_text(arena, item, "state", "present");
}

void summary_add_pods(struct report *report, const struct drain_result *result)
{
    struct arena *arena = report->arena;
    struct value *pods = value_get(report->fields, "pods");
    if (!pods)
        pods = value_put(arena, report->fields, "pods", VALUE_ARRAY);
    const struct room *room = result->passes.count ? result->passes.items[0]->plan->room : NULL;
    if (room && !room->is_begun)
        FOR_EACH (move, &room->moves)
            put_room_move(arena, pods, move);
    /* A pod that stays is in each plan. */
    struct map listed = {0};
    FOR_EACH (pass, &result->passes)
        FOR_EACH (pod, &(*pass)->pods)
            if (map_add_key(result->arena, &listed, (*pod)->plan->pod->uid))
                put_pod(arena, pods, planned_workload(*pass, *pod), *pod);
}

void summary_put_fields(struct report *report, const struct drain_config *config,
                        const struct drain_result *result)
{
    struct arena *arena = report->arena;
    value_put_bool(arena, report->fields, "dryRun", config->is_dry);
    struct value *nodes = value_put(arena, report->fields, "nodes", VALUE_ARRAY);
    FOR_EACH (node, &result->nodes)
        put_node(arena, nodes, node);
    summary_add_pods(report, result);
}
