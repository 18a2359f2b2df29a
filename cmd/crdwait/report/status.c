#include "cmd/crdwait/report/status.h"

#include "common/cli/report.h"

static const char *cause_on_one_line(struct arena *arena, const struct finding *finding)
{
    struct buf line = buf_new(arena);
    buf_format(&line, "[%s] %s", finding->type->code, finding->message);
    if (text_ends_with(finding->message, "."))
        buf_truncate(&line, line.length - 1);
    if (finding->field)
        buf_format(&line, " -> %s", finding->field);
    FOR_EACH (detail, &finding->details)
        if (!text_starts_with(*detail, QUOTED))
            buf_format(&line, " -> %s", *detail);
    return buf_text(&line);
}

/* One dead pod holds all of an operator's CRDs, and its details are long, so they are told once. */
static const char *describe_cause(struct arena *arena, const struct finding *cause,
                                  struct map *causes_told)
{
    if (!cause->group_key || !cause->details.count)
        return cause_on_one_line(arena, cause);
    const char *key = text_format(arena, "%s %s", cause->type->code, cause->group_key);
    bool is_new = map_add_key(arena, causes_told, key);
    if (is_new)
        return cause_on_one_line(arena, cause);
    return text_format(arena, "[%s] as above", cause->type->code);
}

static size_t count_graded(const struct hooks *hooks, enum grade grade)
{
    size_t count = 0;
    FOR_EACH (hook, hooks)
        if (hook->grade == grade)
            count++;
    return count;
}

static const char *describe_hooks(struct arena *arena, const struct probe_plan *plan)
{
    static const enum grade best_first[] = {GRADE_PROVED, GRADE_INFERRED, GRADE_DOWN,
                                            GRADE_UNCHECKED};
    if (!plan->hooks.count)
        return plan->hooks_unknown ? "webhooks unknown" : "no webhook matches";
    struct buf counts = buf_new(arena);
    FOR_EACH_IN (grade, best_first) {
        size_t count = count_graded(&plan->hooks, *grade);
        if (!count)
            continue;
        buf_separate(&counts, ", ");
        buf_format(&counts, "%s %s", text_count(arena, count, "webhook"), grade_names[*grade]);
    }
    return buf_text(&counts);
}

static const char *describe_success(struct arena *arena, const struct verdict *verdict,
                                    enum stage stage)
{
    const char *version = verdict->target.resource.version;
    if (stage == STAGE_ESTABLISHED || stage == STAGE_DELETED)
        return stage_names[stage];
    if (stage == STAGE_SERVED)
        return text_format(arena, "served at %s", version);
    const char *namespace = verdict->plan.items[0].attributes.namespace;
    return text_format(arena, "%s at %s%s; %s", stage_names[stage], version,
                       in_namespace(arena, namespace), describe_hooks(arena, &verdict->plan));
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
    const char *remark = controller->source == CONTROLLER_FROM_GUESS ? " (a guess)" : "";
    struct value *json = value_put(arena, target->json, "controller", VALUE_OBJECT);
    value_put_text(arena, json, "source", source_names[controller->source]);
    struct value *list = value_put(arena, json, "workloads", VALUE_ARRAY);
    FOR_EACH (workload, &controller->workloads) {
        object_ref_put(arena, list, NULL, *workload);
        VEC_ADD(
            arena, &target->details,
            text_format(arena, "controller: %s%s", object_ref_format(arena, *workload), remark));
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

static struct target_status target_status_of(struct arena *arena, const struct verdict *verdict,
                                             const struct wait_spec *spec, struct map *causes_told)
{
    const struct finding *cause = first_blocker(spec, verdict);
    struct target_status target = {
        .label = text_copy(arena, verdict->target.label),
        .wanted = verdict->target.wanted,
        .sought = target_sought(arena, &verdict->target, spec),
        .passes = !cause,
        .is_missing = verdict->is_missing,
        .awaits_probes = verdict->awaits_probes,
        .json = value_new(arena, VALUE_OBJECT),
    };
    if (cause)
        target.summary = describe_cause(arena, cause, causes_told);
    else
        target.summary = describe_success(arena, verdict, spec->stage);
    FOR_EACH (finding, &verdict->findings)
        finding_copy(arena, &target.findings, finding);

    value_put_text(arena, target.json, "name", verdict->target.name);
    value_put_text(arena, target.json, "version", text_or(verdict->target.resource.version, NULL));
    value_put_bool(arena, target.json, "met", target.passes);
    if (cause)
        value_put_text(arena, target.json, "cause", cause->type->code);
    if (verdict->is_probed)
        add_hooks(arena, &verdict->plan.hooks, &target);
    add_controller(arena, &verdict->controller, &target);
    return target;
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
    struct map causes_told = {0};
    status->arena = arena;
    FOR_EACH (verdict, verdicts) {
        struct target_status target = target_status_of(arena, verdict, cache->spec, &causes_told);
        VEC_ADD(arena, &status->targets, target);
        if (target.passes)
            status->passing++;
        const struct probe_results *results = map_get(results_by_target, verdict->target.label);
        if (results && !verdict->awaits_probes)
            add_warnings(status, &verdict->plan, results);
    }
    return status;
}

void wait_status_free(struct wait_status *status)
{
    if (status)
        arena_free(status->arena);
}
