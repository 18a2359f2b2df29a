#include "cmd/crdwait/report/status.h"

#include "common/cli/report.h"

static const char *cause_on_one_line(struct arena *arena, const struct finding *finding)
{
    struct buf line = buf_new(arena);
    buf_format(&line, "[%s] %s", finding->type->code, finding->message);
    if (text_ends_with(finding->message, ".") || text_ends_with(finding->message, ":"))
        buf_truncate(&line, line.length - 1);
    FOR_EACH (detail, &finding->details)
        if (!text_starts_with(*detail, QUOTED))
            buf_format(&line, " -> %s", *detail);
    return buf_text(&line);
}

static const char *describe_success(struct arena *arena, const struct verdict *verdict,
                                    enum stage stage)
{
    const char *version = verdict->target.resource.version;
    if (stage == STAGE_DELETED)
        return stage_names[stage];
    if (verdict->target.kind == TARGET_API_SERVICE)
        return "available";
    if (stage == STAGE_ESTABLISHED || verdict->target.kind != TARGET_TYPE)
        return stage_names[stage];
    const char *namespace =
        verdict->plan.count ? verdict->plan.items[0].attributes.namespace : NULL;
    return text_format(arena, "%s at %s%s", stage_names[stage], version,
                       in_namespace(arena, namespace));
}

static void add_hooks(struct arena *arena, const struct hooks *hooks, struct target_status *target)
{
    struct value *list = value_put(arena, target->json, "webhooks", VALUE_ARRAY);
    FOR_EACH (hook, hooks) {
        const char *reason = text_or(hook->reason, "the dry run has not been answered");
        struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
        value_put_text(arena, item, "name", hook->name);
        value_put_text(arena, item, "type", hook_type_names[hook->type]);
        if (hook->webhook)
            value_put_text(arena, item, "configuration", hook->owner.name);
        value_put_text(arena, item, "failurePolicy", hook_fails_open(hook) ? "Ignore" : "Fail");
        value_put_text(arena, item, "grade", grade_names[hook->grade]);
        value_put_text(arena, item, "reason", reason);
        VEC_ADD(arena, &target->details,
                text_format(arena, "%s: %s (%s)", grade_names[hook->grade],
                            hook_describe(arena, hook), reason));
    }
}

static const char *describe_workload(struct arena *arena, const struct controller *controller,
                                     struct object_ref workload)
{
    return text_format(arena, "%s%s", object_ref_format(arena, workload),
                       controller->source == CONTROLLER_FROM_GUESS ? " (a guess)" : "");
}

static void add_controller(struct arena *arena, const struct controller *controller,
                           struct target_status *target)
{
    static const char *const source_names[] = {
        [CONTROLLER_FROM_FLAG] = "flag",
        [CONTROLLER_FROM_MANIFEST] = "manifest",
        [CONTROLLER_FROM_GUESS] = "guess",
    };
    if (controller->source == CONTROLLER_NOT_IDENTIFIED)
        return;
    struct value *json = value_put(arena, target->json, "controller", VALUE_OBJECT);
    value_put_text(arena, json, "source", source_names[controller->source]);
    struct value *list = value_put(arena, json, "workloads", VALUE_ARRAY);
    FOR_EACH (workload, &controller->workloads) {
        object_ref_put(arena, list, NULL, *workload);
        VEC_ADD(
            arena, &target->details,
            text_format(arena, "controller: %s", describe_workload(arena, controller, *workload)));
    }
}

static const struct finding *first_blocker(const struct wait_spec *spec,
                                           const struct verdict *verdict)
{
    FOR_EACH (finding, &verdict->findings)
        if (finding_blocks(spec, finding))
            return finding;
    return NULL;
}

static void set_cause(struct arena *arena, const struct finding *cause,
                      struct target_status *target)
{
    target->summary = cause_on_one_line(arena, cause);
    target->cause_key =
        text_format(arena, "%s %s", cause->type->code, text_or(cause->group_key, target->label));
    if (text_starts_with(cause->group_key, "service/"))
        target->service = text_copy(arena, cause->group_key);
    value_put_text(arena, target->json, "cause", cause->type->code);
}

