/* Whether an eviction would fail a Job for good. */
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/model/codes.h"

#define INDEX_FAILURES "batch.kubernetes.io/job-index-failure-count"
#define UNCOUNTED_FINALIZER "batch.kubernetes.io/job-tracking"

/* A container that is stopped exits with one of these codes, and only its program knows which. */
#define EXIT_BY_SIGTERM "143"
#define EXIT_BY_SIGKILL "137"

enum {
    DEFAULT_BACKOFF_LIMIT = 6
};

static bool matches_exit_code(const struct value *requirement, const char *exit_code)
{
    bool is_listed = false;
    FOR_EACH_ITEM (code, value_get(requirement, "values"))
        if (text_equal(value_scalar(code), exit_code))
            is_listed = true;
    return text_equal(value_text(requirement, "operator"), is_listed ? "In" : "NotIn");
}

/* Only an eviction sets this condition. A plain deletion does not. */
static bool matches_disruption(const struct drain_plan *plan, const struct value *patterns)
{
    const struct value *pattern = value_find(patterns, "type", "DisruptionTarget");
    if (!pattern || plan->config->disable_eviction)
        return false;
    return TEXT_IS(value_text(pattern, "status"), "", "True");
}

/* The action of the first rule of the podFailurePolicy that would match, or NULL. */
static const char *find_action(const struct drain_plan *plan, const struct value *job,
                               const char *exit_code)
{
    FOR_EACH_ITEM (rule, value_at(job, "spec.podFailurePolicy.rules"))
        if (matches_exit_code(value_get(rule, "onExitCodes"), exit_code) ||
            matches_disruption(plan, value_get(rule, "onPodConditions")))
            return value_text(rule, "action");
    return NULL;
}

/* The Job's failures once the nodes are empty. Its status may count a terminating pod already. */
static int64_t count_failures(const struct workload_plan *workload)
{
    int64_t failures = value_int(workload->owner.object, "status.failed", 0);
    FOR_EACH (planned, &workload->pods) {
        const struct pod *pod = (*planned)->pod;
        if (!pod->deleted_at || strings_contain(&pod->finalizers, UNCOUNTED_FINALIZER))
            failures++;
    }
    return failures;
}

/* NULL if the Job survives. */
static const char *why_job_fails(const struct drain_plan *plan, const struct pod_plan *planned,
                                 const char *exit_code)
{
    const struct value *job = planned->workload->owner.object;
    const char *action = find_action(plan, job, exit_code);
    if (planned->pod->deleted_at || text_equal(action, "Ignore"))
        return NULL;
    if (TEXT_IS(action, "FailJob", "FailIndex"))
        return text_format(plan->arena, "its podFailurePolicy says %s", action);
    int64_t limit = value_int(job, "spec.backoffLimit", DEFAULT_BACKOFF_LIMIT);
    if (count_failures(planned->workload) > limit)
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

static void advise_waiting(const struct drain_plan *plan, struct finding *finding)
{
    finding->advice = "Let the Job finish first.";
    drain_suggest_flags(plan->arena, plan->config, finding, "--wait-for-jobs");
}

static void report_failure(struct drain_plan *plan, struct pod_plan *planned, const char *reason)
{
    plan_set_action(planned, ACTION_REMOVE, "its Job fails");
    struct finding *finding =
        plan_report(plan, planned, &JOB_WOULD_FAIL, "Eviction fails the Job %s for good: %s.",
                    planned->workload->ref.name, reason);
    finding->group_key = NULL;
    planned->stays_down = true;
    if (loss_is_accepted(plan, planned)) {
        finding->severity = plan_accepted_severity(plan);
    } else if (!plan->config->like_kubectl && !plan_allows(plan, &JOB_WOULD_FAIL, planned)) {
        finding->severity = SEVERITY_ERROR;
        advise_waiting(plan, finding);
        plan_offer_allow(plan, planned, finding, DAMAGE_FAILS_JOB);
    }
}

static void report_risk(struct drain_plan *plan, const struct pod_plan *planned,
                        const char *exit_code, const char *reason)
{
    struct finding *finding =
        plan_report(plan, planned, &JOB_WOULD_FAIL,
                    "Eviction fails the Job %s for good if the pod then exits with code %s: %s.",
                    planned->workload->ref.name, exit_code, reason);
    finding->group_key = NULL;
    finding->stays_warning = true;
    advise_waiting(plan, finding);
}

static void check_job(struct drain_plan *plan, struct pod_plan *planned)
{
    if (!planned->workload->owner.object) {
        plan_set_action(planned, ACTION_REMOVE, "its Job is unread");
        return;
    }
    const char *if_terminated = why_job_fails(plan, planned, EXIT_BY_SIGTERM);
    const char *if_killed = why_job_fails(plan, planned, EXIT_BY_SIGKILL);
    if (if_terminated && if_killed)
        report_failure(plan, planned, if_terminated);
    else if (if_terminated)
        report_risk(plan, planned, EXIT_BY_SIGTERM, if_terminated);
    else if (if_killed)
        report_risk(plan, planned, EXIT_BY_SIGKILL, if_killed);
}

bool wait_for_job(struct drain_plan *plan, struct pod_plan *planned)
{
    const struct pod *pod = planned->pod;
    if (!plan->config->job_wait || planned->workload->behavior != OWNER_RUNS_JOB)
        return false;
    if (pod->pending || pod->deleted_at)
        return false;
    plan_set_action(planned, ACTION_WAIT, "its Job runs");
    planned->awaits_job = true;
    return true;
}

/* The review at the end of the wait then holds the pod. */
static void check_job_after_wait(struct drain_plan *plan, const struct pod_plan *planned)
{
    const char *reason = why_job_fails(plan, planned, EXIT_BY_SIGKILL);
    if (!reason || loss_is_accepted(plan, planned))
        return;
    struct finding *finding = plan_report(
        plan, planned, &JOB_WOULD_FAIL,
        "Unless the Job %s finishes within %s, it holds up the drain, since an eviction would fail "
        "it for good: %s.",
        planned->workload->ref.name, duration_format(plan->arena, plan->config->job_wait), reason);
    finding->stays_warning = true;
}

void check_jobs(struct drain_plan *plan)
{
    FOR_EACH (each, &plan->pods) {
        struct pod_plan *planned = *each;
        if (planned->awaits_job && plan->config->job_wait != NEVER)
            check_job_after_wait(plan, planned);
        else if (planned->workload->behavior == OWNER_RUNS_JOB && action_evicts(planned->action))
            check_job(plan, planned);
    }
}
