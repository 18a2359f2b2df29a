#include "cmd/crdwait/judge/service_trace.h"

#include "common/base/escape.h"

struct webhook_backend find_backend(struct judge_context *judge,
                                    const struct webhook_address *address)
{
    if (!address->service)
        return (struct webhook_backend){0};
    const struct collection *services = cache_get(judge->cache, webhook_service_query(address));
    const struct collection *slices =
        cache_get(judge->cache, webhook_slices_query(judge->arena, address));
    struct webhook_backend backend = {
        .service_read = &services->read,
        .slices_read = &slices->read,
        .service = collection_only(services),
    };
    FOR_EACH (entry, &slices->objects)
        VEC_ADD(judge->arena, &backend.slices, entry->value);
    return backend;
}

struct webhook_health hook_health(struct judge_context *judge, const struct hook *hook)
{
    struct webhook_backend backend = find_backend(judge, hook->address);
    return webhook_health(hook->address, &backend, judge->cache->wall_time);
}

const struct collection *selected_pods(struct judge_context *judge, const char *namespace,
                                       const struct selector *selector)
{
    struct query query = {.resource = &PODS,
                          .namespace = namespace,
                          .labels = selector_format(judge->arena, selector)};
    return cache_get(judge->cache, query);
}

static void add_step(struct arena *arena, struct finding *finding, struct object_ref object,
                     const char *what)
{
    VEC_ADD(arena, &finding->details,
            text_format(arena, "%s %s", object_ref_format(arena, object), what));
    finding->command = object_ref_command(arena, "describe", object);
}

/* A pod that is on its way out explains the least. The name only makes the choice stable. */
static bool explains_more(const struct pod_state *pod, const struct pod_state *other)
{
    if (pod->leaving != other->leaving)
        return other->leaving;
    return text_compare(pod->name, other->name) < 0;
}

enum pods_outcome {
    PODS_EXPLAIN_IT, /* or cannot be read; either way the trace ends here */
    PODS_ARE_READY,
    PODS_ARE_ABSENT,
};

static enum pods_outcome follow_pods(struct judge_context *judge, const char *namespace,
                                     const struct selector *selector, struct finding *finding)
{
    struct arena *arena = judge->arena;
    const struct collection *pods = selected_pods(judge, namespace, selector);
    if (pods->read.failure) {
        VEC_ADD(arena, &finding->details,
                text_format(arena, "its pods are unknown: %s", read_problem(arena, &pods->read)));
        return PODS_EXPLAIN_IT;
    }
    const struct pod_state *worst = NULL;
    bool any_is_ready = false;
    FOR_EACH (entry, &pods->objects) {
        const struct pod_state *pod = entry->value;
        if (!pod->problem)
            any_is_ready = true;
        else if (!worst || explains_more(pod, worst))
            worst = pod;
    }
    if (worst) {
        add_step(arena, finding, resource_ref(arena, &PODS, namespace, worst->name),
                 worst->problem);
        if (worst->crashed)
            finding->command = shell_command(arena, "kubectl logs %s -n %s --all-containers",
                                             worst->name, namespace);
        if (!worst->leaving)
            return PODS_EXPLAIN_IT;
    }
    return any_is_ready ? PODS_ARE_READY : PODS_ARE_ABSENT;
}

void follow_workload(struct judge_context *judge, const struct workload *workload,
                     struct finding *finding)
{
    struct arena *arena = judge->arena;
    add_step(arena, finding, workload_ref(arena, workload), workload->problem);
    if (workload->creation_failure) {
        VEC_ADD(arena, &finding->details,
                text_format(arena, "its pods cannot be created: %s", workload->creation_failure));
        explain_deadlock(judge, workload, finding);
        return;
    }
    if (!workload->desired)
        return;
    enum pods_outcome pods = follow_pods(judge, workload->namespace, &workload->selector, finding);
    if (pods == PODS_ARE_ABSENT)
        VEC_ADD(arena, &finding->details, "it has no pod yet");
}

