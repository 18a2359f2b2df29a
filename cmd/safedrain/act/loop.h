/*
 * The loop that carries out a plan on cordoned nodes. Each turn looks at the watched pods, and then
 * advances each pod that may go. Replies only record what happened. A pod that is about to go is
 * reviewed between two turns, and goes in the second if it still may.
 */
#pragma once

#include "cmd/safedrain/gather/cluster_watch.h"
#include "cmd/safedrain/gather/owner_poll.h"
#include "cmd/safedrain/report/turn.h"

/* Taking one pod out of its Services. */
struct withdrawal {
    /* Of the try that is under way. */
    bool is_waived; /* the eviction follows at once */
    unsigned patches;
    millis patched_at;
    bool saw_unready;
    millis out_since; /* when its slices showed it as not ready */

    unsigned restorations;
    millis next_try_at;
    millis first_blocked_at; /* by a budget, in a dry run */
    bool is_long_blocked;    /* and has had its one real eviction, if it needs one */
};

/* The requests and timers that serve one pod. */
struct pod_task {
    struct pod_progress *pod;
    const struct drain_node *node;

    struct kube_call *call; /* an eviction or a patch that is under way */
    struct listing *events;
    struct reply_context *reply_context;
    millis retry_at;
    unsigned failures;
    uint64_t budget_changes; /* as of the last attempt */
    bool probe_has_passed;   /* since the last real attempt */

    bool wants_review;
    bool is_reviewed;      /* for one turn */
    millis next_review_at; /* while it is held */
    bool lacked_room;      /* at its last review */
    struct withdrawal withdrawal;

    millis overdue_since;
    bool told_denied, told_overdue, told_refusal;
    bool saw_surge; /* the watch has shown the surge open */
    bool must_revert_surge;
};

struct workload_task {
    struct workload_progress *workload;
    struct owner_poll owner_poll;
    struct {
        VEC(struct pod_task);
    } pods;
};

enum loop_phase {
    PHASE_STARTING,
    PHASE_RECORDED, /* the nodes have their records of owed replacements */
    PHASE_MOVING,
};

struct drain_loop {
    enum loop_phase phase;
    struct drain *drain;
    struct drain_progress *progress;
    struct watches watches;
    size_t followed_keys; /* of progress->by_workload, when the watches of pods began */
    struct cluster_watch cluster;
    bool has_waited_for_room; /* for so long that every other drain has seen our records */
    struct map unpatchable;   /* the namespaces in which pods/status may not be patched */
    struct {
        VEC(struct workload_task);
    } workloads;
    struct turn turn;
    millis shown_at;
};

/* pod_task.c: the stages of one pod. */
void pod_task_start(struct drain_loop *loop, struct pod_task *task);
/* Takes in what has happened to the pod, by our doing or not. */
void pod_task_observe(struct drain_loop *loop, struct pod_task *task);
/* Takes the pod's next step, if it may. */
void pod_task_advance(struct drain_loop *loop, struct pod_task *task);
/* Ends the task at the --timeout. */
void pod_task_time_out(struct drain_loop *loop, struct pod_task *task);

/* timeout.c: puts the deadline off to that of the unfinished node with the least time left. */
void timeout_extend(struct drain_loop *loop, millis elapsed);

/* clearance.c: for a pod that still runs. Each sends its next request, if the pod may go. */
void clearance_advance(struct drain_loop *loop, struct pod_task *task);
void clearance_advance_withdrawal(struct drain_loop *loop, struct pod_task *task);

/* task_end.c: the ways in which a task fails. */
void task_explain_failure(struct drain_loop *loop, const struct pod_task *task);
void task_abandon(struct pod_task *task);
/* Both of the above. */
void task_fail(struct drain_loop *loop, struct pod_task *task);
/* No more pods of its workload are evicted. */
void task_stop_workload(const struct drain_loop *loop, const struct pod_task *task);

/* review.c: lets the plan stand for the first review, if that is recent and nothing has changed. */
void review_trust_plan(struct drain_loop *loop);
/* Reviews the pods that want it, which steps the event loop. Returns whether it did. */
bool review_pods(struct drain_loop *loop);
void review_expire(struct drain_loop *loop);
