/*
 * The loop that carries out a plan on cordoned nodes. Each turn looks at the watched pods, and then
 * advances each pod that may go. Replies only record what happened.
 */
#pragma once

#include "cmd/safedrain/gather/owner_poll.h"
#include "cmd/safedrain/report/turn.h"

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

    millis overdue_since;
    bool told_denied, told_overdue;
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

struct drain_loop {
    struct drain *drain;
    struct drain_progress *progress;
    struct watches watches;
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
