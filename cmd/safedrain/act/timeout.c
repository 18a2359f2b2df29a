/*
 * --timeout counts for each node. kubectl takes one node after another; here they move side by
 * side, so a node's clock stands still while all its pods wait for their turn behind other nodes'.
 */
#include "cmd/safedrain/act/loop.h"

/* A node's activity is the highest among its pods. */
enum activity {
    FINISHED,
    QUEUED,
    UNDER_WAY,
};

static enum activity activity_of(const struct pod_progress *pod)
{
    if (pod->stage >= STAGE_DONE)
        return FINISHED;
    /* A budget that is closed for a moment turns all replicas away, and they then queue again. */
    bool is_idle = pod->stage == STAGE_WAITING || pod->stage == STAGE_BLOCKED;
    return is_idle && pod->wait_reason == WAIT_FOR_TURN ? QUEUED : UNDER_WAY;
}

void timeout_extend(struct drain_loop *loop, millis elapsed)
{
    struct drain *drain = loop->drain;
    struct drain_node *nodes = drain->result->nodes.items;
    size_t count = drain->result->nodes.count;
    enum activity *activities = NEW_ARRAY(loop->turn.scratch, enum activity, count);
    bool any_is_under_way = false;
    FOR_EACH (task, &loop->workloads) {
        FOR_EACH (pod_task, &task->pods) {
            if (!pod_task->node)
                continue;
            enum activity *activity = &activities[pod_task->node - nodes];
            *activity = MAX(*activity, activity_of(pod_task->pod));
            if (*activity == UNDER_WAY)
                any_is_under_way = true;
        }
    }

    millis least_queued = NEVER;
    for (size_t i = 0; i < count; i++) {
        if (activities[i] == QUEUED && any_is_under_way)
            nodes[i].queued_for += elapsed;
        if (activities[i] != FINISHED)
            least_queued = MIN(least_queued, nodes[i].queued_for);
    }
    if (least_queued == NEVER)
        return;
    millis deadline = drain->result->started_at + drain->config->timeout + least_queued;
    drain->deadline = MAX(drain->deadline, deadline);
    drain->client->deadline = drain->deadline;
}
