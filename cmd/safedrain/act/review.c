/* Running the plan's judges again for the pods that are about to go, or are held. */
#include "cmd/safedrain/judge/review.h"
#include "cmd/safedrain/act/loop.h"
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/gather/review.h"
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"

/* From its first read on. That is about as long as a review of all its pods would take. */
#define PLAN_IS_FRESH_FOR (2 * SECOND)
/* Between the reviews of a pod that is held. The pause grows with the hold. */
#define SHORTEST_PAUSE (SECOND / 4)
#define LONGEST_PAUSE (5 * SECOND)
/* By then another drain has acted on any review that it made before it saw our record. */
#define RIGHT_OF_WAY_AFTER (3 * SECOND)

void review_trust_plan(struct drain_loop *loop)
{
    const struct drain_plan *plan = loop->progress->plan;
    if (clock_wall() - plan->state->wall > PLAN_IS_FRESH_FOR)
        return;
    if (cluster_watch_departs_from(&loop->cluster, plan))
        return;
    FOR_EACH (workload, &loop->workloads)
        FOR_EACH (task, &workload->pods)
            if (!task->pod->plan->awaits_job)
                task->is_reviewed = review_is_current(task->pod->plan->pod, task->pod->live);
}

void review_expire(struct drain_loop *loop)
{
    FOR_EACH (workload, &loop->workloads)
        FOR_EACH (task, &workload->pods)
            task->is_reviewed = false;
}

/* A place among the pods that are due holds for one turn. */
static struct pod_progresses take_requests(struct arena *arena, struct drain_loop *loop)
{
    struct pod_progresses pods = {0};
    FOR_EACH (workload, &loop->workloads) {
        FOR_EACH (task, &workload->pods) {
            if (task->wants_review)
                VEC_ADD(arena, &pods, task->pod);
            task->pod->is_due = false;
        }
    }
    return pods;
}

static struct drain_plan *judge_again(struct drain_loop *loop, struct cluster_state *state)
{
    /* The reads have stepped the event loop, so look at the pods again. */
    struct pods pods = watched_pods(state->arena, &loop->watches);
    replicas_update(loop->progress, &pods, clock_now());
    review_add_own_debts(state, loop->progress);
    cluster_watch_add_pods(&loop->cluster, state);
    review_mark_leaving(state, loop->progress);
    if (loop->has_waited_for_room)
        review_take_right_of_way(state);
    /* A Job's pod comes up for review only once it has had its time. */
    struct drain_config *config = NEW(state->arena, struct drain_config);
    *config = *loop->drain->config;
    config->job_wait = 0;
    state->cluster.interrupt = interrupt_by(loop->drain->client);
    return plan_drain(state->arena, config, state);
}

static void conclude(struct drain_loop *loop, struct pod_task *task,
                     const struct review_facts *facts, const struct drain_plan *review)
{
    struct pod_progress *pod = task->pod;
    millis now = clock_now();
    millis held_for = pod->held_since ? now - pod->held_since : 0;
    const struct read_result *failure = review_failure(facts, pod->plan->pod->namespace);
    task->next_review_at = now + MIN(SHORTEST_PAUSE + held_for / 4, LONGEST_PAUSE);
    const struct pod_plan *fresh = map_get(&review->by_uid, pod->plan->pod->uid);
    bool lacks_room = pod->refusal && pod->refusal->type == &NO_ROOM;
    /* Room looks free for a moment between another drain's eviction and its replacement. */
    bool has_just_found_room = task->lacked_room && !pod->refusal;
    task->lacked_room = lacks_room;
    if (lacks_room && held_for >= RIGHT_OF_WAY_AFTER)
        loop->has_waited_for_room = true;

    if (failure)
        review_hold_unread(loop->progress, pod, failure);
    else if (fresh && review_is_current(fresh->pod, pod->live) && !has_just_found_room)
        task->is_reviewed = true;
    else
        task->retry_at = task->next_review_at; /* It is reviewed again first. */
}

/* A verdict that rests on a failed read must change nothing. */
static void drop_unread(struct review_facts *facts)
{
    struct cluster_state *state = facts->state;
    size_t kept = 0;
    FOR_EACH (node_pod, &state->node_pods)
        if (!review_failure(facts, node_pod->pod->namespace))
            state->node_pods.items[kept++] = *node_pod;
    state->node_pods.count = kept;
}

static void run_review(struct arena *arena, struct drain_loop *loop,
                       const struct pod_progresses *pods)
{
    struct review_facts facts =
        gather_review(arena, loop->drain, loop->progress->plan, &loop->cluster, pods);
    if (client_is_stopped(loop->drain->client) || !cluster_watch_is_ready(&loop->cluster))
        return;
    drop_unread(&facts);
    struct drain_plan *review = judge_again(loop, facts.state);
    if (client_is_stopped(loop->drain->client))
        return;
    struct findings news = {0};
    review_apply(loop->progress, review, &news);
    drain_tell_delay(loop->drain, &news);
    FOR_EACH (workload, &loop->workloads)
        FOR_EACH (task, &workload->pods)
            if (task->wants_review)
                conclude(loop, task, &facts, review);
}

bool review_pods(struct drain_loop *loop)
{
    struct arena *arena = arena_new();
    struct pod_progresses pods = take_requests(arena, loop);
    if (pods.count)
        cluster_watch_follow_pods(&loop->cluster, loop->drain);
    bool is_run = pods.count && cluster_watch_is_ready(&loop->cluster);
    if (is_run)
        run_review(arena, loop, &pods);
    FOR_EACH (workload, &loop->workloads)
        FOR_EACH (task, &workload->pods)
            task->wants_review = false;
    arena_free(arena);
    return is_run;
}
