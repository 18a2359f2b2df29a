#include "cmd/crdwait/judge/service_trace.h"

#include "common/base/escape.h"
#include "common/model/service.h"

/* What is behind a Service's port. */
struct backend {
    const struct service *service;
    const struct finding_type *fault;
    const struct collection *unreadable;
};

static struct backend find_backend(struct judge_context *judge,
                                   const struct webhook_address *address)
{
    struct cache *cache = judge->cache;
    const char *of_service = text_format(judge->arena, SERVICE_NAME_LABEL "=%s", address->service);
    const struct collection *services =
        cache_get(cache, (struct query){&SERVICES, address->namespace, address->service});
    const struct collection *slices = cache_get(
        cache, (struct query){&ENDPOINT_SLICES, address->namespace, .labels = of_service});
    const struct service *service = collection_only(services);
    if (services->state == COLLECTION_UNREADABLE)
        return (struct backend){.unreadable = services};
    if (!service)
        return (struct backend){.fault = &WEBHOOK_SERVICE_MISSING};
    if (service->external)
        return (struct backend){service};

    const struct service_port *port = service_port(service, address->port);
    if (!port || service->headless)
        return (struct backend){service, &WEBHOOK_PORT_WRONG};
    if (slices->state == COLLECTION_UNREADABLE)
        return (struct backend){service, .unreadable = slices};
    FOR_EACH (entry, &slices->objects)
        if (endpoint_slice_ready(entry->value, service, port))
            return (struct backend){service};
    return (struct backend){service, &WEBHOOK_NO_ENDPOINTS};
}

static const struct finding_type *ca_fault(const struct webhook_address *address, millis now)
{
    if (address->ca == CA_UNREADABLE)
        return &WEBHOOK_CA_WRONG;
    if (address->ca == CA_EMPTY) /* a url may have a certificate from a public CA */
        return address->service ? &WEBHOOK_CA_EMPTY : NULL;
    return address->ca_expires_at < now ? &WEBHOOK_CERTIFICATE_EXPIRED : NULL;
}

struct outlook address_outlook(struct judge_context *judge, const struct webhook_address *address)
{
    struct backend backend = address->service ? find_backend(judge, address) : (struct backend){0};
    const struct finding_type *fault =
        backend.fault ? backend.fault : ca_fault(address, judge->cache->wall_time);
    if (fault)
        return (struct outlook){fault};
    if (backend.unreadable)
        return (struct outlook){.unknown = collection_problem(judge->arena, backend.unreadable),
                                .may_change = true};
    if (!backend.service || backend.service->external)
        return (struct outlook){.unknown =
                                    "it is outside the cluster, so it has no endpoints to read"};
    return (struct outlook){0};
}

static void add_link(struct arena *arena, struct finding *finding, struct object_ref object,
                     const char *what)
{
    VEC_ADD(arena, &finding->details,
            text_format(arena, "%s %s", object_ref_format(arena, object), what));
    finding->command = object_ref_command(arena, "describe", object);
}

/* Returns whether a pod explains it. One that is on its way out explains the least. */
static bool follow_pods(struct judge_context *judge, const char *namespace,
                        const struct selector *selector, struct finding *finding, size_t *ready)
{
    struct arena *arena = judge->arena;
    const struct collection *pods = cache_get(
        judge->cache, (struct query){&PODS, namespace, .labels = selector_format(arena, selector)});
    if (pods->state == COLLECTION_UNREADABLE) {
        VEC_ADD(arena, &finding->details,
                text_format(arena, "its pods are unknown: %s", collection_problem(arena, pods)));
        return true;
    }
    const struct pod_state *worst = NULL;
    FOR_EACH (entry, &pods->objects) {
        const struct pod_state *pod = entry->value;
        *ready += !pod->problem;
        if (pod->problem &&
            (!worst || worst->leaving > pod->leaving ||
             (worst->leaving == pod->leaving && text_compare(pod->name, worst->name) < 0)))
            worst = pod;
    }
    if (!worst)
        return false;
    add_link(arena, finding, resource_ref(arena, &PODS, namespace, worst->name), worst->problem);
    if (worst->crashed)
        finding->command =
            shell_command(arena, "kubectl logs %s -n %s --all-containers", worst->name, namespace);
    return !worst->leaving;
}

