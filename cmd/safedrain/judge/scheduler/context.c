#include "cmd/safedrain/judge/scheduler/context.h"

#include "cmd/safedrain/model/pod_index.h"

struct pod_infos pods_maybe_selected(struct arena *arena, const struct cluster_nodes *cluster,
                                     const struct selector *selector,
                                     const struct strings *namespaces)
{
    struct pod_infos found = {0};
    pod_index_find_selected(arena, cluster->pods, selector, namespaces, &found);
    if (cluster->placed)
        pod_index_find_selected(arena, cluster->placed, selector, namespaces, &found);
    return found;
}

struct pod_infos pods_maybe_repelling(struct arena *arena, const struct scheduling_context *context)
{
    const struct cluster_nodes *cluster = context->cluster;
    struct pod_infos found = {0};
    pod_index_find_repelling(arena, cluster->pods, &context->constraints->pod, &found);
    if (cluster->placed)
        pod_index_find_repelling(arena, cluster->placed, &context->constraints->pod, &found);
    return found;
}

int64_t lowest_priority_kept(const struct scheduling_context *context)
{
    const struct pod_constraints *constraints = context->constraints;
    return context->preempts && constraints->may_preempt ? constraints->pod.priority : INT64_MIN;
}

bool pod_stays(const struct scheduling_context *context, const struct pod_info *other)
{
    if (other == context->kept)
        return true;
    return !other->terminating && !other->leaves_with;
}

bool pod_takes_room(const struct scheduling_context *context, const struct pod_info *other)
{
    if (other->terminating && !other->leaves_with)
        return !context->best_case;
    return pod_stays(context, other) && other->priority >= lowest_priority_kept(context);
}
