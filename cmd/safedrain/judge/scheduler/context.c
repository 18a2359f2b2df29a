#include "cmd/safedrain/judge/scheduler/context.h"

bool pod_stays(const struct scheduling_context *context, const struct pod_info *other)
{
    if (other == context->kept)
        return true;
    return !other->terminating && !other->leaves_with;
}

bool pod_takes_room(const struct scheduling_context *context, const struct pod_info *other)
{
    const struct pod_constraints *constraints = context->constraints;
    if (other->terminating && !other->leaves_with)
        return !context->best_case;
    if (!pod_stays(context, other))
        return false;
    bool is_preempted = context->preempts && constraints->may_preempt &&
                        other->priority < constraints->pod.priority;
    return !is_preempted;
}
