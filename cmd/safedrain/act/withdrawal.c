#include "cmd/safedrain/act/withdrawal.h"

#include "cmd/safedrain/act/requests.h"
#include "cmd/safedrain/judge/endpoints.h"
#include "cmd/safedrain/report/failures.h"
#include "common/base/log.h"
#include "common/kube/edit.h"

/* For our patch to show in the watch of pods, and in the EndpointSlices. */
#define WATCH_TIMEOUT SECOND
#define SLICE_TIMEOUT (3 * SECOND)
/* For the last restorations of a drain that must stop. */
#define OVERTIME (2 * SECOND)

/* Past these, something works against the withdrawal, and the pod is simply evicted. */
enum {
    MOST_PATCHES = 3,
    MOST_RESTORATIONS = 3,
    MOST_UNSURE_EVICTIONS = 2
};

static const char *namespace_of(const struct pod_task *task)
{
    return task->pod->plan->pod->namespace;
}

static bool may_be_withdrawn(const struct drain_loop *loop, const struct pod_task *task)
{
    if (task->withdrawal.restorations >= MOST_RESTORATIONS)
        return false;
    if (map_has(&loop->unpatchable, namespace_of(task)))
        return false;
    return withdrawal_applies(loop->drain->config, task->pod);
}

/* Empty if they could not be listed. */
static struct pod_slices slices_near(struct drain_loop *loop, const struct pod_task *task)
{
    struct pod_slices slices = {0};
    const struct watch_cache *cache = watched_slices(&loop->watches, namespace_of(task));
    if (!cache->loaded)
        report_slices_unread(&loop->turn, cache);
    FOR_EACH (entry, &cache->objects) {
        const struct pod_slice *slice = entry->value;
        if (text_equal(slice->namespace, namespace_of(task)))
            VEC_ADD(loop->turn.scratch, &slices, slice);
    }
    return slices;
}

/* ENDPOINT_NONE for a pod that is not to be withdrawn in any case. */
static enum endpoint_role role_of(struct drain_loop *loop, const struct pod_task *task)
{
    if (!may_be_withdrawn(loop, task))
        return ENDPOINT_NONE;
    struct pod_slices slices = slices_near(loop, task);
    return endpoint_role_of(loop->progress, task->pod, &slices);
}

bool withdrawal_delays(struct drain_loop *loop, const struct pod_task *task)
{
    millis now = loop->turn.now;
    if (now < task->withdrawal.next_try_at)
        return true;
    return withdrawal_must_wait(loop->progress, task->pod, role_of(loop, task), now);
}

bool withdrawal_start(struct drain_loop *loop, struct pod_task *task)
{
    if (role_of(loop, task) != ENDPOINT_SHARED)
        return false;
    task->withdrawal.is_waived = false;
    task->withdrawal.patches = 0;
    send_dry_eviction(loop, task);
    return true;
}

/* Another drain, or a fault, can take other pods down while this one is out. */
static bool is_needed_again(struct drain_loop *loop, const struct pod_task *task,
                            const struct pod_slices *slices)
{
    const struct pod_progress *pod = task->pod;
    if (endpoint_role_of(loop->progress, pod, slices) == ENDPOINT_LAST)
        return true;
    if (!pod->budget || pod->live->ready)
        return false;
    const struct watch_cache *budgets = watched_budgets(&loop->watches, namespace_of(task));
    const struct budget *budget = watch_cache_get(budgets, namespace_of(task), pod->budget->name);
    return budget && !budget_admits(budget, pod->live);
}

/* A kubelet restores Ready at each sync of its statuses, and then the wait starts again. */
static enum withdrawal_state patch_if_due(struct drain_loop *loop, struct pod_task *task)
{
    const struct withdrawal *withdrawal = &task->withdrawal;
    millis shows_by = withdrawal->patched_at + WATCH_TIMEOUT + watches_lag(&loop->watches);
    if (withdrawal->patches && !withdrawal->saw_unready && loop->turn.now < shows_by)
        return WITHDRAWAL_UNDER_WAY;
    if (withdrawal->patches == MOST_PATCHES) {
        log_at(LOG_DECISIONS, "%s keeps turning Ready, so it is evicted while in its Services",
               task->pod->plan->pod->name);
        task->withdrawal.is_waived = true;
        return WITHDRAWAL_COMPLETE;
    }
    send_withdrawal(loop, task);
    return WITHDRAWAL_UNDER_WAY;
}

enum withdrawal_state withdrawal_advance(struct drain_loop *loop, struct pod_task *task)
{
    struct withdrawal *withdrawal = &task->withdrawal;
    const struct pod_progress *pod = task->pod;
    millis now = loop->turn.now;
    if (withdrawal->is_waived || !pod_is_healthy(pod))
        return WITHDRAWAL_COMPLETE;
    struct pod_slices slices = slices_near(loop, task);
    if (is_needed_again(loop, task, &slices))
        return WITHDRAWAL_CALLED_OFF;
    if (pod->live->ready)
        return patch_if_due(loop, task);

    withdrawal->saw_unready = true;
    bool is_out = !is_ready_endpoint(pod, &slices) || now >= withdrawal->patched_at + SLICE_TIMEOUT;
    if (is_out && !withdrawal->out_since)
        withdrawal->out_since = now;
    if (!is_out || now < withdrawal->out_since + loop->drain->config->endpoint_wait)
        return WITHDRAWAL_UNDER_WAY;
    return WITHDRAWAL_COMPLETE;
}

static struct value *restore_ready(struct arena *arena, const struct value *live, void *context)
{
    (void)context;
    return restoration_patch(arena, live, clock_wall());
}

static void restore(struct client *client, struct pod_task *task)
{
    const struct pod *pod = task->pod->plan->pod;
    struct edit edit = {
        .resource = &PODS,
        .namespace = pod->namespace,
        .name = pod->name,
        .uid = pod->uid,
        .suffix = "/status?fieldManager=" FIELD_MANAGER,
        .change = restore_ready,
    };
    struct failure failure;
    if (!edit_apply(client, &edit, &failure))
        log_warning("pod %s/%s stays out of its Services until its kubelet's next sync, in about "
                    "10s: %s",
                    pod->namespace, pod->name, failure.err.message);
    task->pod->is_withdrawn = false;
    task->withdrawal.restorations++;
    /* The pause varies, so that two drains that have called each other off do not meet again. */
    millis now = clock_now();
    task->withdrawal.next_try_at = now + SECOND + now * 31 % (2 * SECOND);
}

static bool is_still_going(const struct pod_task *task)
{
    const struct pod_progress *pod = task->pod;
    if (pod->stage != STAGE_EVICTING)
        return pod->stage == STAGE_WITHDRAWING || pod->down_at;
    bool is_turned_down = pod->denied || pod->refused || task->failures > MOST_UNSURE_EVICTIONS;
    return task->call || (!is_turned_down && !pod->held_since);
}

void withdrawal_restore_idle(struct drain_loop *loop)
{
    FOR_EACH (workload, &loop->workloads)
        FOR_EACH (task, &workload->pods)
            if (task->pod->is_withdrawn && !is_still_going(task))
                restore(loop->drain->client, task);
}

void withdrawal_restore_all(struct drain_loop *loop)
{
    struct client *client = loop->drain->client;
    millis deadline = client->deadline;
    client->deadline = clock_now() + OVERTIME;
    client->ignores_signal = true;
    FOR_EACH (workload, &loop->workloads)
        FOR_EACH (task, &workload->pods)
            if (task->pod->is_withdrawn && !task->pod->down_at)
                restore(client, task);
    client->ignores_signal = false;
    client->deadline = deadline;
}
