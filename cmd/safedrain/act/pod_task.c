/* Taking one pod through the stages of model/progress.h. */
#include "cmd/safedrain/act/requests.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/failures.h"
#include "cmd/safedrain/report/output.h"

/* Finalizers and kubelets take a moment even when all is well. */
#define OVERDUE_MARGIN (3 * SECOND)
/* For a pod that may come back to the node, before the node counts as empty. */
#define RETURN_WINDOW (2 * SECOND)
/* A webhook can turn an eviction into a dry run, which is accepted and does nothing. */
#define NO_EFFECT_AFTER (15 * SECOND)

enum {
    MOST_REPLACEMENTS_LOST = 3
};

static void enter(struct pod_task *task, enum stage stage)
{
    pod_enter_stage(task->pod, stage, clock_now());
}

static struct workload_progress *workload_of(const struct drain_loop *loop,
                                             const struct pod_task *task)
{
    return planned_workload(loop->progress, task->pod);
}

/* The pod has left, and there is no replacement to wait for. */
static bool is_as_good_as_done(const struct pod_progress *pod)
{
    return pod->stage == STAGE_REPLACING && !pod_lacks_replacement(pod);
}

/* For a pod of a stopped workload. A surge that has led nowhere is handed back. */
static void wind_down(struct pod_task *task)
{
    const struct pod_progress *pod = task->pod;
    if (pod->stage >= STAGE_DONE || is_as_good_as_done(pod))
        return;
    if (pod->stage == STAGE_LEAVING || task->call)
        return;
    task->must_revert_surge = pod->surge_is_open && pod->stage < STAGE_REPLACING;
    task_abandon(task);
}

static void skip(struct drain_loop *loop, struct pod_task *task)
{
    const struct drain_plan *plan = loop->progress->plan;
    struct pod_progress *pod = task->pod;
    bool is_stateful = pod->plan->workload->stateful;
    bool blocks_replacement = is_stateful && !plan->config->like_kubectl;

    cancel_requests(task);
    drain_say(loop->drain, "pod \"%s\" has DeletionTimestamp older than %lld seconds, skipping",
              pod->plan->pod->name, (long long)plan->config->skip_wait_seconds);
    if (blocks_replacement)
        report_name_held(&loop->turn, pod, map_get(&plan->nodes, pod->plan->pod->node));
    else
        report_skipped(&loop->turn, pod);

    pod->why = "long overdue";
    if (action_is_awaited(pod->action) && !is_stateful) {
        pod->skipped = true;
        enter(task, STAGE_REPLACING);
        return;
    }
    pod->action = ACTION_SKIP;
    bool fails = blocks_replacement && !plan_allows(plan, &SUCCESSOR_BLOCKED, pod->plan);
    enter(task, fails ? STAGE_FAILED : STAGE_DONE);
}

void pod_task_start(struct drain_loop *loop, struct pod_task *task)
{
    task->pod->since = clock_now();
    if (task->pod->action == ACTION_SKIP)
        skip(loop, task);
    else if (task->pod->action == ACTION_STAY)
        enter(task, STAGE_DONE);
}

static void note_gone(const struct drain *drain, struct pod_task *task)
{
    cancel_requests(task);
    if (task->pod->eviction_was_sent)
        drain_say(drain, "pod/%s %s", task->pod->plan->pod->name,
                  drain->config->disable_eviction ? "deleted" : "evicted");
    task->pod->gone = true;
    enter(task, STAGE_REPLACING);
}

static void note_terminating(struct pod_task *task, millis now)
{
    struct pod_progress *pod = task->pod;
    if (!pod->down_at)
        pod->down_at = now;
    /* A pod that was terminating already still gets its eviction, as under kubectl drain. */
    bool awaits_eviction = pod->stage == STAGE_WAITING && pod->action != ACTION_WAIT;
    if (!awaits_eviction && !task->call)
        enter(task, STAGE_LEAVING);
}

/* Its ReplicaSet has taken the pod back, and deletes the replacement. */
static void note_surge_reverted(struct drain_loop *loop, struct pod_task *task)
{
    task->pod->surge_is_open = false;
    task_stop_workload(loop, task);
    report_surge_reverted(&loop->turn, task->pod);
    task_abandon(task);
}

/* The pod has done its work, so its owner makes no replacement. */
static bool has_completed(const struct pod_progress *pod)
{
    return pod->live->succeeded && pod->plan->workload->behavior != OWNER_REPLICATES;
}

/* For --wait-for-jobs. The pod's review then says whether it may go. */
static void end_wait_if_due(const struct drain_loop *loop, struct pod_progress *pod)
{
    if (pod->live->finished) {
        pod->action = ACTION_REMOVE;
        pod->why = "has finished";
    } else if (loop->turn.now - pod->since >= loop->drain->config->job_wait) {
        pod->action = ACTION_MOVE;
        pod->why = NULL;
    }
}