/* A workload that is down and whose pods the Service would select, or NULL. */
static const struct workload *failing_workload(struct cache *cache, const struct service *service)
{
    FOR_EACH_IN (resource, workload_resources) {
        const struct collection *workloads = cache_get(
            cache, (struct query){.resource = *resource, .namespace = service->namespace});
        FOR_EACH (entry, &workloads->objects) {
            const struct workload *workload = entry->value;
            if (workload->problem && service_selects(service, &workload->pod_labels))
                return workload;
        }
    }
    return NULL;
}

static void follow_selector(struct judge_context *judge, const struct service *service,
                            struct finding *finding)
{
    struct arena *arena = judge->arena;
    if (!service->selector.count) {
        VEC_ADD(arena, &finding->details,
                "it has no selector, so something else must give it endpoints");
        return;
    }
    enum pods_outcome pods = follow_pods(judge, service->namespace, &service->selector, finding);
    if (pods == PODS_EXPLAIN_IT)
        return;
    if (pods == PODS_ARE_READY) {
        VEC_ADD(arena, &finding->details,
                "its pods are ready; if this lasts, they lack the port that its targetPort names");
        return;
    }
    const struct workload *workload = failing_workload(judge->cache, service);
    if (workload)
        follow_workload(judge, workload, finding);
    else
        VEC_ADD(arena, &finding->details,
                text_format(arena, "no pod matches its selector, %s",
                            selector_format(arena, &service->selector)));
}

static const char *describe_ports(struct arena *arena, const struct service *service,
                                  int64_t wanted)
{
    if (service->headless)
        return "is headless, and the API server needs a cluster IP to call";
    struct strings numbers = {0};
    FOR_EACH (port, &service->ports)
        VEC_ADD(arena, &numbers, text_format(arena, "%d", (int)port->number));
    return text_format(arena, "has no port %d; it has %s", (int)wanted,
                       strings_join(arena, &numbers, ", "));
}

static void follow_missing(struct judge_context *judge, const struct webhook_address *address,
                           struct finding *finding)
{
    struct arena *arena = judge->arena;
    add_step(arena, finding, service_ref(arena, address), "does not exist");
    const struct service *same_name = collection_only(
        cache_get(judge->cache, (struct query){.resource = &SERVICES, .name = address->service}));
    if (!same_name) {
        finding->command = shell_command(arena, "kubectl get services -n %s", address->namespace);
        return;
    }
    VEC_ADD(arena, &finding->details,
            text_format(arena, "there is a Service of that name in namespace %s",
                        same_name->namespace));
    finding->command = shell_command(arena, "kubectl nsaudit -n %s", same_name->namespace);
}

static const char *describe_unreadable(struct arena *arena, const struct read_result *read)
{
    return text_format(arena, "cannot be followed: %s", read_problem(arena, read));
}

void follow_service(struct judge_context *judge, const struct webhook_address *address,
                    struct finding *finding)
{
    struct arena *arena = judge->arena;
    struct object_ref ref = service_ref(arena, address);
    struct webhook_backend backend = find_backend(judge, address);
    const struct service *service = backend.service;
    enum webhook_fault fault = webhook_service_fault(address, &backend);
    if (service && service->external)
        return;

    if (fault == WEBHOOK_FAULT_NO_SERVICE) {
        follow_missing(judge, address, finding);
    } else if (!service) {
        add_step(arena, finding, ref, describe_unreadable(arena, backend.service_read));
    } else if (fault == WEBHOOK_FAULT_NO_PORT || fault == WEBHOOK_FAULT_HEADLESS) {
        add_step(arena, finding, ref, describe_ports(arena, service, address->port));
    } else if (fault == WEBHOOK_FAULT_NO_ENDPOINTS) {
        add_step(arena, finding, ref, "has no ready endpoint");
        follow_selector(judge, service, finding);
    } else if (backend.slices_read->failure) {
        add_step(arena, finding, ref, describe_unreadable(arena, backend.slices_read));
    } else if (service->selector.count) {
        finding->command =
            shell_command(arena, "kubectl logs -n %s -l %s --all-containers", address->namespace,
                          selector_format(arena, &service->selector));
    } else {
        finding->command = object_ref_command(arena, "describe", ref);
    }
}
