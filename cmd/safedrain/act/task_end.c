/* The ways in which a pod's task fails. */
#include "cmd/safedrain/act/requests.h"
#include "cmd/safedrain/report/failures.h"
#include "cmd/safedrain/report/output.h"

void task_stop_workload(const struct drain_loop *loop, const struct pod_task *task)
{
    struct workload_progress *workload = planned_workload(loop->progress, task->pod);
    workload->stopped = true;
}

void task_abandon(struct pod_task *task)
{
    cancel_requests(task);
    pod_enter_stage(task->pod, STAGE_FAILED, clock_now());
}

void task_explain_failure(struct drain_loop *loop, const struct pod_task *task)
{
    const struct drain_config *config = loop->drain->config;
    const struct pod_progress *pod = task->pod;
    if (pod->eviction_was_sent && pod->stage < STAGE_REPLACING)
        drain_say(loop->drain, "pod/%s %s failed", pod->plan->pod->name,
                  config->disable_eviction ? "deletion" : "eviction");
    report_failed(&loop->turn, loop->progress, pod);
}

void task_fail(struct drain_loop *loop, struct pod_task *task)
{
    task_explain_failure(loop, task);
    task_abandon(task);
}