static struct target_status target_status_of(struct arena *arena, const struct verdict *verdict,
                                             const struct wait_spec *spec)
{
    static const char *const kind_names[] = {
        [TARGET_BUILT_IN] = "objects",
        [TARGET_WEBHOOK] = "webhook",
        [TARGET_API_SERVICE] = "apiservice",
    };
    const struct target *judged = &verdict->target;
    const struct finding *cause = first_blocker(spec, verdict);
    struct target_status target = {
        .label = text_copy(arena, judged->label),
        .kind = judged->kind,
        .sought = target_sought(arena, judged, spec),
        .passes = !cause,
        .is_missing = verdict->is_missing,
        .awaits_probes = verdict->awaits_probes,
        .is_asked_for = !target_is_incidental(spec, judged),
        .harm = judged->live_crd ? judged->live_crd->difference.harm : HARM_NONE,
        .json = value_new(arena, VALUE_OBJECT),
    };
    findings_copy(arena, &target.findings, &verdict->findings);

    value_put_text(arena, target.json, "name", judged->name);
    if (target.is_asked_for)
        value_put_text(arena, target.json, "version", text_or(judged->resource.version, NULL));
    else
        value_put_text(arena, target.json, "type", kind_names[judged->kind]);
    value_put_bool(arena, target.json, "met", target.passes);
    if (cause)
        set_cause(arena, cause, &target);
    else
        target.summary = describe_success(arena, verdict, spec->stage);
    if (verdict->plan.fingerprint)
        add_hooks(arena, &verdict->plan.hooks, &target);
    add_controller(arena, &verdict->controller, &target);
    return target;
}

static void count_webhooks(struct wait_status *status, const struct verdicts *verdicts)
{
    struct arena *scratch = arena_new();
    struct map best = {0};
    FOR_EACH (verdict, verdicts) {
        if (verdict->plan.hooks_unknown)
            status->has_unknown_webhooks = true;
        FOR_EACH (hook, &verdict->plan.hooks) {
            const char *key =
                object_key(scratch, hook->owner.name, hook_key(scratch, hook->type, hook->name));
            const struct hook *seen = map_get(&best, key);
            if (!seen || hook->grade > seen->grade)
                map_set(scratch, &best, key, hook);
        }
    }
    FOR_EACH (entry, &best)
        status->webhooks[((const struct hook *)entry->value)->grade]++;
    arena_free(scratch);
}

static void count_objects(struct wait_status *status, const struct verdict *verdict)
{
    size_t all = verdict->target.wanted->user_objects.count;
    size_t unguarded = verdict->plan.unguarded_objects;
    size_t untried = verdict->plan.fingerprint ? verdict->untried_objects : all;
    status->unguarded_objects += unguarded;
    status->untried_objects += untried;
    status->tried_objects += all - unguarded - untried;
}

/* The user did not choose the fields of a synthetic object, or the version of a later probe. */
static bool warning_concerns_user(const struct probe_plan *plan, size_t probe, const char *warning)
{
    if (plan->items[probe].kind == PROBE_USER_OBJECT)
        return true;
    return probe == 0 && text_contains(warning, "deprecated");
}

static void add_warnings(struct wait_status *status, const struct probe_plan *plan,
                         const struct probe_results *results)
{
    for (size_t i = 0; i < plan->count; i++)
        FOR_EACH (warning, &results->replies[i].warnings)
            if (warning_concerns_user(plan, i, *warning))
                VEC_ADD(status->arena, &status->warnings, text_copy(status->arena, *warning));
}

struct wait_status *wait_status_new(const struct verdicts *verdicts, const struct cache *cache,
                                    const struct map *results_by_target)
{
    struct arena *arena = arena_new();
    struct wait_status *status = NEW(arena, struct wait_status);
    status->arena = arena;
    count_webhooks(status, verdicts);
    FOR_EACH (verdict, verdicts) {
        if (verdict->target.kind == TARGET_BUILT_IN)
            count_objects(status, verdict);
        if (verdict_is_idle(verdict))
            continue;
        struct target_status target = target_status_of(arena, verdict, cache->spec);
        VEC_ADD(arena, &status->targets, target);
        if (target.passes)
            status->passing++;
        FOR_EACH (workload, &verdict->controller.workloads)
            strings_add_once(arena, &status->controllers,
                             describe_workload(arena, &verdict->controller, *workload));
        const struct probe_results *results = map_get(results_by_target, verdict->target.label);
        if (results && !verdict->awaits_probes && verdict->target.kind != TARGET_WEBHOOK)
            add_warnings(status, &verdict->plan, results);
    }
    return status;
}

void wait_status_free(struct wait_status *status)
{
    if (status)
        arena_free(status->arena);
}

struct target_count count_main_targets(const struct wait_status *status)
{
    struct target_count count = {0};
    FOR_EACH (target, &status->targets) {
        if (!target->is_asked_for)
            continue;
        count.all++;
        if (target->passes)
            count.passing++;
    }
    if (count.all)
        return count;
    return (struct target_count){.all = status->targets.count, .passing = status->passing};
}
