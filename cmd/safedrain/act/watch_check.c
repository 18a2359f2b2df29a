/* Whether the watches can be trusted, and whether the nodes are still cordoned. */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"

/* A server that has just started refuses everyone for a moment. */
#define RETRY_REFUSAL_FOR (20 * SECOND)

/* `object` is NULL once the node is deleted. */
static bool check_still_cordoned(struct drain *drain, struct drain_node *node,
                                 const struct value *object)
{
    node->deleted = !object;
    if (!object || value_is_true(object, "spec.unschedulable"))
        return true;
    node->cordon = CORDON_NONE;
    node->is_clear = false;
    struct findings findings = {0};
    struct finding *finding = finding_add(
        drain->arena, &findings, &NODE_UNCORDONED,
        resource_ref(drain->arena, &NODES, NULL, node->name),
        "Someone uncordoned the node, so pods can return to it, and the drain stopped.");
    finding->advice = "Find out who did, before you drain it again.";
    drain_tell(drain, &findings);
    return false;
}

static enum watch_state check_cordons(struct drain *drain, const struct watches *watches)
{
    FOR_EACH (node, &drain->result->nodes) {
        if (node->cordon == CORDON_NONE)
            continue;
        if (!check_still_cordoned(drain, node, watched_node(watches, node->name)))
            return WATCH_LOST;
    }
    return WATCH_CURRENT;
}

enum watch_state watch_check(struct drain *drain, struct watches *watches)
{
    const struct watch_cache *behind = watches_find_behind(watches);
    if (!behind) {
        watches->behind_since = 0;
        return check_cordons(drain, watches);
    }
    if (!watches->behind_since)
        watches->behind_since = clock_now();
    bool has_failed = behind->failure.message[0] != '\0';
    bool is_refusal = behind->status == 401 || behind->status == 403;
    millis retry_for = is_refusal ? RETRY_REFUSAL_FOR : drain->client->retry_for;
    if (!has_failed || clock_now() - watches->behind_since < retry_for)
        return WATCH_BEHIND;
    run_fail_request(drain->run, behind->status, behind->failure.message,
                     text_format(drain->arena, "follow %s", behind->query.resource->plural));
    return WATCH_LOST;
}