void pod_task_observe(struct drain_loop *loop, struct pod_task *task)
{
    struct pod_progress *pod = task->pod;
    const struct pod *live = pod->live;
    if (pod->stage >= STAGE_REPLACING)
        return;
    if (!live) {
        note_gone(loop->drain, task);
        return;
    }
    if (pod->surge_is_open && live->surge)
        task->saw_surge = true;

    if (pod_is_past_waiting(live, loop->drain->config->skip_wait_seconds, clock_wall())) {
        skip(loop, task);
    } else if (live->deleted_at) {
        note_terminating(task, loop->turn.now);
    } else if (task->saw_surge && !live->surge && pod->stage < STAGE_EVICTING) {
        note_surge_reverted(loop, task);
    } else if (pod->action == ACTION_WAIT && pod->plan->awaits_job) {
        end_wait_if_due(loop, pod);
    } else if (pod->action == ACTION_STAY || (pod->action == ACTION_WAIT && live->finished)) {
        enter(task, STAGE_DONE);
    } else if (pod->action == ACTION_MOVE && has_completed(pod)) {
        pod->action = ACTION_REMOVE;
        pod->why = "has finished";
    }
}

static void await_departure(struct drain_loop *loop, struct pod_task *task)
{
    const struct pod *live = task->pod->live;
    millis now = loop->turn.now;
    if (!live->deleted_at) {
        if (now - task->pod->since >= NO_EFFECT_AFTER + watches_lag(&loop->watches))
            enter(task, STAGE_EVICTING);
        return;
    }
    if (clock_wall() < live->deleted_at && !live->grace_is_zero)
        return;
    if (!task->overdue_since)
        task->overdue_since = now;
    millis overdue = now - task->overdue_since;
    if (overdue >= SECOND)
        read_warnings(loop, task);
    if (overdue >= drain_wait_limit(loop->drain->config) + OVERDUE_MARGIN) {
        task_fail(loop, task);
    } else if (overdue >= OVERDUE_MARGIN && !task->told_overdue) {
        task->told_overdue = true;
        report_overdue(&loop->turn, task->pod);
    }
}

static void await_replacement(struct drain_loop *loop, struct pod_task *task)
{
    const struct pod_progress *pod = task->pod;
    if (pod->replaced_at) {
        enter(task, STAGE_DONE);
        return;
    }
    if (!action_is_awaited(pod->action)) {
        bool may_yet_return = pod->plan->may_return && loop->turn.now - pod->since < RETURN_WINDOW;
        if (!may_yet_return)
            enter(task, STAGE_DONE);
        return;
    }
    bool is_late = loop->turn.now - pod->since >= loop->drain->config->replacement_timeout;
    if (is_late || workload_of(loop, task)->job_has_failed) {
        task_explain_failure(loop, task);
        task_stop_workload(loop, task);
        wind_down(task);
    }
}

/* A replacement that was available and is no longer has not replaced anything. */
static void reopen_if_replacement_lost(struct pod_task *task)
{
    struct pod_progress *pod = task->pod;
    if (!pod_lacks_replacement(pod))
        return;
    enter(task, STAGE_REPLACING);
    pod->replacements_lost++;
    /* A replacement that flaps must not start the clock again for ever. */
    if (pod->replacements_lost > MOST_REPLACEMENTS_LOST)
        pod->since = pod->down_at;
}

void pod_task_advance(struct drain_loop *loop, struct pod_task *task)
{
    bool is_stopped = workload_of(loop, task)->stopped;
    if (is_stopped)
        wind_down(task);
    if (task->call)
        return;
    switch (task->pod->stage) {
    case STAGE_WAITING:
    case STAGE_STARTING_SURGE:
    case STAGE_BLOCKED:
    case STAGE_EVICTING:
        clearance_advance(loop, task);
        break;
    case STAGE_SURGING:
        if (task->pod->replaced_at)
            clearance_advance(loop, task);
        else
            await_replacement(loop, task);
        break;
    case STAGE_WITHDRAWING:
        clearance_advance_withdrawal(loop, task);
        break;
    case STAGE_LEAVING:
        await_departure(loop, task);
        break;
    case STAGE_REPLACING:
        await_replacement(loop, task);
        break;
    case STAGE_DONE:
        if (!is_stopped)
            reopen_if_replacement_lost(task);
        break;
    case STAGE_FAILED:
        break;
    }
}

void pod_task_time_out(struct drain_loop *loop, struct pod_task *task)
{
    if (is_as_good_as_done(task->pod))
        enter(task, STAGE_DONE);
    else if (task->pod->stage < STAGE_DONE)
        task_fail(loop, task);
}
