/* All that a pod must pass before it is surged or evicted: pacing, a review, and its withdrawal. */
#include "cmd/safedrain/act/requests.h"
#include "cmd/safedrain/act/withdrawal.h"
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/report/failures.h"

/* For a budget's controller to count a replacement. */
#define BUDGET_LAG (SECOND / 2)
/* A refusal that clears sooner was only a status that lagged, and is no news. */
#define REFUSAL_IS_NEWS_AFTER (2 * SECOND)

/* If one surge ends without its eviction, so would the workload's next. */
static void give_up(struct drain_loop *loop, struct pod_task *task)
{
    if (task->pod->surge_is_open) {
        task->must_revert_surge = true;
        task_stop_workload(loop, task);
    }
    task_fail(loop, task);
}

/* What the pod waits for has failed already. */
static bool is_hopeless(enum wait_reason reason)
{
    return reason == WAIT_FOR_WEBHOOK || reason == WAIT_FOR_OPERATOR || reason == WAIT_FOR_USERS;
}

/* A pod that waits for more than its turn does so only for --replacement-timeout. */
static void hold(struct drain_loop *loop, struct pod_task *task, enum wait_reason reason)
{
    struct pod_progress *pod = task->pod;
    millis now = loop->turn.now;
    millis limit = loop->drain->config->replacement_timeout;
    pod->wait_reason = reason;
    if (!pod->held_since)
        pod->held_since = now;
    millis held_for = now - pod->held_since;
    if (is_hopeless(reason) || held_for >= limit) {
        give_up(loop, task);
        return;
    }
    task->wants_review = now >= task->next_review_at;
    if (pod->refusal && held_for >= REFUSAL_IS_NEWS_AFTER && !task->told_refusal) {
        task->told_refusal = true;
        report_refusal_holds(&loop->turn, pod, limit);
    }
}

/* Whether the pod goes in this turn. `reason` is what pacing says. */
static bool is_cleared(struct drain_loop *loop, struct pod_task *task, enum wait_reason reason)
{
    struct pod_progress *pod = task->pod;
    if (pod->refusal)
        reason = WAIT_FOR_REVIEW;
    if (reason != WAIT_NONE && reason != WAIT_FOR_TURN) {
        hold(loop, task, reason);
        return false;
    }
    if (reason == WAIT_NONE && !task->is_reviewed) {
        pod->is_due = true;
        task->wants_review = true;
        return false;
    }
    pod->wait_reason = reason;
    pod->held_since = 0;
    return reason == WAIT_NONE;
}

static bool budgets_admit(const struct watch_cache *budgets, const struct pod *pod)
{
    FOR_EACH (entry, &budgets->objects)
        if (budget_covers(entry->value, pod) && !budget_admits(entry->value, pod))
            return false;
    return true;
}

/* Cuts the pause short, once for each change to the budgets. */
static void retry_if_budget_opened(struct drain_loop *loop, struct pod_task *task)
{
    const struct watch_cache *budgets =
        watched_budgets(&loop->watches, task->pod->plan->pod->namespace);
    if (!budgets->loaded || budgets->changes == task->budget_changes)
        return;
    if (!budgets_admit(budgets, task->pod->live))
        return;
    task->budget_changes = budgets->changes;
    task->retry_at = 0;
}

/* A closed budget is no news until it has had time to count our own replacements. */
static bool budget_stays_closed(const struct workload_progress *workload,
                                const struct pod_progress *pod, millis now)
{
    if (now - MAX(pod->since, workload->whole_since) < BUDGET_LAG)
        return false;
    return replicas_count(workload, pod, now).down_by_drain == 0;
}

static void report_delays(struct drain_loop *loop, struct pod_task *task)
{
    const struct pod_progress *pod = task->pod;
    if (pod->denied && !task->told_denied) {
        task->told_denied = true;
        report_denied(&loop->turn, pod);
    }
    if (pod->stage != STAGE_BLOCKED)
        return;
    if (budget_stays_closed(planned_workload(loop->progress, pod), pod, loop->turn.now))
        report_blocked(&loop->turn, pod);
}

/*
 * A real eviction would go through if the budget opened just then, on a review from before that.
 * But an operator's webhook may be waiting for a real eviction.
 */
static bool must_probe_budget(const struct drain_loop *loop, const struct pod_task *task)
{
    const struct pod_progress *pod = task->pod;
    if (task->probe_has_passed || loop->drain->config->like_kubectl)
        return false;
    bool seems_closed = pod->budget && !budget_admits(pod->budget, pod->live);
    if (!seems_closed && !pod->blocking_budget)
        return false;
    return !webhook_may_see_evictions(loop->turn.scratch, loop->progress->plan,
                                      pod->live->namespace);
}

static void try_eviction(struct drain_loop *loop, struct pod_task *task)
{
    struct pod_progress *pod = task->pod;
    millis now = loop->turn.now;
    report_delays(loop, task);
    if (now < task->retry_at && pod->stage == STAGE_BLOCKED)
        retry_if_budget_opened(loop, task);
    if (now < task->retry_at)
        return;
    if (pod->live->deleted_at) {
        send_eviction(loop, task);
        return;
    }
    if (pod->action == ACTION_SURGE && pod->surge_is_open && !pod->replaced_at) {
        pod_enter_stage(pod, STAGE_SURGING, now);
        return;
    }
    enum wait_reason reason = pacing_before_eviction(loop->progress, pod, now);
    if (reason == WAIT_NONE && withdrawal_delays(loop, task))
        reason = WAIT_FOR_TURN;
    if (!is_cleared(loop, task, reason))
        return;
    if (withdrawal_start(loop, task))
        return;
    if (must_probe_budget(loop, task))
        send_budget_probe(loop, task);
    else
        send_eviction(loop, task);
}

static void try_surge(struct drain_loop *loop, struct pod_task *task)
{
    if (loop->turn.now < task->retry_at)
        return;
    if (is_cleared(loop, task, pacing_before_surge(loop->progress, task->pod, loop->turn.now)))
        start_surge(loop, task);
}

void clearance_advance(struct drain_loop *loop, struct pod_task *task)
{
    const struct pod_progress *pod = task->pod;
    if (pod->refused) {
        give_up(loop, task);
    } else if (pod->stage == STAGE_STARTING_SURGE) {
        if (loop->turn.now >= task->retry_at)
            start_surge(loop, task);
    } else if (pod->action == ACTION_SURGE && !pod->surge_is_open && !pod->live->deleted_at) {
        try_surge(loop, task);
    } else if (pod->action != ACTION_WAIT) {
        try_eviction(loop, task);
    }
}

/* It goes back to waiting, and is made Ready again, as soon as anything speaks against it. */
void clearance_advance_withdrawal(struct drain_loop *loop, struct pod_task *task)
{
    struct pod_progress *pod = task->pod;
    millis now = loop->turn.now;
    bool may_go = action_evicts(pod->action) && !pod->refusal &&
                  pacing_before_eviction(loop->progress, pod, now) == WAIT_NONE;
    switch (may_go ? withdrawal_advance(loop, task) : WITHDRAWAL_CALLED_OFF) {
    case WITHDRAWAL_UNDER_WAY:
        break;
    case WITHDRAWAL_CALLED_OFF:
        pod_enter_stage(pod, STAGE_WAITING, now);
        break;
    case WITHDRAWAL_COMPLETE:
        if (is_cleared(loop, task, WAIT_NONE))
            send_eviction(loop, task);
        break;
    }
}
