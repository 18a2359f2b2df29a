/* Whether an eviction would fail a Job for good. */
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/model/codes.h"
#include "common/base/escape.h"

#define INDEX_FAILURES "batch.kubernetes.io/job-index-failure-count"

enum {
    DEFAULT_BACKOFF_LIMIT = 6
};

/* What the Job's podFailurePolicy does about an eviction; NULL if it says nothing. */
static const char *eviction_policy(const struct drain_plan *plan, const struct value *job)
{
    if (plan->config->disable_eviction)
        return NULL;
    FOR_EACH_ITEM (rule, value_at(job, "spec.podFailurePolicy.rules"))
        if (value_find(value_get(rule, "onPodConditions"), "type", "DisruptionTarget"))
            return value_text(rule, "action");
    return NULL;
}

/* NULL if the Job survives. */
static const char *why_job_fails(const struct drain_plan *plan, const struct pod_plan *planned)
{
    const struct value *job = planned->workload->owner.object;
    const char *policy = eviction_policy(plan, job);
    if (planned->pod->deleted_at || text_equal(policy, "Ignore"))
        return NULL;
    if (TEXT_IS(policy, "FailJob", "FailIndex"))
        return text_format(plan->arena, "its podFailurePolicy says %s", policy);
    int64_t limit = value_int(job, "spec.backoffLimit", DEFAULT_BACKOFF_LIMIT);
    if (value_int(job, "status.failed", 0) + (int64_t)planned->workload->pods.count > limit)
        return text_format(plan->arena, "its backoffLimit of %d leaves no retry", (int)limit);

    int64_t failures = 0;
    text_to_int(text_or(object_annotation(planned->object, INDEX_FAILURES), "0"), &failures);
    if (failures >= value_int(job, "spec.backoffLimitPerIndex", INT64_MAX))
        return "its backoffLimitPerIndex leaves no retry";
    return NULL;
}

/* As for a pod that nothing recreates. */
static bool loss_is_accepted(const struct drain_plan *plan, const struct pod_plan *planned)
{
    return plan->config->force || pod_is_safe_to_evict(planned->object);
}

static void refuse(struct drain_plan *plan, const struct pod_plan *planned, struct finding *finding)
{
    finding->severity = SEVERITY_ERROR;
    finding->advice = "To have the drain wait for the pod to finish, label it first.";
    finding->command =
        shell_command(plan->arena, "kubectl label pod %s -n %s %s", planned->pod->name,
                      planned->pod->namespace, DRAIN_LABEL "=wait-completed");
    plan_offer_allow(plan, planned, finding, DAMAGE_FAILS_JOB);
}

static void check_job(struct drain_plan *plan, struct pod_plan *planned)
{
    if (!planned->workload->owner.object) {
        plan_set_action(planned, ACTION_REMOVE, "its Job is unread");
        return;
    }
    const char *reason = why_job_fails(plan, planned);
    if (!reason)
        return;
    plan_set_action(planned, ACTION_REMOVE, "its Job fails");
    struct finding *finding =
        plan_report(plan, planned, &JOB_WOULD_FAIL, "Eviction fails the Job %s for good: %s.",
                    planned->workload->ref.name, reason);
    finding->group_key = NULL;
    planned->stays_down = true;
    if (loss_is_accepted(plan, planned))
        finding->severity = plan_accepted_severity(plan);
    else if (!plan->config->like_kubectl && !plan_allows(plan, &JOB_WOULD_FAIL))
        refuse(plan, planned, finding);
}

void check_jobs(struct drain_plan *plan)
{
    FOR_EACH (planned, &plan->pods)
        if ((*planned)->workload->behavior == OWNER_RUNS_JOB && action_evicts((*planned)->action))
            check_job(plan, *planned);
}
