/*
 * Gives each webhook a grade, from the best evidence there is:
 *
 *   1. a reply that names the webhook, as having failed or denied;
 *   2. a reply that came from past the webhook, which counts only if its failurePolicy is Fail;
 *   3. the server's call counters across the dry runs;
 *   4. its Service, endpoints and caBundle, which can show it down but only suggest that it is up.
 *
 * The server calls mutating webhooks in turn, then checks the schema and the policies, then calls
 * validating webhooks side by side, then checks quotas, and converts last.
 */
#include "cmd/crdwait/judge/judge.h"

#include "cmd/crdwait/judge/service_trace.h"
#include "cmd/crdwait/model/call_errors.h"
#include "cmd/crdwait/model/metrics.h"

struct grader {
    struct judge_context *judge;
    struct verdict *verdict;
    const struct probe_results *results;
};

static void set_grade(struct hook *hook, enum grade grade, const char *reason)
{
    hook->grade = grade;
    hook->reason = reason;
}

static bool is_failed_call(const struct admission *admission)
{
    return admission->outcome == ADMISSION_WEBHOOK_FAILED ||
           admission->outcome == ADMISSION_CONVERSION_FAILED;
}

/* Whether the reply says that a call to this webhook failed. */
static bool is_blamed(struct arena *arena, const struct hook *hook,
                      const struct admission *admission)
{
    if (hook->type == HOOK_CONVERSION)
        return admission->outcome == ADMISSION_CONVERSION_FAILED;
    if (admission->outcome != ADMISSION_WEBHOOK_FAILED || !text_equal(admission->name, hook->name))
        return false;
    /* Two configurations may give their webhooks the same name. The host tells them apart. */
    const char *host = text_between(arena, admission->detail, "https://", ".svc:");
    if (!host)
        return true;
    return text_equal(host, text_format(arena, "%s.%s", text_or(hook->address->service, ""),
                                        text_or(hook->address->namespace, "")));
}

static void report_failed_call(const struct grader *grader, const struct admission *admission)
{
    struct judge_context *judge = grader->judge;
    const char *error = admission->detail;
    bool is_listed = false;
    FOR_EACH (hook, &grader->verdict->plan.hooks) {
        if (!is_blamed(judge->arena, hook, admission))
            continue;
        set_grade(hook, GRADE_DOWN, "a dry run could not call it");
        report_hook_down(judge, grader->verdict, hook, call_fault(judge, hook, error), error);
        is_listed = true;
    }
    /* Another webhook may stop a sample before it reaches the one that it was made for. */
    if (is_listed || grader->verdict->target.kind == TARGET_WEBHOOK)
        return;
    struct hook unlisted = {
        .type = admission->name ? HOOK_VALIDATING : HOOK_CONVERSION,
        .name = text_or(admission->name, "conversion"),
    };
    report_hook_down(judge, grader->verdict, &unlisted, call_fault(judge, NULL, error), error);
}

static bool has_unique_name(const struct hooks *hooks, const struct hook *hook)
{
    FOR_EACH (other, hooks)
        if (other != hook && other->webhook && text_equal(other->name, hook->name))
            return false;
    return true;
}

static bool has_denied(const struct hooks *hooks, const struct hook *hook,
                       const struct admission *admission)
{
    if (admission->outcome != ADMISSION_DENIED || !hook->webhook)
        return false;
    return text_equal(admission->name, hook->name) && has_unique_name(hooks, hook);
}

/* Several webhooks may have the name, but the request got at least as far as the first of them. */
static bool stopped_after(const struct hooks *hooks, const struct hook *hook,
                          const struct admission *admission)
{
    FOR_EACH (first, hooks) {
        if (!text_equal(first->name, admission->name))
            continue;
        if (first == hook)
            return admission->outcome == ADMISSION_DENIED;
        return first > hook; /* the list is in the order of the calls */
    }
    return false;
}

