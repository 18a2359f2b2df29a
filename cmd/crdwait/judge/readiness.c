#include "cmd/crdwait/judge/readiness.h"

#include "cmd/crdwait/judge/service_trace.h"

bool finding_blocks(const struct wait_spec *spec, const struct finding *finding)
{
    return finding->severity == SEVERITY_ERROR &&
           !strings_contain(&spec->allowed, finding->type->code);
}

size_t verdict_blockers(const struct wait_spec *spec, const struct verdict *verdict)
{
    size_t count = 0;
    FOR_EACH (finding, &verdict->findings)
        count += finding_blocks(spec, finding);
    return count;
}

struct finding *verdict_add(struct judge_context *judge, struct verdict *verdict,
                            const struct finding_type *type, const char *format, ...)
{
    struct arena *arena = judge->arena;
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding = finding_vadd(arena, &verdict->findings, type,
                                           target_ref(arena, &verdict->target), format, arguments);
    va_end(arguments);
    finding->group_key = finding->message;
    return finding;
}

bool verdict_has(const struct verdict *verdict, const struct finding_type *type, const char *cause)
{
    FOR_EACH (finding, &verdict->findings)
        if (finding->type == type && text_equal(finding->group_key, cause))
            return true;
    return false;
}

static void note_unanswered(struct judge_context *judge, struct verdict *verdict)
{
    struct arena *arena = judge->arena;
    struct finding *finding = verdict_add(judge, verdict, &DRY_RUN_UNANSWERED,
                                          "The server has not answered the dry run yet.");
    FOR_EACH (hook, &verdict->plan.hooks)
        if (hook->webhook)
            VEC_ADD(arena, &finding->details,
                    text_format(arena, "it waits up to %ds for %s",
                                (int)hook->webhook->timeout_seconds, hook_describe(arena, hook)));
    finding->advice = verdict->plan.hooks.count
                          ? "Raise --timeout to hear which webhook is slow. A firewall between the "
                            "API server and its pod looks like this."
                          : "Raise --timeout.";
    verdict->awaits_probes = true;
}

static void judge_admitted(struct judge_context *judge, struct verdict *verdict,
                           const struct probe_results *results)
{
    verdict->is_probed = true;
    verdict->plan = plan_probes(judge->arena, judge->cache, &verdict->target, results);
    check_webhooks_registered(judge, verdict);
    /* Asked for now, the Services load beside the controller instead of after the dry runs. */
    FOR_EACH (hook, &verdict->plan.hooks)
        address_outlook(judge, hook->address);
    if (!results || !text_equal(results->fingerprint, verdict->plan.fingerprint)) {
        note_unanswered(judge, verdict);
        return;
    }
    check_dry_run_replies(judge, verdict, results);
    grade_webhooks(judge, verdict, results);
}

static void judge_target(struct judge_context *judge, struct verdict *verdict)
{
    const struct wait_spec *spec = judge->cache->spec;
    const struct probe_results *results = map_get(judge->results_by_target, verdict->target.label);
    if (spec->stage == STAGE_DELETED) {
        check_deleted(judge, verdict);
        return;
    }
    check_established(judge, verdict);
    if (spec->stage >= STAGE_SERVED && !verdict_blockers(spec, verdict))
        check_served(judge, verdict);
    if (spec->stage < STAGE_ADMITTED || verdict_blockers(spec, verdict))
        return;

    judge_admitted(judge, verdict, results);
    if (spec->stage == STAGE_READY)
        check_controller(judge, verdict);
    /* An operator registers its webhooks as it starts, so a dry run from before then is void. */
    if (results && results->without_controller && !verdict->controller.holds_the_wait &&
        !verdict->awaits_probes)
        note_unanswered(judge, verdict);
    /* A denial is final only from the finished install: an old pod may be answering. */
    if (verdict->controller.holds_the_wait ||
        findings_find(&verdict->findings, DRY_RUN_UNANSWERED.code) ||
        findings_find(&verdict->findings, WEBHOOK_MISSING.code))
        verdict->ends_wait = false;
}

struct verdicts check_readiness(struct judge_context *judge)
{
    struct cache *cache = judge->cache;
    enum stage stage = cache->spec->stage;
    cache->incomplete = cache->wants_discovery = false;
    struct targets targets = targets_resolve(judge->arena, cache);
    struct verdicts verdicts = {0};
    if (stage == STAGE_ADMITTED || stage == STAGE_READY)
        live_configs(judge->arena, cache);
    if (stage == STAGE_READY)
        controller_prefetch(judge);
    if (cache->incomplete)
        return verdicts;

    judge->targets = &targets;
    FOR_EACH (target, &targets) {
        struct verdict verdict = {.target = *target};
        judge_target(judge, &verdict);
        VEC_ADD(judge->arena, &verdicts, verdict);
    }
    judge->targets = NULL;
    return verdicts;
}
