#include "cmd/safedrain/act/loop.h"

#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/act/requests.h"
#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/report/failures.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

static struct pod_scope scope_of(const struct drain_plan *plan)
{
    struct pod_scope scope = {.by_uid = &plan->by_uid, .by_workload = &plan->by_workload};
    FOR_EACH (planned, &plan->pods)
        if (action_is_followed((*planned)->action))
            strings_add_once(plan->arena, &scope.namespaces, (*planned)->pod->namespace);
    return scope;
}

static struct workload_task new_task(const struct drain *drain, struct workload_progress *workload)
{
    struct workload_task task = {
        .workload = workload,
        .owner_poll = {.arena = drain->arena, .workload = workload},
    };
    FOR_EACH (pod, &workload->pods) {
        const struct drain_node *node = drain_find_node(drain->result, (*pod)->plan->pod->node);
        VEC_ADD(drain->arena, &task.pods, (struct pod_task){.pod = *pod, .node = node});
    }
    return task;
}

static void start_tasks(struct drain_loop *loop)
{
    FOR_EACH (workload, &loop->progress->workloads)
        VEC_ADD(loop->drain->arena, &loop->workloads, new_task(loop->drain, *workload));
    FOR_EACH (task, &loop->workloads)
        FOR_EACH (pod_task, &task->pods)
            pod_task_start(loop, pod_task);
}

static void observe(struct drain_loop *loop)
{
    struct pods pods = watched_pods(loop->turn.scratch, &loop->watches);
    replicas_update(loop->progress, &pods, loop->turn.now);
    FOR_EACH (task, &loop->workloads) {
        FOR_EACH (pod_task, &task->pods)
            pod_task_observe(loop, pod_task);
        replicas_match(loop->progress, task->workload, loop->turn.now);
    }
}

static void stop_if_pod_returned(struct drain_loop *loop, struct workload_progress *workload)
{
    const struct pod *returned_pod = replicas_returned_pod(loop->progress->plan, workload);
    if (!returned_pod || workload->stopped)
        return;
    report_member_returned(&loop->turn, workload, returned_pod);
    workload->stopped = true;
}

static bool depends_on_owner(const struct pod_progress *pod)
{
    return pod->held_since || pod->stage == STAGE_SURGING || pod->stage == STAGE_REPLACING;
}

static void poll_owner_if_slow(struct drain_loop *loop, struct workload_task *task)
{
    struct workload_progress *workload = task->workload;
    millis now = loop->turn.now;
    /* While a new pod is starting, its owner plainly still wants it. */
    const struct pod *unavailable = replicas_unavailable_pod(workload, now);
    if (unavailable && pod_is_active(unavailable) && replica_is_new(workload, unavailable)) {
        workload->creation_failure = NULL;
        return;
    }
    FOR_EACH (pod, &workload->pods) {
        millis waited = now - (*pod)->since;
        if (!depends_on_owner(*pod) || waited < SECOND || now < task->owner_poll.next_at)
            continue;
        millis pause = MIN(OWNER_POLL_PAUSE + waited / 10, 5 * OWNER_POLL_PAUSE);
        owner_poll_send(loop->drain->client, &task->owner_poll, now + pause);
    }
}

/* A log is updated less often, so that it gets only the states that last. */
static void show_progress_if_due(struct drain_loop *loop)
{
    millis interval = progress_is_live() ? SECOND / 10 : SECOND;
    if (loop->turn.now - loop->shown_at < interval)
        return;
    loop->shown_at = loop->turn.now;
    show_progress(&loop->turn, loop->progress, loop->drain->result->started_at);
}

/* Returns whether any pod is unfinished. */
static bool take_turn(struct drain_loop *loop)
{
    bool is_busy = false;
    observe(loop);
    FOR_EACH (task, &loop->workloads) {
        stop_if_pod_returned(loop, task->workload);
        FOR_EACH (pod_task, &task->pods) {
            pod_task_advance(loop, pod_task);
            if (pod_task->pod->stage < STAGE_DONE)
                is_busy = true;
        }
        poll_owner_if_slow(loop, task);
    }
    show_progress_if_due(loop);
    return is_busy;
}

static void time_out(struct drain_loop *loop)
{
    struct drain *drain = loop->drain;
    const char *outage = drain->client->outage.message;
    bool is_loaded = watches_are_loaded(&loop->watches);
    if (*outage || !is_loaded)
        run_fail_request(drain->run, 0, text_or(outage, "no answer before the --timeout"),
                         "follow the drain");
    if (!is_loaded)
        return;
    observe(loop);
    FOR_EACH (task, &loop->workloads)
        FOR_EACH (pod_task, &task->pods)
            pod_task_time_out(loop, pod_task);
}

static void advance_clock(struct drain_loop *loop)
{
    millis before = loop->turn.now;
    loop->turn.now = clock_now();
    timeout_extend(loop, loop->turn.now - before);
}

/* Returns false if the drain must stop. */
static bool run_loop(struct drain_loop *loop)
{
    struct drain *drain = loop->drain;
    struct turn *turn = &loop->turn;
    bool is_recorded = false;
    for (;;) {
        advance_clock(loop);
        if (signal_received())
            return false;
        if (turn->now >= drain->deadline) {
            time_out(loop);
            return true;
        }
        enum watch_state watch_state = watch_check(drain, &loop->watches);
        if (watch_state == WATCH_LOST)
            return false;
        if (watch_state == WATCH_CURRENT && !is_recorded) {
            observe(loop);
            if (!owed_record_write(drain, loop->progress))
                return false;
            is_recorded = true;
            continue; /* The write stepped the event loop, so look again. */
        }

        bool is_busy = true;
        if (watch_state == WATCH_CURRENT)
            is_busy = take_turn(loop);
        drain_tell_delay(drain, &turn->news);
        arena_reset(turn->scratch);
        if (!is_busy)
            return true;
        loop_step(MIN(turn->now + TICK, drain->deadline));
    }
}

static void cancel_tasks(struct drain_loop *loop)
{
    FOR_EACH (task, &loop->workloads) {
        owner_poll_cancel(&task->owner_poll);
        FOR_EACH (pod_task, &task->pods)
            cancel_requests(pod_task);
    }
}

static void revert_failed_surges(struct drain_loop *loop)
{
    FOR_EACH (task, &loop->workloads) {
        FOR_EACH (pod_task, &task->pods) {
            struct pod_progress *pod = pod_task->pod;
            if (!pod_task->must_revert_surge || client_is_stopped(loop->drain->client))
                continue;
            bool is_reverted = undo_surge(loop->drain, pod->plan->pod, pod->plan->surge);
            pod->surge_is_open = !is_reverted;
        }
    }
}

bool move_pods(struct drain *drain, struct drain_progress *progress)
{
    struct drain_loop loop = {.drain = drain, .progress = progress, .shown_at = clock_now()};
    loop.turn =
        (struct turn){.now = loop.shown_at, .watches = &loop.watches, .scratch = arena_new()};
    watches_start(&loop.watches, drain);
    watches_follow_pods(&loop.watches, scope_of(progress->plan));
    start_tasks(&loop);

    bool may_go_on = run_loop(&loop);

    progress_end();
    drain_tell_delay(drain, &loop.turn.news);
    cancel_tasks(&loop);
    watches_stop(&loop.watches);
    revert_failed_surges(&loop);
    arena_free(loop.turn.scratch);
    return may_go_on;
}
