/* Takes each target through the stages, up to the one that --for names or the first that fails. */
#include "cmd/crdwait/judge/judge.h"

#include "cmd/crdwait/judge/service_trace.h"
#include "cmd/crdwait/model/install_targets.h"

static void note_unanswered(struct arena *arena, struct verdict *verdict)
{
    struct finding *finding = verdict_add(arena, verdict, &DRY_RUN_UNANSWERED,
                                          "The server has not answered the dry run yet.");
    FOR_EACH (hook, &verdict->plan.hooks)
        if (hook->webhook)
            VEC_ADD(arena, &finding->details,
                    text_format(arena, "it waits up to %ds for %s",
                                (int)hook->webhook->timeout_seconds, hook_describe(arena, hook)));
    if (verdict->plan.hooks.count)
        finding->advice = "Raise --timeout to hear which webhook is slow. A firewall between the "
                          "API server and the webhook's pod looks like this.";
    else
        finding->advice = "Raise --timeout.";
    verdict->awaits_probes = true;
}

static void check_admitted(struct judge_context *judge, struct verdict *verdict,
                           const struct probe_results *results)
{
    static const struct probe_results nothing_to_try = {.metered = true};
    verdict->plan = plan_probes(judge, &verdict->target, results);
    verdict->is_probed = verdict->plan.count > 0;
    check_webhooks_registered(judge, verdict);
    /* Asking now lets the Services load beside the controller, and not after the dry runs. */
    FOR_EACH (hook, &verdict->plan.hooks)
        hook_health(judge, hook);
    if (!verdict->is_probed) {
        results = &nothing_to_try;
    } else if (!results || !text_equal(results->fingerprint, verdict->plan.fingerprint)) {
        note_unanswered(judge->arena, verdict);
        return;
    }
    check_dry_run_replies(judge, verdict, results);
    grade_webhooks(judge, verdict, results);
    check_foreign_pods(judge, verdict);
}

/* An operator registers its webhooks as it starts, so a dry run from before then is void. */
static bool predate_controller(const struct probe_results *results, const struct verdict *verdict)
{
    if (!results || !verdict->is_probed)
        return false;
    return results->without_controller && !verdict->controller.holds_the_wait;
}

static bool install_is_unfinished(const struct verdict *verdict)
{
    return verdict->controller.holds_the_wait ||
           findings_find(&verdict->findings, DRY_RUN_UNANSWERED.code) ||
           findings_find(&verdict->findings, WEBHOOK_MISSING.code);
}

static void check_type_is_served(struct judge_context *judge, struct verdict *verdict)
{
    const struct wait_spec *spec = judge->cache->spec;
    if (spec->stage == STAGE_DELETED) {
        check_deleted(judge, verdict);
        return;
    }
    check_established(judge, verdict);
    if (spec->stage != STAGE_ESTABLISHED && !verdict_blockers(spec, verdict))
        check_served(judge, verdict);
}

static void check_target(struct judge_context *judge, struct verdict *verdict)
{
    const struct wait_spec *spec = judge->cache->spec;
    enum target_kind kind = verdict->target.kind;
    if (kind == TARGET_TYPE)
        check_type_is_served(judge, verdict);
    else if (kind == TARGET_BUILT_IN)
        check_built_in_served(judge, verdict);
    else if (kind == TARGET_API_SERVICE)
        check_api_service(judge, verdict);
    if (!stage_has_dry_runs(spec->stage) || verdict_blockers(spec, verdict))
        return;

    const struct probe_results *results = map_get(judge->results_by_target, verdict->target.label);
    if (kind != TARGET_API_SERVICE)
        check_admitted(judge, verdict, results);
    if (spec->stage == STAGE_READY) {
        check_controller(judge, verdict);
        check_signs_of_webhook(judge, verdict);
    }
    if (!verdict->awaits_probes && predate_controller(results, verdict))
        note_unanswered(judge->arena, verdict);
    /* A denial is final only once the install is finished, since an old pod may be answering. */
    if (install_is_unfinished(verdict))
        verdict->ends_wait = false;
}

/* A built-in object has no controller of its own, so the whole install counts for it. */
static void await_whole_install(struct verdicts *verdicts)
{
    bool is_unfinished = false;
    FOR_EACH (verdict, verdicts)
        if (verdict->is_missing || install_is_unfinished(verdict))
            is_unfinished = true;
    FOR_EACH (verdict, verdicts)
        if (is_unfinished && verdict->target.kind == TARGET_BUILT_IN && verdict->is_probed)
            verdict->ends_wait = false;
}

static void start_judging(struct cache *cache)
{
    cache->incomplete = !cache->discovery;
    cache->wants_discovery = false;
}

struct verdicts check_readiness(struct judge_context *judge)
{
    struct cache *cache = judge->cache;
    start_judging(cache);
    if (judge->controller_cache)
        start_judging(judge->controller_cache);
    struct targets targets = targets_resolve(judge->arena, cache);
    /* What the later stages need is asked for now, so that it loads beside the CRDs. */
    if (stage_has_dry_runs(cache->spec->stage))
        judge->configs = live_configs(judge->arena, cache);
    if (cache->spec->stage == STAGE_READY && targets.count)
        prefetch_controller(judge);
    if (!cache->incomplete)
        add_install_targets(judge->arena, cache, &judge->configs, &targets);
    struct verdicts verdicts = {0};
    if (cache->incomplete)
        return verdicts;

    judge->targets = &targets;
    FOR_EACH (target, &targets) {
        struct verdict verdict = {.target = *target};
        check_target(judge, &verdict);
        VEC_ADD(judge->arena, &verdicts, verdict);
    }
    if (verdicts.count && !targets_have_types(&targets))
        check_required_by_install(judge, &verdicts);
    await_whole_install(&verdicts);
    judge->targets = NULL;
    if (judge->controller_cache && judge->controller_cache->incomplete)
        cache->incomplete = true;
    return verdicts;
}
