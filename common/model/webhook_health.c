#include "common/model/webhook_health.h"

struct query webhook_service_query(const struct webhook_address *address)
{
    return (struct query){
        .resource = &SERVICES,
        .namespace = address->namespace,
        .name = address->service,
    };
}

struct query webhook_slices_query(struct arena *arena, const struct webhook_address *address)
{
    return (struct query){
        .resource = &ENDPOINT_SLICES,
        .namespace = address->namespace,
        .labels = text_format(arena, SERVICE_NAME_LABEL "=%s", address->service),
    };
}

struct webhook_backend webhook_backend_in(struct arena *arena, const struct snapshot *snapshot,
                                          const struct webhook_address *address)
{
    if (!address->service)
        return (struct webhook_backend){0};
    struct query service_query = webhook_service_query(address);
    struct query slices_query = webhook_slices_query(arena, address);
    struct webhook_backend backend = {
        .service_read = snapshot_find(snapshot, read_key_of(&service_query)),
        .slices_read = snapshot_find(snapshot, read_key_of(&slices_query)),
    };
    if (backend.service_read->object) {
        struct service *service = NEW(arena, struct service);
        *service = service_from(arena, backend.service_read->object);
        backend.service = service;
    }
    FOR_EACH (item, &backend.slices_read->items) {
        struct endpoint_slice *slice = NEW(arena, struct endpoint_slice);
        *slice = endpoint_slice_from(arena, *item);
        VEC_ADD(arena, &backend.slices, slice);
    }
    return backend;
}

static enum webhook_fault endpoints_fault(const struct webhook_backend *backend,
                                          const struct service_port *port)
{
    if (backend->slices_read->failure)
        return WEBHOOK_FAULT_NONE;
    FOR_EACH (slice, &backend->slices)
        if (endpoint_slice_ready(*slice, backend->service, port))
            return WEBHOOK_FAULT_NONE;
    return WEBHOOK_FAULT_NO_ENDPOINTS;
}

static enum webhook_fault certain_service_fault(const struct webhook_address *address,
                                                const struct webhook_backend *backend)
{
    if (!address->service || backend->service_read->failure)
        return WEBHOOK_FAULT_NONE;
    if (!backend->service)
        return WEBHOOK_FAULT_NO_SERVICE;
    if (backend->service->external)
        return WEBHOOK_FAULT_NONE;
    const struct service_port *port = service_port(backend->service, address->port);
    return port ? endpoints_fault(backend, port) : WEBHOOK_FAULT_NO_PORT;
}

static enum webhook_fault certain_ca_fault(const struct webhook_address *address, millis wall)
{
    if (address->ca == CA_UNREADABLE)
        return WEBHOOK_FAULT_CA_UNREADABLE;
    if (address->ca == CA_PRESENT && address->ca_expires_at < wall)
        return WEBHOOK_FAULT_CA_EXPIRED;
    return WEBHOOK_FAULT_NONE;
}

static enum webhook_fault earlier_fault(enum webhook_fault a, enum webhook_fault b)
{
    if (a == WEBHOOK_FAULT_NONE)
        return b;
    if (b == WEBHOOK_FAULT_NONE)
        return a;
    return MIN(a, b);
}

enum webhook_fault webhook_service_fault(const struct webhook_address *address,
                                         const struct webhook_backend *backend)
{
    enum webhook_fault fault = certain_service_fault(address, backend);
    if (backend->service && backend->service->headless)
        return earlier_fault(fault, WEBHOOK_FAULT_HEADLESS);
    return fault;
}

struct webhook_health webhook_health(const struct webhook_address *address,
                                     const struct webhook_backend *backend, millis wall)
{
    enum webhook_fault certain =
        earlier_fault(certain_service_fault(address, backend), certain_ca_fault(address, wall));
    enum webhook_fault fault = earlier_fault(certain, webhook_service_fault(address, backend));
    /* A url needs no caBundle, since it may have a certificate from a public CA. */
    if (address->service && address->ca == CA_EMPTY)
        fault = earlier_fault(fault, WEBHOOK_FAULT_CA_EMPTY);
    if (fault != WEBHOOK_FAULT_NONE)
        return (struct webhook_health){
            .state = WEBHOOK_STATE_DOWN, .fault = fault, .certain_fault = certain};

    struct webhook_health health = {.state = WEBHOOK_STATE_UNKNOWN};
    if (!address->service)
        return health;
    if (backend->service_read->failure)
        health.failed_read = backend->service_read;
    else if (backend->service->external)
        return health;
    else if (backend->slices_read->failure)
        health.failed_read = backend->slices_read;
    else
        health.state = WEBHOOK_STATE_UP;
    return health;
}

const char *webhook_fault_describe(struct arena *arena, const struct webhook_address *address,
                                   enum webhook_fault fault)
{
    const char *service = object_key(arena, address->namespace, address->service);
    switch (fault) {
    case WEBHOOK_FAULT_NO_SERVICE:
        return text_format(arena, "the Service %s does not exist", service);
    case WEBHOOK_FAULT_NO_PORT:
        return text_format(arena, "the Service %s has no port %lld", service,
                           (long long)address->port);
    case WEBHOOK_FAULT_HEADLESS:
        return text_format(arena, "the Service %s is headless", service);
    case WEBHOOK_FAULT_NO_ENDPOINTS:
        return text_format(arena, "the Service %s has no ready endpoint", service);
    case WEBHOOK_FAULT_CA_UNREADABLE:
        return "its caBundle holds no certificate";
    case WEBHOOK_FAULT_CA_EMPTY:
        return "its caBundle is empty";
    case WEBHOOK_FAULT_CA_EXPIRED:
        return "every certificate in its caBundle has expired";
    case WEBHOOK_FAULT_NONE:
        break;
    }
    return NULL;
}

struct webhook_configs webhook_configs_in(struct arena *arena, const struct snapshot *snapshot)
{
    struct webhook_configs configs = {
        .mutating_read = snapshot_get(snapshot, &MUTATING_WEBHOOKS, NULL, NULL),
        .validating_read = snapshot_get(snapshot, &VALIDATING_WEBHOOKS, NULL, NULL),
    };
    FOR_EACH (item, &configs.mutating_read->items)
        VEC_ADD(arena, &configs, webhook_config_from(arena, *item, true));
    FOR_EACH (item, &configs.validating_read->items)
        VEC_ADD(arena, &configs, webhook_config_from(arena, *item, false));
    return configs;
}

static enum match selects_namespace(const struct webhook *hook,
                                    const struct webhook_subject *subject)
{
    if (!subject->namespace)
        return MATCH_YES;
    enum match match = MATCH_YES;
    FOR_EACH (requirement, &hook->namespace_selector) {
        const char *value = labels_get(&subject->namespace_labels, requirement->key);
        if (!value && subject->namespace_is_unknown)
            match = MATCH_MAYBE;
        else if (!requirement_holds(requirement, value))
            return MATCH_NO;
    }
    return match;
}

enum match webhook_selects(const struct webhook *hook, const struct webhook_subject *subject)
{
    if (!selector_matches(&hook->object_selector, &subject->labels))
        return MATCH_NO;
    enum match match = selects_namespace(hook, subject);
    if (match == MATCH_YES && hook->has_conditions)
        return MATCH_MAYBE;
    return match;
}
