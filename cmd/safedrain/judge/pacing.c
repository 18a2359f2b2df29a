/* Whether a pod may go now, or must wait for its siblings or for other workloads. */
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/precedence.h"
#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/model/codes.h"

/* Time for a Ready replacement to reach the Service's endpoints and the proxies. */
#define ENDPOINT_LAG SECOND
/* Time for an eviction to show in another drain's watch. */
#define SLOT (3 * SECOND / 10)

enum {
    SLOTS = 8
};

/* An ordered StatefulSet recreates a pod only while all those below it are up. */
static bool is_out_of_order(const struct workload_progress *workload,
                            const struct pod_progress *pod, millis now)
{
    const struct workload_plan *plan = workload->plan;
    if (!plan->ordered || !action_is_awaited(pod->action))
        return false;
    int64_t own = name_ordinal(pod->plan->pod->name);
    int64_t up = 0;
    FOR_EACH (member, &workload->members)
        if (name_ordinal(member->pod->name) < own &&
            pod_is_available(member->pod, plan->min_ready, now))
            up++;
    return up < workload_members_below(plan, own);
}

/* One of several pods always stays up, since a budget may be lax only because it is shared. */
static int64_t most_down(const struct workload_progress *workload, const struct budget *budget)
{
    if (workload->plan->ordered)
        return 1;
    int64_t allowed = budget ? budget->expected - budget->needed : workload->max_down;
    return MAX(MIN(allowed, workload->desired - 1), 1);
}

/*
 * Drains of other nodes see a StatefulSet become whole at the same instant, and without a budget
 * each would take a member. So each drain waits for a slot, by the ordinal that it would take next.
 */
static bool is_before_slot(const struct workload_progress *workload, millis now)
{
    if (!workload->plan->stateful || !workload->whole_since)
        return false;
    FOR_EACH (each, &workload->pods) {
        const struct pod_progress *next = *each;
        if (next->budget || next->stage != STAGE_WAITING || !action_evicts(next->action))
            continue;
        int64_t highest = workload->plan->first_ordinal + workload->desired - 1;
        int64_t slot = (highest - name_ordinal(next->plan->pod->name)) % SLOTS;
        return now < workload->whole_since + slot * SLOT;
    }
    return false;
}

static bool has_had_its_turn(const struct pod_progress *pod)
{
    return pod->stage == STAGE_WITHDRAWING || pod->is_withdrawn;
}

static enum wait_reason check_siblings(const struct drain_progress *progress,
                                       const struct pod_progress *pod, millis now)
{
    const struct workload_progress *workload = planned_workload(progress, pod);
    const struct budget *budget = pod->budget;
    struct replica_counts counts = replicas_count(workload, pod, now);
    int64_t limit = most_down(workload, budget);
    bool is_last = action_is_awaited(pod->action) && workload->desired > 1 && counts.available <= 1;
    bool is_short = counts.down >= limit || is_last;

    if (counts.down_by_drain >= limit)
        return WAIT_FOR_TURN;
    /* A pod that falters while a sibling moves may only be reacting to that, as in an election. */
    if (!pod_is_healthy(pod))
        return counts.down_by_drain ? WAIT_FOR_TURN : WAIT_NONE;
    if (is_short && counts.down_by_drain)
        return WAIT_FOR_TURN;
    if (is_out_of_order(workload, pod, now))
        return WAIT_FOR_ORDER;
    if (!has_had_its_turn(pod) && is_before_slot(workload, now))
        return WAIT_FOR_TURN;
    if (!is_short)
        return WAIT_NONE;
    /* The server enforces a budget when we try, but it knows nothing of minReadySeconds. */
    if (budget_guards(budget, is_last, workload->desired))
        return counts.warming ? WAIT_FOR_SIBLINGS : WAIT_NONE;
    return plan_allows(progress->plan, &WORKLOAD_DEGRADED, pod->plan) ? WAIT_NONE
                                                                      : WAIT_FOR_SIBLINGS;
}

enum wait_reason pacing_before_eviction(const struct drain_progress *progress,
                                        const struct pod_progress *pod, millis now)
{
    if (pod->action == ACTION_SURGE && pod->surge_is_open) {
        bool replacement_serves = pod->replaced_at && now >= pod->replaced_at + ENDPOINT_LAG;
        return replacement_serves ? WAIT_NONE : WAIT_FOR_TURN;
    }
    bool was_down_already = !pod->plan->pod->ready && !pod_is_healthy(pod);
    if (progress->plan->config->like_kubectl || pod->live->deleted_at || was_down_already)
        return WAIT_NONE;
    enum wait_reason reason =
        has_had_its_turn(pod) ? WAIT_NONE : pacing_among_workloads(progress, pod, now);
    if (reason != WAIT_NONE)
        return reason;
    const struct workload_plan *workload = pod->plan->workload;
    if (!workload->owner.ref || workload->behavior == OWNER_RUNS_JOB)
        return WAIT_NONE;
    return check_siblings(progress, pod, now);
}

enum wait_reason pacing_before_surge(const struct drain_progress *progress,
                                     const struct pod_progress *pod, millis now)
{
    const struct workload_progress *workload = planned_workload(progress, pod);
    if (replicas_count(workload, pod, now).surging >= MAX(workload->plan->max_surge, 1))
        return WAIT_FOR_TURN;
    return pacing_among_workloads(progress, pod, now);
}