/* Whether the reply comes from a step that follows the webhook's. */
static bool got_past(const struct hooks *hooks, const struct hook *hook,
                     const struct admission *admission)
{
    switch (admission->outcome) {
    case ADMISSION_PASSED:
    case ADMISSION_QUOTA_EXCEEDED:
        return true;
    case ADMISSION_INVALID:
    case ADMISSION_POLICY_DENIED:
        return hook->type == HOOK_MUTATING && !admission->is_mutating;
    case ADMISSION_DENIED:
    case ADMISSION_WEBHOOK_FAILED:
        return hook->type == HOOK_MUTATING && stopped_after(hooks, hook, admission);
    default:
        return false;
    }
}

/* Whether the probe at `index` could not have got its reply without an answer from the webhook. */
static bool probe_passed(const struct grader *grader, const struct hook *hook, size_t index)
{
    const struct target *target = &grader->verdict->target;
    const struct probe_plan *plan = &grader->verdict->plan;
    const struct probe *probe = &plan->items[index];
    const struct probe_reply *reply = &grader->results->replies[index];
    if (probe->kind == PROBE_READ)
        return false;
    /* An object that is read may be stored in any of the stored versions. */
    if (probe->kind == PROBE_CONVERT)
        return hook->type == HOOK_CONVERSION && reply->admission.outcome == ADMISSION_PASSED &&
               !strings_contain(&target->live_crd->crd.stored_versions, probe->attributes.version);
    if (hook->type == HOOK_CONVERSION)
        return reply->admission.outcome == ADMISSION_PASSED &&
               !text_equal(probe->attributes.version, target->live_crd->crd.storage_version);
    if (hook->webhook->fails_open || !got_past(&plan->hooks, hook, &reply->admission))
        return false;
    return webhook_applies(hook->webhook, target, &probe->attributes, reply->operation) ==
           MATCH_YES;
}

static bool user_object_passed(const struct grader *grader, const struct hook *hook)
{
    const struct probe_plan *plan = &grader->verdict->plan;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->items[i].kind == PROBE_USER_OBJECT && probe_passed(grader, hook, i))
            return true;
    return false;
}

/* A synthetic object goes beside the user's to try conversion, and a webhook may crash on it. */
static bool fails_only_on_synthetic(const struct grader *grader, const struct probe *probe,
                                    const struct admission *admission)
{
    struct judge_context *judge = grader->judge;
    if (probe->kind != PROBE_SYNTHETIC || probe->user_object)
        return false;
    if (call_fault(judge, NULL, admission->detail) != &WEBHOOK_FAILING)
        return false;
    FOR_EACH (hook, &grader->verdict->plan.hooks)
        if (is_blamed(judge->arena, hook, admission) && user_object_passed(grader, hook))
            return true;
    return false;
}

/* A wrong path fails whatever the object is. */
static bool may_be_our_fault(const struct probe *probe, const struct probe_reply *reply)
{
    if (probe->kind != PROBE_SYNTHETIC || probe->user_object || reply->is_stored_copy)
        return false;
    return is_webhook_crash(&reply->admission) &&
           !text_contains(reply->admission.detail, "could not find the requested resource");
}

static void doubt_failure(struct arena *arena, struct finding *finding)
{
    finding->message = text_format(
        arena, "%s with an object that crdwait made up, so whether an apply works is unknown.",
        text_before(arena, finding->message, ", so "));
}

static const char *why_unproved(const struct grader *grader, const struct hook *hook)
{
    static const char *const by_outcome[] = {
        [ADMISSION_DENIED] = "another webhook denied the object first",
        [ADMISSION_POLICY_DENIED] = "an admission policy denied the object first",
        [ADMISSION_NO_DRY_RUN] = "a webhook does not support dry runs",
        [ADMISSION_CONDITION_ERROR] = "matchConditions fail on a made-up object",
        [ADMISSION_FORBIDDEN] = "you may not make a dry run",
        [ADMISSION_UNDECODABLE] = "no valid object could be made from the schema",
        [ADMISSION_INVALID] = "no valid object could be made from the schema",
        [ADMISSION_OTHER] = NULL,
    };
    const struct probe_plan *plan = &grader->verdict->plan;
    const struct webhook *webhook = hook->webhook;
    if (!plan->count)
        return "its rules and selectors leave out every create and update that could be tried";
    if (webhook && webhook->fails_open)
        return "with failurePolicy: Ignore, a dry run passes whether it answers or not";
    if (webhook && webhook->has_conditions)
        return "its matchConditions may have skipped the dry run";
    for (size_t i = 0; i < plan->count; i++) {
        const char *reason = by_outcome[grader->results->replies[i].admission.outcome];
        if (reason && !probe_only_reads(&plan->items[i]))
            return reason;
    }
    if (webhook && webhook_applies(webhook, &grader->verdict->target, &plan->items[0].attributes,
                                   "CREATE") == MATCH_NO)
        return "there is no stored object to try an update on";
    return "no dry run is sure to have reached it";
}

