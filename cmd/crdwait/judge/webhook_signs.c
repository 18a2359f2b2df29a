/*
 * A controller with no readiness probe is available before it has registered its webhook, and
 * nothing in the cluster says that one will come. But two things suggest it.
 *
 * A healthy operator that has no webhook can show both, and only time tells the two apart. So
 * --strict waits out an operator's start, and passes with the warning after that.
 */
#include "cmd/crdwait/judge/judge.h"

#include "cmd/crdwait/judge/service_trace.h"
#include "common/base/escape.h"

static bool is_called(const struct judge_context *judge, const struct service *service)
{
    FOR_EACH (entry, &judge->configs)
        FOR_EACH (hook, &(*entry)->config.hooks)
            if (text_equal(hook->address.service, service->name) &&
                text_equal(hook->address.namespace, service->namespace))
                return true;
    return false;
}

static bool is_for_monitoring(const char *name)
{
    return text_contains(name, "metrics") || text_contains(name, "health") ||
           text_contains(name, "prometheus");
}

static bool may_serve_a_webhook(const struct service *service)
{
    if (service->headless || is_for_monitoring(service->name))
        return false;
    FOR_EACH (port, &service->ports)
        if (!is_for_monitoring(port->name))
            return true;
    return false;
}

static bool is_named_for_webhook(const struct service *service)
{
    return service && text_contains(service->name, "webhook");
}

static bool has_own_webhook(const struct verdict *verdict)
{
    FOR_EACH (hook, &verdict->plan.hooks)
        if (!hook->webhook || webhook_names(hook->webhook, &verdict->target))
            return true;
    return false;
}

static bool may_register(struct judge_context *judge, const struct verdict *verdict,
                         const struct workload *workload)
{
    static const char *const verbs[] = {"create", "update", "patch", NULL};
    const struct resource *const types[] = {&MUTATING_WEBHOOKS, &VALIDATING_WEBHOOKS};
    FOR_EACH_IN (type, types) {
        struct operator_question question = {.type = *type, .verbs = verbs};
        if (controller_may(judge, &verdict->controller, workload, &question))
            return true;
    }
    return false;
}

/* False if its pods cannot be read, so that a role that was enough stays enough. */
static bool has_just_started(struct judge_context *judge, const struct workload *workload)
{
    const struct collection *pods = selected_pods(judge, workload->namespace, &workload->selector);
    millis first_ready_at = NEVER;
    FOR_EACH (entry, &pods->objects) {
        const struct pod_state *pod = entry->value;
        if (pod->ready_at && !pod->leaving)
            first_ready_at = MIN(first_ready_at, pod->ready_at);
    }
    return first_ready_at != NEVER && judge->cache->wall_time - first_ready_at < TIME_TO_REGISTER;
}

static void hold_while_starting(struct judge_context *judge, struct verdict *verdict,
                                const struct workload *workload, struct finding *finding)
{
    const struct wait_spec *spec = judge->cache->spec;
    if (!spec->is_strict || judge->is_nearly_out_of_time)
        return;
    if (verdict_allows(judge->arena, spec, verdict, &WEBHOOK_EXPECTED))
        return;
    if (!has_just_started(judge, workload))
        return;
    VEC_ADD(judge->arena, &finding->details,
            text_format(judge->arena, "--strict waits until it has been ready for %s",
                        duration_format(judge->arena, TIME_TO_REGISTER)));
    finding->severity = SEVERITY_ERROR;
    finding->stays_warning = false;
    verdict->awaits_time = true;
}

static struct finding *report_signs(struct arena *arena, struct verdict *verdict,
                                    const struct workload *workload, bool has_permission,
                                    const struct service *idle)
{
    struct finding *finding = verdict_add(
        arena, verdict, &WEBHOOK_EXPECTED,
        "%s has registered no webhook, but may be about to. Objects stored until then miss it.",
        object_ref_format(arena, workload_ref(arena, workload)));
    if (has_permission)
        VEC_ADD(arena, &finding->details, "it may write webhook configurations");
    if (idle)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "service/%s selects its pods, and no webhook calls that Service",
                            idle->name));
    finding->stays_warning = true;
    finding->advice =
        text_format(arena, "Wait for the webhook as below, or pass %s if there is none.",
                    verdict_allow_flag(arena, verdict, finding->type));
    finding->command =
        shell_command(arena, "kubectl crdwait %s --require-webhook", verdict->target.name);
    return finding;
}

static void check_workload(struct judge_context *judge, struct verdict *verdict,
                           const struct workload *workload)
{
    const struct collection *services = cache_get(
        judge->cache, (struct query){.resource = &SERVICES, .namespace = workload->namespace});
    const struct service *idle = NULL;
    FOR_EACH (entry, &services->objects) {
        const struct service *service = entry->value;
        if (!service_selects(service, &workload->pod_labels))
            continue;
        if (is_called(judge, service))
            return;
        if (may_serve_a_webhook(service) && !is_named_for_webhook(idle))
            idle = service;
    }
    if (!collection_is_known(services))
        return;
    bool has_permission = may_register(judge, verdict, workload);
    if (!has_permission && !is_named_for_webhook(idle))
        return;
    struct finding *finding = report_signs(judge->arena, verdict, workload, has_permission, idle);
    if (has_permission && idle)
        hold_while_starting(judge, verdict, workload, finding);
}

void check_signs_of_webhook(struct judge_context *judge, struct verdict *verdict)
{
    const struct wait_spec *spec = judge->cache->spec;
    bool is_told = spec->required_webhooks.count || spec->configs.count;
    if (is_told || verdict->target.kind != TARGET_TYPE || judge->controller_cache)
        return;
    if (judge->configs.problem || has_own_webhook(verdict))
        return;
    if (findings_find(&verdict->findings, WEBHOOK_MISSING.code))
        return;
    FOR_EACH (workload, &verdict->controller.running)
        check_workload(judge, verdict, *workload);
}
