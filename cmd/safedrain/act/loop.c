#include "cmd/safedrain/act/loop.h"

#include "cmd/safedrain/act/act.h"
#include "cmd/safedrain/act/requests.h"
#include "cmd/safedrain/act/withdrawal.h"
#include "cmd/safedrain/judge/followed_owner.h"
#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/report/failures.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

static struct strings namespaces_of(const struct drain_plan *plan)
{
    struct strings namespaces = {0};
    FOR_EACH (planned, &plan->pods)
        if (action_is_followed((*planned)->action))
            strings_add_once(plan->arena, &namespaces, (*planned)->pod->namespace);
    return namespaces;
}

/* The watches have dropped the pods of an owner that was unknown, so a new one starts them anew. */
static void follow_pods(struct drain_loop *loop)
{
    struct drain_progress *progress = loop->progress;
    FOR_EACH (workload, &progress->workloads)
        follow_new_members(progress, *workload);
    if (loop->followed_keys == progress->by_workload.count)
        return;
    loop->followed_keys = progress->by_workload.count;
    struct pod_scope scope = {
        .namespaces = namespaces_of(progress->plan),
        .by_uid = &progress->followed,
        .by_workload = &progress->by_workload,
    };
    watches_follow_pods(&loop->watches, scope);
}

static void follow_slices(struct drain_loop *loop)
{
    if (!loop->drain->config->endpoint_wait)
        return;
    struct strings namespaces = namespaces_of(loop->progress->plan);
    watches_follow_slices(&loop->watches, &namespaces);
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

static void open_loop(struct drain_loop *loop)
{
    loop->shown_at = clock_now();
    loop->turn =
        (struct turn){.now = loop->shown_at, .watches = &loop->watches, .scratch = arena_new()};
    watches_start(&loop->watches, loop->drain);
    follow_pods(loop);
    FOR_EACH (workload, &loop->progress->workloads)
        VEC_ADD(loop->drain->arena, &loop->workloads, new_task(loop->drain, *workload));
}

static void start_tasks(struct drain_loop *loop)
{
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

/* All that comes between the first look at the pods and the first turn. False to stop. */
static bool record_and_look_around(struct drain_loop *loop)
{
    observe(loop);
    if (!owed_record_write(loop->drain, loop->progress))
        return false;
    /* As with the cordons, of two drains that write their records together, one sees the other. */
    if (!loop->progress->plan->state->cluster_failure)
        cluster_watch_follow_nodes(&loop->cluster, loop->drain);
    loop->phase = PHASE_RECORDED;
    return true;
}

static void begin_if_ready(struct drain_loop *loop)
{
    if (watches_await_slices(&loop->watches) || !cluster_watch_is_ready(&loop->cluster))
        return;
    observe(loop);
    review_trust_plan(loop);
    loop->phase = PHASE_MOVING;
}

/* The requests that must be answered before the next turn; or else a wait for news. */
static void pass_time(struct drain_loop *loop)
{
    review_expire(loop);
    withdrawal_restore_idle(loop);
    if (!review_pods(loop))
        loop_step(MIN(loop->turn.now + TICK, loop->drain->deadline));
    follow_pods(loop);
}

/* As in kubectl, a negative --timeout runs out just before the first eviction. */
static bool is_out_of_time(const struct drain_loop *loop)
{
    if (loop->drain->config->timeout < 0)
        return loop->phase != PHASE_STARTING;
    return loop->turn.now >= loop->drain->deadline;
}

/* Returns false if the drain must stop. */
static bool run_loop(struct drain_loop *loop)
{
    struct drain *drain = loop->drain;
    struct turn *turn = &loop->turn;
    for (;;) {
        advance_clock(loop);
        if (signal_received())
            return false;
        if (is_out_of_time(loop)) {
            time_out(loop);
            return true;
        }
        enum watch_state watch_state = watch_check(drain, &loop->watches);
        if (watch_state == WATCH_LOST)
            return false;
        bool is_current = watch_state == WATCH_CURRENT;
        if (is_current && loop->phase == PHASE_STARTING) {
            if (!record_and_look_around(loop))
                return false;
            continue; /* The write stepped the event loop, so look again. */
        }
        if (is_current && loop->phase == PHASE_RECORDED)
            begin_if_ready(loop);

        bool is_busy = true;
        if (is_current && loop->phase == PHASE_MOVING)
            is_busy = take_turn(loop);
        drain_tell_delay(drain, &turn->news);
        arena_reset(turn->scratch);
        if (!is_busy)
            return true;
        pass_time(loop);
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

static void close_loop(struct drain_loop *loop)
{
    progress_end();
    drain_tell_delay(loop->drain, &loop->turn.news);
    cancel_tasks(loop);
    watches_stop(&loop->watches);
    cluster_watch_stop(&loop->cluster);
    withdrawal_restore_all(loop);
    revert_failed_surges(loop);
    arena_free(loop->turn.scratch);
}

bool move_pods(struct drain *drain, struct drain_progress *progress)
{
    struct drain_loop loop = {.drain = drain, .progress = progress};
    open_loop(&loop);
    follow_slices(&loop);
    start_tasks(&loop);
    bool may_go_on = run_loop(&loop);
    close_loop(&loop);
    return may_go_on;
}

bool confirm_replacements(struct drain *drain, struct drain_progress *progress)
{
    struct drain_loop loop = {.phase = PHASE_MOVING, .drain = drain, .progress = progress};
    open_loop(&loop);
    bool may_go_on = run_loop(&loop);
    close_loop(&loop);
    return may_go_on;
}
