/* Looking again before saying "drained". */
#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/report/failures.h"
#include "cmd/safedrain/report/output.h"

/* When one node runs out of time, the other nodes must still be verified. */
#define OVERTIME (SECOND / 2)
/* A look at the replacements stands for this long, so a drain that never waits looks only once. */
#define LOOK_IS_FRESH_FOR SECOND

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

static void mark_unfinished(const struct drain_result *result)
{
    FOR_EACH (node, &result->nodes)
        if (node->is_still_owed)
            node->is_clear = false;
    FOR_EACH (pass, &result->passes)
        FOR_EACH (pod, &(*pass)->pods)
            if ((*pod)->stage != STAGE_DONE || planned_workload(*pass, *pod)->stopped)
                mark_not_clear(result, (*pod)->plan->pod->node);
}

void verify_mark_clear(struct drain *drain)
{
    FOR_EACH (node, &drain->result->nodes)
        node->is_clear = true;
    mark_unfinished(drain->result);
}

static bool needs_another_look(const struct drain *drain, millis looked_at)
{
    millis now = clock_now();
    if (!drain_has_clear_node(drain->result) || now >= drain->deadline)
        return false;
    return now - looked_at > LOOK_IS_FRESH_FOR;
}

/* NEVER if the pass has no replacement. */
static millis last_look_at(const struct drain_progress *pass)
{
    FOR_EACH (pod, &pass->pods)
        if (action_is_awaited((*pod)->action))
            return planned_workload(pass, *pod)->counted_at;
    return NEVER;
}

bool verify_replacements(struct drain *drain, millis waited_since)
{
    if (needs_another_look(drain, waited_since) && !owed_wait(drain))
        return false;
    FOR_EACH (pass, &drain->result->passes)
        if (needs_another_look(drain, last_look_at(*pass)) && !confirm_replacements(drain, *pass))
            return false;
    mark_unfinished(drain->result);
    return true;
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