static struct hook_calls counted_calls(const struct grader *grader, const struct hook *hook)
{
    const char *key = hook_key(grader->judge->arena, hook->type, hook->name);
    const struct hook_calls *calls = map_get(&grader->results->calls, key);
    return calls ? *calls : (struct hook_calls){0};
}

/* An API server that routes by endpoints may get past a fault in the Service, such as no IP. */
static bool may_work(const struct webhook_health *health)
{
    return health->state != WEBHOOK_STATE_DOWN ||
           code_of_fault(health->fault) == &WEBHOOK_PORT_WRONG;
}

static const char *why_unknown(struct arena *arena, const struct webhook_health *health)
{
    if (health->failed_read)
        return read_problem(arena, health->failed_read);
    return "it is outside the cluster, so it has no endpoints to read";
}

/* For a webhook that no reply proves: the counters decide, or else its Service and caBundle. */
static void grade_indirectly(const struct grader *grader, struct hook *hook,
                             const struct webhook_health *health)
{
    struct judge_context *judge = grader->judge;
    struct hook_calls calls = counted_calls(grader, hook);
    if (calls.answered && !calls.failed && may_work(health)) {
        set_grade(hook, GRADE_PROVED, "the API server counted its answer");
    } else if (health->state == WEBHOOK_STATE_DOWN) {
        set_grade(hook, GRADE_DOWN, "it cannot be reached");
        report_hook_down(judge, grader->verdict, hook, code_of_fault(health->fault), NULL);
    } else if (calls.failed) {
        set_grade(hook, GRADE_DOWN, "the API server counts failed calls to it");
        report_hook_down(judge, grader->verdict, hook, &WEBHOOK_FAILING, NULL);
    } else if (health->state == WEBHOOK_STATE_UNKNOWN) {
        const char *reason = text_format(judge->arena, "%s, and %s", why_unproved(grader, hook),
                                         why_unknown(judge->arena, health));
        set_grade(hook, GRADE_UNCHECKED, reason);
    } else {
        set_grade(hook, GRADE_INFERRED, why_unproved(grader, hook));
    }
}

static void grade_passed(const struct grader *grader, struct hook *hook,
                         const struct webhook_health *health)
{
    /* A server that has not taken up a new webhook yet passes everything, so ask its counters. */
    bool is_doubtful =
        health->state == WEBHOOK_STATE_DOWN && hook->webhook && grader->judge->has_metrics;
    if (is_doubtful)
        grader->verdict->wants_metrics = true;
    if (is_doubtful && !counted_calls(grader, hook).answered)
        grade_indirectly(grader, hook, health);
    else
        set_grade(hook, GRADE_PROVED, "a dry run passed through it");
}

static void grade(const struct grader *grader, struct hook *hook)
{
    const struct probe_plan *plan = &grader->verdict->plan;
    bool passed = false;
    for (size_t i = 0; i < plan->count; i++) {
        if (has_denied(&plan->hooks, hook, &grader->results->replies[i].admission)) {
            set_grade(hook, GRADE_PROVED, "it denied a dry run");
            return;
        }
        if (probe_passed(grader, hook, i))
            passed = true;
    }

    struct webhook_health health = hook_health(grader->judge, hook);
    if (passed) {
        grade_passed(grader, hook, &health);
        return;
    }
    if (may_work(&health))
        grader->verdict->wants_metrics = true;
    grade_indirectly(grader, hook, &health);
}

