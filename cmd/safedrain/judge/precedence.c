#include "cmd/safedrain/judge/precedence.h"

#include "cmd/safedrain/judge/replicas.h"

static bool is_under_way(const struct pod_progress *pod)
{
    if (pod->stage == STAGE_WAITING || pod->stage == STAGE_BLOCKED)
        return false;
    if (pod->stage == STAGE_EVICTING && pod->denied)
        return false;
    return pod->stage < STAGE_DONE;
}

/* A pod of the workload is yet to be created, or to come up. */
static bool is_in_transit(const struct workload_progress *workload)
{
    FOR_EACH (pod, &workload->pods)
        if (is_under_way(*pod) && pod_lacks_replacement(*pod))
            return true;
    return false;
}

/* A pod of the workload waits for its turn, and neither a budget nor a sibling holds it up. */
static bool is_queued(const struct workload_progress *workload)
{
    bool waits = false;
    FOR_EACH (each, &workload->pods) {
        const struct pod_progress *pod = *each;
        if (pod->stage == STAGE_BLOCKED || pod->held_since || pod->denied)
            return false;
        if (pod->stage == STAGE_WAITING && action_is_awaited(pod->action) && !pod->plan->is_helper)
            waits = true;
    }
    return waits;
}

static bool awaits_operator(const struct drain_progress *progress,
                            const struct workload_plan *workload)
{
    FOR_EACH (planned, &workload->operators) {
        const struct workload_progress *other = map_get(&progress->by_workload, (*planned)->key);
        if (is_in_transit(other) || is_queued(other))
            return true;
    }
    return false;
}

/* Others may wait for it, since it waits for none of them. */
static bool is_next_in_line(const struct drain_progress *progress,
                            const struct workload_progress *workload)
{
    return is_queued(workload) && !awaits_operator(progress, workload->plan);
}

/* Helpers go last of all, so nothing waits for them. */
static bool has_awaited_pods_left(const struct workload_progress *workload)
{
    FOR_EACH (pod, &workload->pods)
        if ((*pod)->stage < STAGE_DONE && action_is_awaited((*pod)->action) &&
            !(*pod)->plan->is_helper)
            return true;
    return false;
}

/* The drain has taken the workload down, and it has not come back. */
static bool is_lost(const struct workload_progress *workload, millis now)
{
    return workload->stopped && replicas_count(workload, NULL, now).available == 0;
}

/* A webhook's pods move first and alone. A webhook's pod that gets no replacement goes last. */
static enum wait_reason check_webhook_order(const struct drain_progress *progress,
                                            const struct pod_progress *pod,
                                            const struct workload_progress *other, millis now)
{
    bool serves_webhook = pod->plan->workload->webhook != NULL;
    if (!serves_webhook && !other->plan->webhook)
        return WAIT_NONE;
    if (!action_is_awaited(pod->action)) {
        bool is_still_needed = serves_webhook && has_awaited_pods_left(other);
        return is_still_needed ? WAIT_FOR_TURN : WAIT_NONE;
    }
    if (is_in_transit(other))
        return WAIT_FOR_TURN;
    if (!serves_webhook && is_next_in_line(progress, other))
        return WAIT_FOR_TURN;
    return other->plan->webhook_is_required && is_lost(other, now) ? WAIT_FOR_WEBHOOK : WAIT_NONE;
}

static bool is_operated_by(const struct workload_plan *workload, const struct workload_plan *other)
{
    FOR_EACH (each, &workload->operators)
        if (*each == other)
            return true;
    return false;
}

/* An operator moves before the pods that it recreates, or after them if it gets no replacement. */
static enum wait_reason check_operator_order(const struct pod_progress *pod,
                                             const struct workload_progress *other, millis now)
{
    const struct workload_plan *own = pod->plan->workload;
    bool is_awaited = action_is_awaited(pod->action);
    if (is_operated_by(other->plan, own)) {
        bool is_needed = is_awaited ? is_in_transit(other) : has_awaited_pods_left(other);
        return is_needed ? WAIT_FOR_TURN : WAIT_NONE;
    }
    if (!is_awaited || !is_operated_by(own, other->plan))
        return WAIT_NONE;
    if (is_in_transit(other) || is_queued(other))
        return WAIT_FOR_TURN;
    return is_lost(other, now) ? WAIT_FOR_OPERATOR : WAIT_NONE;
}

/* A helper, such as a volume's mounter, goes once the other pods of its node have left. */
static enum wait_reason check_helper(const struct drain_progress *progress,
                                     const struct pod_progress *helper)
{
    enum wait_reason reason = WAIT_NONE;
    FOR_EACH (each, &progress->pods) {
        const struct pod_progress *pod = *each;
        if (pod->plan->is_helper || !text_equal(pod->plan->pod->node, helper->plan->pod->node))
            continue;
        if (pod->stage < STAGE_REPLACING)
            return WAIT_FOR_TURN;
        if (pod->stage == STAGE_FAILED && pod->live && action_is_followed(pod->action))
            reason = WAIT_FOR_USERS;
    }
    return reason;
}

/* Where room is tight, the hardest to place go first. A webhook's pods wait for none of them. */
static bool must_give_way(const struct drain_progress *progress, const struct workload_plan *own,
                          const struct workload_progress *other)
{
    if (own->webhook || !other->plan->is_crowded || other->plan->rank >= own->rank)
        return false;
    return is_in_transit(other) || is_next_in_line(progress, other);
}

static bool is_moving(const struct workload_progress *workload)
{
    FOR_EACH (pod, &workload->pods)
        if (is_under_way(*pod) && action_evicts((*pod)->action))
            return true;
    return false;
}

/* For --max-moves. */
static bool is_one_too_many(const struct drain_progress *progress, const struct pod_progress *pod)
{
    size_t most = progress->plan->config->max_moves;
    if (!most)
        return false;
    size_t others = 0;
    FOR_EACH (workload, &progress->workloads) {
        if (!is_moving(*workload))
            continue;
        if ((*workload)->plan == pod->plan->workload)
            return false;
        others++;
    }
    return others >= most;
}

enum wait_reason pacing_among_workloads(const struct drain_progress *progress,
                                        const struct pod_progress *pod, millis now)
{
    const struct workload_plan *own = pod->plan->workload;
    enum wait_reason reason = pod->plan->is_helper ? check_helper(progress, pod) : WAIT_NONE;
    if (reason != WAIT_NONE)
        return reason;
    FOR_EACH (other, &progress->workloads)
        if (must_give_way(progress, own, *other))
            return WAIT_FOR_TURN;
    FOR_EACH (other, &progress->workloads) {
        if ((*other)->plan == own)
            continue;
        reason = check_webhook_order(progress, pod, *other, now);
        if (reason == WAIT_NONE)
            reason = check_operator_order(pod, *other, now);
        if (reason != WAIT_NONE)
            return reason;
    }
    return is_one_too_many(progress, pod) ? WAIT_FOR_TURN : WAIT_NONE;
}