void follow_workload(struct judge_context *judge, const struct workload *workload,
                     struct finding *finding)
{
    struct arena *arena = judge->arena;
    size_t ready = 0;
    add_link(arena, finding, workload_ref(arena, workload), workload->problem);
    if (workload->creation_failure)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "its pods cannot be created: %s", workload->creation_failure));
    else if (workload->desired &&
             !follow_pods(judge, workload->namespace, &workload->selector, finding, &ready) &&
             !ready)
        VEC_ADD(arena, &finding->details, "it has no pod yet");
}

static void follow_selector(struct judge_context *judge, const struct service *service,
                            struct finding *finding)
{
    struct arena *arena = judge->arena;
    size_t ready = 0;
    if (!service->selector.count) {
        VEC_ADD(arena, &finding->details,
                "it has no selector, so something else must give it endpoints");
        return;
    }
    if (follow_pods(judge, service->namespace, &service->selector, finding, &ready))
        return;
    if (ready) {
        VEC_ADD(arena, &finding->details,
                "its pods are ready; if this lasts, they lack the port that its targetPort names");
        return;
    }
    FOR_EACH_IN (resource, workload_resources) {
        FOR_EACH (
            entry,
            &cache_get(judge->cache, (struct query){*resource, service->namespace})->objects) {
            const struct workload *workload = entry->value;
            if (workload->problem && selector_matches(&service->selector, &workload->pod_labels)) {
                follow_workload(judge, workload, finding);
                return;
            }
        }
    }
    VEC_ADD(arena, &finding->details,
            text_format(arena, "no pod matches its selector, %s",
                        selector_format(arena, &service->selector)));
}

static const char *describe_ports(struct arena *arena, const struct service *service,
                                  int64_t wanted)
{
    struct strings numbers = {0};
    FOR_EACH (port, &service->ports)
        VEC_ADD(arena, &numbers, text_format(arena, "%d", (int)port->number));
    if (service->headless)
        return "is headless, and the API server needs a cluster IP to call";
    return text_format(arena, "has no port %d; it has %s", (int)wanted,
                       strings_join(arena, &numbers, ", "));
}

static void follow_missing(struct judge_context *judge, const struct webhook_address *address,
                           struct finding *finding)
{
    struct arena *arena = judge->arena;
    add_link(arena, finding, resource_ref(arena, &SERVICES, address->namespace, address->service),
             "does not exist");
    finding->command = shell_command(arena, "kubectl get services -n %s", address->namespace);
    FOR_EACH (
        entry,
        &cache_get(judge->cache, (struct query){&SERVICES, .name = address->service})->objects) {
        const struct service *same_name = entry->value;
        VEC_ADD(arena, &finding->details,
                text_format(arena, "there is a Service of that name in namespace %s",
                            same_name->namespace));
        finding->command = shell_command(arena, "kubectl nsaudit -n %s", same_name->namespace);
        return;
    }
}

void follow_service(struct judge_context *judge, const struct webhook_address *address,
                    struct finding *finding)
{
    struct arena *arena = judge->arena;
    struct object_ref ref = resource_ref(arena, &SERVICES, address->namespace, address->service);
    struct backend backend = find_backend(judge, address);
    if (backend.unreadable) {
        add_link(arena, finding, ref,
                 text_format(arena, "cannot be followed: %s",
                             collection_problem(arena, backend.unreadable)));
    } else if (!backend.service) {
        follow_missing(judge, address, finding);
    } else if (backend.fault == &WEBHOOK_PORT_WRONG) {
        add_link(arena, finding, ref, describe_ports(arena, backend.service, address->port));
    } else if (backend.fault) {
        add_link(arena, finding, ref, "has no ready endpoint");
        follow_selector(judge, backend.service, finding);
    } else if (!backend.service->external) {
        add_link(arena, finding, ref, "has a ready endpoint");
        if (backend.service->selector.count)
            finding->command = shell_command(arena, "kubectl logs -n %s -l %s --all-containers",
                                             address->namespace,
                                             selector_format(arena, &backend.service->selector));
    }
}
