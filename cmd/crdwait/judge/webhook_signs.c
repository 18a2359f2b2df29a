/*
 * A controller with no readiness probe is available before it has registered its webhook, and
 * nothing in the cluster says that one will come. But two things suggest it.
 */
#include "cmd/crdwait/judge/judge.h"
#include "common/base/escape.h"

static bool selects(const struct service *service, const struct workload *workload)
{
    return service->selector.count && selector_matches(&service->selector, &workload->pod_labels);
}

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

static void report_signs(struct arena *arena, struct verdict *verdict,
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
    finding->stays_warning = !has_permission || !idle;
    finding->advice = "Wait for the webhook as below, or pass --allow webhook-expected if there "
                      "is none.";
    finding->command =
        shell_command(arena, "kubectl crdwait %s --require-webhook", verdict->target.name);
}

static void check_workload(struct judge_context *judge, struct verdict *verdict,
                           const struct workload *workload)
{
    const struct collection *services = cache_get(
        judge->cache, (struct query){.resource = &SERVICES, .namespace = workload->namespace});
    const struct service *idle = NULL;
    FOR_EACH (entry, &services->objects) {
        const struct service *service = entry->value;
        if (!selects(service, workload))
            continue;
        if (is_called(judge, service))
            return;
        if (may_serve_a_webhook(service))
            idle = service;
    }
    if (!collection_is_known(services))
        return;
    bool has_permission = may_register(judge, verdict, workload);
    if (has_permission || (idle && text_contains(idle->name, "webhook")))
        report_signs(judge->arena, verdict, workload, has_permission, idle);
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
