/*
 * One grade for each webhook, from the best evidence there is:
 *
 *   1. a reply that names it, as having failed or denied;
 *   2. a reply that it had to pass for, which holds only if its failurePolicy is Fail;
 *   3. the server's call counters across the dry runs;
 *   4. its Service, endpoints and caBundle, which can show it down but only suggest that it is up.
 *
 * The server calls mutating hooks in turn, then checks the schema and the policies, then calls
 * validating hooks side by side, then checks quotas, and converts last.
 */
#include "cmd/crdwait/judge/service_trace.h"

struct grader {
    struct judge_context *judge;
    struct verdict *verdict;
    const struct probe_results *results;
};

static size_t count_named(const struct hooks *hooks, const char *name, enum hook_type type)
{
    size_t count = 0;
    FOR_EACH (hook, hooks)
        count += hook->type == type && text_equal(hook->name, name);
    return count;
}

/* Two configurations may use one name for their hooks. The error often holds the host. */
static bool is_blamed(struct arena *arena, const struct hook *hook,
                      const struct admission *admission)
{
    if (hook->type == HOOK_CONVERSION)
        return admission->outcome == ADMISSION_CONVERSION_FAILED;
    if (admission->outcome != ADMISSION_WEBHOOK_FAILED || !text_equal(admission->name, hook->name))
        return false;
    const char *host = text_between(arena, admission->detail, "https://", ".svc:");
    return !host ||
           text_equal(host, text_format(arena, "%s.%s", text_or(hook->address->service, ""),
                                        text_or(hook->address->namespace, "")));
}

static void blame(const struct grader *grader, const struct admission *admission)
{
    struct judge_context *judge = grader->judge;
    bool blamed = false;
    FOR_EACH (hook, &grader->verdict->plan.hooks) {
        if (!is_blamed(judge->arena, hook, admission))
            continue;
        hook->grade = GRADE_DOWN;
        hook->reason = "a dry run could not call it";
        report_hook_down(judge, grader->verdict, hook, call_fault(judge, hook, admission->detail),
                         admission->detail);
        blamed = true;
    }
    struct hook unlisted = {admission->name ? HOOK_VALIDATING : HOOK_CONVERSION,
                            text_or(admission->name, "conversion")};
    if (!blamed)
        report_hook_down(judge, grader->verdict, &unlisted,
                         call_fault(judge, NULL, admission->detail), admission->detail);
}

static bool is_denier(const struct hooks *hooks, const struct hook *hook,
                      const struct admission *admission)
{
    return admission->outcome == ADMISSION_DENIED && hook->webhook &&
           text_equal(admission->name, hook->name) &&
           count_named(hooks, hook->name, HOOK_MUTATING) +
                   count_named(hooks, hook->name, HOOK_VALIDATING) ==
               1;
}

static bool got_past(const struct hooks *hooks, const struct hook *hook,
                     const struct admission *admission)
{
    if (admission->outcome == ADMISSION_PASSED || admission->outcome == ADMISSION_QUOTA_EXCEEDED)
        return true;
    if (hook->type != HOOK_MUTATING)
        return false;
    if (admission->outcome != ADMISSION_DENIED && admission->outcome != ADMISSION_WEBHOOK_FAILED)
        return admission->outcome == ADMISSION_INVALID ||
               admission->outcome == ADMISSION_POLICY_DENIED;
    /* Whichever hook of that name it was, it came no earlier than the first of them. */
    FOR_EACH (first, hooks)
        if (text_equal(first->name, admission->name))
            return first > hook || (first == hook && admission->outcome == ADMISSION_DENIED);
    return false;
}

static bool was_passed(const struct grader *grader, const struct hook *hook,
                       const struct probe *probe, const struct probe_reply *reply)
{
    const struct target *target = &grader->verdict->target;
    if (probe->kind == PROBE_READ)
        return false;
    if (hook->type == HOOK_CONVERSION)
        return reply->admission.outcome == ADMISSION_PASSED &&
               !text_equal(probe->attributes.version, target->live_crd->crd.storage_version);
    return !hook->webhook->fails_open &&
           got_past(&grader->verdict->plan.hooks, hook, &reply->admission) &&
           webhook_applies(hook->webhook, target, &probe->attributes, reply->operation) ==
               MATCH_YES;
}

/* A made-up object goes beside the user's to try conversion, and a hook may choke on it alone. */
static bool is_excused(const struct grader *grader, const struct probe *probe,
                       const struct admission *admission)
{
    struct judge_context *judge = grader->judge;
    const struct probe_plan *plan = &grader->verdict->plan;
    if (probe->kind != PROBE_SYNTHETIC || probe->user_object ||
        call_fault(judge, NULL, admission->detail) != &WEBHOOK_FAILING)
        return false;
    FOR_EACH (hook, &plan->hooks)
        for (size_t i = 0; i < plan->count; i++)
            if (plan->items[i].kind == PROBE_USER_OBJECT &&
                is_blamed(judge->arena, hook, admission) &&
                was_passed(grader, hook, &plan->items[i], &grader->results->replies[i]))
                return true;
    return false;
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
    if (hook->webhook && hook->webhook->fails_open)
        return "with failurePolicy: Ignore, a dry run passes whether it answers or not";
    if (hook->webhook && hook->webhook->has_conditions)
        return "its matchConditions may have skipped the dry run";
    for (size_t i = 0; i < plan->count; i++)
        if (plan->items[i].kind != PROBE_READ &&
            by_outcome[grader->results->replies[i].admission.outcome])
            return by_outcome[grader->results->replies[i].admission.outcome];
    if (hook->webhook && !webhook_applies(hook->webhook, &grader->verdict->target,
                                          &plan->items[0].attributes, "CREATE"))
        return "there is no stored object to try an update on";
    return "no dry run is sure to have reached it";
}