static const char *with_metrics_hint(const struct judge_context *judge, const char *advice)
{
    if (judge->has_metrics)
        return advice;
    return text_format(judge->arena, "%s The permission to get /metrics can settle it too.",
                       advice);
}

static bool is_incidental(const struct grader *grader)
{
    return target_is_incidental(grader->judge->cache->spec, &grader->verdict->target);
}

static void report_inferred(const struct grader *grader, const struct hook *hook)
{
    struct arena *arena = grader->judge->arena;
    struct finding *finding =
        verdict_add(arena, grader->verdict, &WEBHOOK_INFERRED,
                    "A pod is ready behind %s, but nothing shows that it answers: %s.",
                    hook_describe(arena, hook), hook->reason);
    finding->advice =
        with_metrics_hint(grader->judge, "To prove it, pass a real object with -f, or an object "
                                         "that the webhook must refuse with --expect-denied.");
    if (!is_incidental(grader))
        return;
    /* The rest of a file does not decide --strict for the types that came with it. */
    finding->stays_warning = targets_have_types(grader->judge->targets);
    finding->group_key = hook->reason;
    if (!grader->verdict->plan.count || findings_find(&grader->verdict->findings, NOT_TRIED.code))
        finding->severity = SEVERITY_NOTE;
}

static void report_unchecked(const struct grader *grader, const struct hook *hook)
{
    struct judge_context *judge = grader->judge;
    const struct finding_type *type = is_incidental(grader) ? &NOT_TRIED : &WEBHOOK_UNCHECKED;
    struct finding *finding =
        verdict_add(judge->arena, grader->verdict, type, "Nothing shows whether %s is up: %s.",
                    hook_describe(judge->arena, hook), hook->reason);
    if (type == &NOT_TRIED)
        return;
    const char *flag = verdict_allow_flag(judge->arena, grader->verdict, type);
    finding->advice = with_metrics_hint(
        judge,
        text_format(judge->arena, "Prove it with -f or --expect-denied, or pass %s to accept this.",
                    flag));
    /* A missing permission is awaited, since the install may grant it. */
    struct webhook_health health = hook_health(judge, hook);
    if (finding_blocks(judge->cache->spec, finding) && !health.failed_read)
        grader->verdict->permanent_errors++;
}

/* Whether the verdict has an error that waiting may fix. */
static bool has_failure(const struct grader *grader)
{
    const struct verdict *verdict = grader->verdict;
    return verdict_blockers(grader->judge->cache->spec, verdict) > verdict->permanent_errors;
}

void grade_webhooks(struct judge_context *judge, struct verdict *verdict,
                    const struct probe_results *results)
{
    struct grader grader = {.judge = judge, .verdict = verdict, .results = results};
    struct probe_plan *plan = &verdict->plan;
    for (size_t i = 0; i < plan->count; i++) {
        const struct admission *admission = &results->replies[i].admission;
        if (!is_failed_call(admission) ||
            fails_only_on_synthetic(&grader, &plan->items[i], admission))
            continue;
        size_t before = verdict->findings.count;
        report_failed_call(&grader, admission);
        if (verdict->findings.count > before &&
            may_be_our_fault(&plan->items[i], &results->replies[i]))
            doubt_failure(judge->arena, VEC_LAST(&verdict->findings));
        if (plan->items[i].kind == PROBE_SYNTHETIC && is_webhook_crash(admission))
            verdict->upsets_webhook = true;
    }
    bool dry_run_fails = has_failure(&grader);
    FOR_EACH (hook, &plan->hooks)
        if (hook->grade != GRADE_DOWN)
            grade(&grader, hook);

    /* Beside a failure, a webhook that is merely unproved is not worth the metrics or a finding. */
    if (dry_run_fails || !judge->has_metrics)
        verdict->wants_metrics = false;
    if (verdict->wants_metrics && !results->metered)
        verdict->awaits_probes = true;
    if (has_failure(&grader))
        return;
    FOR_EACH (hook, &plan->hooks) {
        if (hook->grade == GRADE_INFERRED)
            report_inferred(&grader, hook);
        else if (hook->grade == GRADE_UNCHECKED)
            report_unchecked(&grader, hook);
    }
}
