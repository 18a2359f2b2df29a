/* Looking again before saying "drained". */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/report/failures.h"
#include "cmd/safedrain/report/output.h"

/* When one node runs out of time, the other nodes must still be verified. */
#define OVERTIME (SECOND / 2)

static void mark_not_clear(const struct drain_result *result, const char *name)
{
    struct drain_node *node = drain_find_node(result, name);
    if (node)
        node->is_clear = false;
}

struct cluster_state *verify_list_again(struct drain *drain)
{
    if (!drain_has_clear_node(drain->result))
        return NULL;
    drain->client->deadline = MAX(drain->deadline, clock_now() + OVERTIME);
    return gather_node_pods(drain);
}

void verify_mark_clear(struct drain *drain)
{
    struct drain_result *result = drain->result;
    FOR_EACH (node, &result->nodes)
        node->is_clear = !node->is_still_owed;
    FOR_EACH (pass, &result->passes)
        FOR_EACH (pod, &(*pass)->pods)
            if ((*pod)->stage != STAGE_DONE || planned_workload(*pass, *pod)->stopped)
                mark_not_clear(result, (*pod)->plan->pod->node);
}

static bool is_planned(const struct drain_result *result, const struct pod *pod)
{
    FOR_EACH (pass, &result->passes)
        if (map_has(&(*pass)->by_uid, pod->uid))
            return true;
    return false;
}

/* It is a new pod of a workload that the drain has moved. */
static bool came_back(const struct drain_result *result, const struct pod *pod)
{
    if (pod->deleted_at)
        return false;
    FOR_EACH (pass, &result->passes) {
        const struct workload_progress *workload = member_workload(*pass, pod);
        if (workload && replica_is_new(workload, pod))
            return true;
    }
    return false;
}

bool verify_has_unplanned_pods(struct drain *drain, const struct cluster_state *state,
                               bool is_last_pass)
{
    const struct drain_result *result = drain->result;
    struct findings findings = {0};
    bool found = false;
    FOR_EACH (node_pod, &state->node_pods) {
        const struct pod *pod = node_pod->pod;
        if (is_planned(result, pod) ||
            !selector_matches(&drain->config->pod_selector, &pod->labels))
            continue;
        found = true;
        mark_not_clear(result, pod->node);
        if (is_last_pass || came_back(result, pod))
            report_returned(drain->arena, &findings, pod);
    }
    drain_tell(drain, &findings);
    return found;
}

void verify_finish(struct drain *drain)
{
    FOR_EACH (node, &drain->result->nodes) {
        node->drained = node->is_clear;
        if (!node->drained)
            continue;
        if (!drain->config->like_kubectl)
            owed_record_remove(drain, node);
        drain_say(drain, "node/%s drained", node->name);
    }
}
