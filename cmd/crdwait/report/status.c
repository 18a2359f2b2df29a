#include "cmd/crdwait/report/status.h"

static const char *cause_on_one_line(struct arena *arena, const struct finding *finding)
{
    struct buf line = buf_new(arena);
    size_t length = strlen(finding->message);
    buf_format(&line, "[%s] %.*s", finding->type->code,
               (int)length - text_ends_with(finding->message, "."), finding->message);
    if (finding->field)
        buf_format(&line, " -> %s", finding->field);
    FOR_EACH (detail, &finding->details)
        if (!text_starts_with(*detail, QUOTED))
            buf_format(&line, " -> %s", *detail);
    return buf_text(&line);
}

static const char *describe_hooks(struct arena *arena, const struct verdict *verdict)
{
    const struct hooks *hooks = &verdict->plan.hooks;
    struct buf counts = buf_new(arena);
    for (size_t grade = GRADE_PROVED + 1; grade-- > 0;) {
        size_t count = 0;
        FOR_EACH (hook, hooks)
            count += hook->grade == grade;
        if (count) {
            buf_separate(&counts, ", ");
            buf_format(&counts, "%s %s", text_count(arena, count, "webhook"), grade_names[grade]);
        }
    }
    return text_or(buf_text(&counts),
                   verdict->plan.hooks_unknown ? "webhooks unknown" : "no webhook matches");
}

static const char *describe_success(struct arena *arena, const struct verdict *verdict,
                                    const struct cache *cache)
{
    enum stage stage = cache->spec->stage;
    if (stage == STAGE_ESTABLISHED || stage == STAGE_DELETED)
        return stage_names[stage];
    if (stage == STAGE_SERVED)
        return text_format(arena, "served at %s", verdict->target.resource.version);
    const char *namespace = verdict->plan.items[0].attributes.namespace;
    return text_format(arena, "%s at %s%s%s; %s", stage_names[stage],
                       verdict->target.resource.version, namespace ? " in namespace " : "",
                       text_or(namespace, ""), describe_hooks(arena, verdict));
}

static void add_hooks(struct arena *arena, const struct verdict *verdict,
                      struct target_status *target)
{
    struct value *list = value_put(arena, target->json, "webhooks", VALUE_ARRAY);
    FOR_EACH (hook, &verdict->plan.hooks) {
        const char *reason = text_or(hook->reason, "the dry run has not been answered");
        struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
        value_put_text(arena, item, "name", hook->name);
        value_put_text(arena, item, "type", hook_type_names[hook->type]);
        value_put_text(arena, item, "configuration", hook->webhook ? hook->owner.name : NULL);
        value_put_text(arena, item, "failurePolicy",
                       hook->webhook && hook->webhook->fails_open ? "Ignore" : "Fail");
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
    if (!controller->source)
        return;
    struct value *json = value_put(arena, target->json, "controller", VALUE_OBJECT);
    value_put_text(arena, json, "source", controller->source);
    struct value *list = value_put(arena, json, "workloads", VALUE_ARRAY);
    FOR_EACH (workload, &controller->workloads) {
        object_ref_put(arena, list, NULL, *workload);
        VEC_ADD(arena, &target->details,
                text_format(arena, "controller: %s%s", object_ref_format(arena, *workload),
                            text_equal(controller->source, "guess") ? " (a guess)" : ""));
    }
}

static struct target_status target_status(struct arena *arena, const struct verdict *verdict,
                                          const struct cache *cache, struct map *causes_told)
{
    const struct finding *cause = NULL;
    FOR_EACH (finding, &verdict->findings)
        if (!cause && finding_blocks(cache->spec, finding))
            cause = finding;
    struct target_status target = {
        .label = text_copy(arena, verdict->target.label),
        .sought.name = text_copy(arena, target_ref(arena, &verdict->target).name),
        .sought.group =
            cache->spec->selector.count ? NULL : text_copy(arena, verdict->target.unmatched_group),
        .passes = !cause,
        .is_missing = verdict->is_missing,
        .awaits_probes = verdict->awaits_probes,
        .summary =
            cause ? cause_on_one_line(arena, cause) : describe_success(arena, verdict, cache),
        .json = value_new(arena, VALUE_OBJECT),
    };
    FOR_EACH (finding, &verdict->findings)
        finding_copy(arena, &target.findings, finding);
    /* One dead pod holds all of an operator's CRDs, and its chain is long. */
    if (cause && cause->group_key && cause->details.count &&
        !map_add_key(arena, causes_told,
                     text_format(arena, "%s %s", cause->type->code, cause->group_key)))
        target.summary = text_format(arena, "[%s] as above", cause->type->code);
    value_put_text(arena, target.json, "name", verdict->target.name);
    value_put_text(arena, target.json, "version", text_or(verdict->target.resource.version, NULL));
    value_put_bool(arena, target.json, "met", target.passes);
    value_put_text(arena, target.json, "cause", cause ? cause->type->code : NULL);
    if (verdict->is_probed)
        add_hooks(arena, verdict, &target);
    add_controller(arena, &verdict->controller, &target);
    return target;
}

/* Those for a version that only we chose, or for a field of a made-up object, are not the user's.
 */
static void add_warnings(struct wait_status *status, const struct verdict *verdict,
                         const struct probe_results *results)
{
    for (size_t i = 0; results && !verdict->awaits_probes && i < verdict->plan.count; i++)
        FOR_EACH (warning, &results->replies[i].warnings)
            if (verdict->plan.items[i].kind == PROBE_USER_OBJECT ||
                (i == 0 && text_contains(*warning, "deprecated")))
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
        VEC_ADD(arena, &status->targets, target_status(arena, verdict, cache, &causes_told));
        status->passing += VEC_LAST(&status->targets)->passes;
        add_warnings(status, verdict, map_get(results_by_target, verdict->target.label));
    }
    return status;
}

void wait_status_free(struct wait_status *status)
{
    arena_free(status ? status->arena : NULL);
}
