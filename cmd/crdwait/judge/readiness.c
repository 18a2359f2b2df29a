#include "cmd/crdwait/judge/readiness.h"

#include "cmd/crdwait/judge/service_trace.h"

bool finding_blocks(const struct wishes *wishes, const struct finding *finding)
{
    return finding->severity == SEVERITY_ERROR &&
           !strings_contain(&wishes->allowed, finding->type->code);
}

size_t verdict_blockers(const struct wishes *wishes, const struct verdict *verdict)
{
    size_t count = 0;
    FOR_EACH (finding, &verdict->findings)
        count += finding_blocks(wishes, finding);
    return count;
}

struct finding *verdict_add(struct judging *judging, struct verdict *verdict,
                            const struct finding_type *type, const char *format, ...)
{
    struct arena *arena = judging->arena;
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

static void note_unanswered(struct judging *judging, struct verdict *verdict)
{
    struct arena *arena = judging->arena;
    struct finding *finding = verdict_add(judging, verdict, &DRY_RUN_UNANSWERED,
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
    verdict->awaits_proof = true;
}

static void judge_admitted(struct judging *judging, struct verdict *verdict,
                           const struct proof *proof)
{
    verdict->is_probed = true;
    verdict->plan = plan_probes(judging->arena, judging->facts, &verdict->target, proof);
    judge_registration(judging, verdict);
    /* Asked for now, the Services load beside the controller instead of after the dry runs. */
    FOR_EACH (hook, &verdict->plan.hooks)
        address_outlook(judging, hook->address);
    if (!proof || !text_equal(proof->fingerprint, verdict->plan.fingerprint)) {
        note_unanswered(judging, verdict);
        return;
    }
    judge_replies(judging, verdict, proof);
    judge_hooks(judging, verdict, proof);
}

static void judge_target(struct judging *judging, struct verdict *verdict)
{
    const struct wishes *wishes = judging->facts->wishes;
    const struct proof *proof = map_get(judging->proofs, verdict->target.label);
    if (wishes->stage == STAGE_DELETED) {
        judge_deleted(judging, verdict);
        return;
    }
    judge_established(judging, verdict);
    if (wishes->stage >= STAGE_SERVED && !verdict_blockers(wishes, verdict))
        judge_served(judging, verdict);
    if (wishes->stage < STAGE_ADMITTED || verdict_blockers(wishes, verdict))
        return;

    judge_admitted(judging, verdict, proof);
    if (wishes->stage == STAGE_READY)
        judge_controller(judging, verdict);
    /* An operator registers its webhooks as it starts, so a dry run from before then is void. */
    if (proof && proof->without_controller && !verdict->controller.holds_the_wait &&
        !verdict->awaits_proof)
        note_unanswered(judging, verdict);
    /* A denial is final only from the finished install: an old pod may be answering. */
    if (verdict->controller.holds_the_wait ||
        findings_find(&verdict->findings, DRY_RUN_UNANSWERED.code) ||
        findings_find(&verdict->findings, WEBHOOK_MISSING.code))
        verdict->ends_wait = false;
}

struct verdicts judge_cluster(struct judging *judging)
{
    struct facts *facts = judging->facts;
    enum stage stage = facts->wishes->stage;
    facts->incomplete = facts->wants_discovery = false;
    struct targets targets = targets_resolve(judging->arena, facts);
    struct verdicts verdicts = {0};
    if (stage == STAGE_ADMITTED || stage == STAGE_READY)
        live_configs(judging->arena, facts);
    if (stage == STAGE_READY)
        controller_prefetch(judging);
    if (facts->incomplete)
        return verdicts;

    judging->targets = &targets;
    FOR_EACH (target, &targets) {
        struct verdict verdict = {.target = *target};
        judge_target(judging, &verdict);
        VEC_ADD(judging->arena, &verdicts, verdict);
    }
    judging->targets = NULL;
    return verdicts;
}