static void set_grade(struct hook *hook, enum grade grade, const char *reason)
{
    hook->grade = grade;
    hook->reason = reason;
}

static void grade_unnamed(const struct grader *grader, struct hook *hook, bool passed)
{
    struct judge_context *judge = grader->judge;
    const struct hook_calls *calls =
        map_get(&grader->results->calls, hook_key(judge->arena, hook->type, hook->name));
    struct outlook outlook = address_outlook(judge, hook->address);
    /* A server that has not taken up a new hook yet passes everything, so doubt the impossible. */
    bool doubted = passed && outlook.fault && judge->has_metrics && hook->webhook;
    /* One that routes by endpoints can call a headless Service. */
    bool may_work = !outlook.fault || outlook.fault == &WEBHOOK_PORT_WRONG;
    bool has_failed = calls && calls->failed, has_answered = calls && calls->answered;
    grader->verdict->wants_metrics |= doubted || (!passed && may_work);

    if (passed && (!doubted || has_answered)) {
        set_grade(hook, GRADE_PROVED, "a dry run passed through it");
    } else if (has_failed || (outlook.fault && !(may_work && has_answered))) {
        set_grade(hook, GRADE_DOWN,
                  outlook.fault ? "it cannot be reached"
                                : "the API server counts failed calls to it");
        report_hook_down(judge, grader->verdict, hook,
                         outlook.fault ? outlook.fault : &WEBHOOK_FAILING, NULL);
    } else if (has_answered) {
        set_grade(hook, GRADE_PROVED, "the API server counted its answer");
    } else if (outlook.unknown) {
        set_grade(
            hook, GRADE_UNCHECKED,
            text_format(judge->arena, "%s, and %s", why_unproved(grader, hook), outlook.unknown));
    } else {
        set_grade(hook, GRADE_INFERRED, why_unproved(grader, hook));
    }
}

static void grade(const struct grader *grader, struct hook *hook)
{
    const struct probe_plan *plan = &grader->verdict->plan;
    bool passed = false;
    for (size_t i = 0; i < plan->count; i++) {
        const struct probe_reply *reply = &grader->results->replies[i];
        if (is_denier(&plan->hooks, hook, &reply->admission)) {
            set_grade(hook, GRADE_PROVED, "it denied a dry run");
            return;
        }
        passed |= was_passed(grader, hook, &plan->items[i], reply);
    }
    grade_unnamed(grader, hook, passed);
}

static void report_unproved(const struct grader *grader, const struct hook *hook)
{
    struct judge_context *judge = grader->judge;
    const char *subject = hook_describe(judge->arena, hook);
    const char *more = judge->has_metrics ? "" : " The right to get /metrics can settle it too.";
    if (hook->grade == GRADE_INFERRED) {
        struct finding *finding =
            verdict_add(judge, grader->verdict, &WEBHOOK_INFERRED,
                        "A pod is ready behind %s, but nothing shows that it answers: %s.", subject,
                        hook->reason);
        finding->advice = text_format(judge->arena,
                                      "To prove it, pass a real object with -f, or one that it "
                                      "must refuse with --expect-denied.%s",
                                      more);
    } else if (hook->grade == GRADE_UNCHECKED) {
        struct finding *finding =
            verdict_add(judge, grader->verdict, &WEBHOOK_UNCHECKED,
                        "Nothing shows whether %s is up: %s.", subject, hook->reason);
        finding->advice = text_format(
            judge->arena,
            "Prove it with -f or --expect-denied, or accept this with --allow webhook-unchecked.%s",
            more);
        grader->verdict->permanent_errors += finding_blocks(judge->cache->spec, finding) &&
                                             !address_outlook(judge, hook->address).may_change;
    }
}

void grade_webhooks(struct judge_context *judge, struct verdict *verdict,
                    const struct probe_results *results)
{
    struct grader grader = {judge, verdict, results};
    for (size_t i = 0; i < verdict->plan.count; i++) {
        const struct admission *admission = &results->replies[i].admission;
        if ((admission->outcome == ADMISSION_WEBHOOK_FAILED ||
             admission->outcome == ADMISSION_CONVERSION_FAILED) &&
            !is_excused(&grader, &verdict->plan.items[i], admission))
            blame(&grader, admission);
    }
    bool dry_run_fails = verdict_blockers(judge->cache->spec, verdict) > verdict->permanent_errors;
    FOR_EACH (hook, &verdict->plan.hooks)
        if (hook->grade != GRADE_DOWN)
            grade(&grader, hook);

    /* Beside a failure, what is merely unproved would be noise, and not worth reading metrics for.
     */
    verdict->wants_metrics &= judge->has_metrics && !dry_run_fails;
    verdict->awaits_probes |= verdict->wants_metrics && !results->metered;
    if (verdict_blockers(judge->cache->spec, verdict) == verdict->permanent_errors)
        FOR_EACH (hook, &verdict->plan.hooks)
            report_unproved(&grader, hook);
}
