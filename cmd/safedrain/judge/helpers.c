/* The pods that other pods of their node use, such as a mounter, and that must outlast them. */
#include "cmd/safedrain/judge/judge.h"

bool follows_owner_pod(const struct pod_plan *planned)
{
    struct owner owner = planned->workload->owner;
    return owner_is(owner.ref, "Pod", "") &&
           text_equal(value_text(owner.object, "spec.nodeName"), planned->pod->node);
}

/* Replacements depend on it, and so it has a place in the order already. */
static bool is_needed_by_replacements(const struct workload_plan *workload)
{
    return workload->webhook || workload->is_operator;
}

/* Such a pod goes after all that are replaced, so none of those may wait for it in turn. */
static bool any_waits_for_replacements(const struct drain_plan *plan)
{
    FOR_EACH (planned, &plan->pods)
        if ((*planned)->action == ACTION_REMOVE && is_needed_by_replacements((*planned)->workload))
            return true;
    return false;
}

void mark_helpers(struct drain_plan *plan)
{
    if (plan->config->like_kubectl)
        return;
    bool only_unreplaced = any_waits_for_replacements(plan);
    FOR_EACH (each, &plan->pods) {
        struct pod_plan *planned = *each;
        if (!action_evicts(planned->action) || !pod_serves(planned->pod))
            continue;
        if (is_needed_by_replacements(planned->workload))
            continue;
        if (only_unreplaced && action_is_awaited(planned->action))
            continue;
        planned->is_helper =
            follows_owner_pod(planned) || pod_helps_its_node(planned->pod, planned->object);
    }
}
