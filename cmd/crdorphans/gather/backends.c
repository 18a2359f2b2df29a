#include "cmd/crdorphans/gather/backends.h"

#include "common/base/escape.h"
#include "common/data/json.h"

struct inspection {
    struct arena *arena;
    const struct listing *service_list, *slice_list;
    bool exists;
    struct service service;
    struct {
        VEC(struct endpoint_slice);
    } slices;
};

static void add_config(struct backends *backends, const struct value *item, bool mutating)
{
    struct arena *arena = backends->cluster->arena;
    VEC_ADD(arena, &backends->configs, webhook_config_from(arena, item, mutating));
}

static void add_mutating(void *backends, const struct value *item)
{
    add_config(backends, item, true);
}

static void add_validating(void *backends, const struct value *item)
{
    add_config(backends, item, false);
}

void backends_load_webhooks(struct backends *backends)
{
    struct cluster *cluster = backends->cluster;
    const struct listing *listings[] = {
        list_start(cluster->arena, cluster->client, &(struct query){&MUTATING_WEBHOOKS},
                   add_mutating, backends),
        list_start(cluster->arena, cluster->client, &(struct query){&VALIDATING_WEBHOOKS},
                   add_validating, backends),
    };
    kube_wait(cluster->client);
    FOR_EACH_IN (listing, listings)
        check_listed(cluster->arena, *listing, backends->findings);
}

static void keep_service(void *context, const struct value *item)
{
    struct inspection *inspection = context;
    inspection->exists = true;
    inspection->service = service_from(inspection->arena, item);
}

static void keep_slice(void *context, const struct value *item)
{
    struct inspection *inspection = context;
    VEC_ADD(inspection->arena, &inspection->slices, endpoint_slice_from(inspection->arena, item));
}

static const char *problem_of(const struct inspection *inspection, int64_t port_number)
{
    if (!inspection->exists)
        return "does not exist";
    const struct service_port *port = service_port(&inspection->service, port_number);
    if (!port)
        return text_format(inspection->arena, "has no port %lld", (long long)port_number);
    FOR_EACH (slice, &inspection->slices)
        if (endpoint_slice_ready(slice, &inspection->service, port))
            return NULL;
    return "has no ready endpoint";
}

static const struct inspection *inspect(struct backends *backends,
                                        const struct webhook_address *address)
{
    struct arena *arena = backends->cluster->arena;
    struct client *client = backends->cluster->client;
    const char *key = object_key(arena, address->namespace, address->service);
    struct inspection *inspection = map_get(&backends->by_service, key);
    if (inspection)
        return inspection;
    inspection = NEW(arena, struct inspection);
    inspection->arena = arena;
    map_set(arena, &backends->by_service, key, inspection);
    struct query service = {&SERVICES, address->namespace, address->service};
    struct query slices = {&ENDPOINT_SLICES, address->namespace,
                           .labels =
                               text_format(arena, SERVICE_NAME_LABEL "=%s", address->service)};
    inspection->service_list = list_start(arena, client, &service, keep_service, inspection);
    inspection->slice_list = list_start(arena, client, &slices, keep_slice, inspection);
    return inspection;
}

void backends_ask(struct backends *backends, const struct webhook_address *address)
{
    if (address->service)
        inspect(backends, address);
}

struct backend backends_check(struct backends *backends, const struct webhook_address *address)
{
    struct cluster *cluster = backends->cluster;
    const struct inspection *inspection = address->service ? inspect(backends, address) : NULL;
    kube_wait(cluster->client);
    if (!inspection ||
        !check_listed(cluster->arena, inspection->service_list, backends->findings) ||
        inspection->service.external ||
        (inspection->exists &&
         !check_listed(cluster->arena, inspection->slice_list, backends->findings)))
        return (struct backend){.is_unknown = true};
    const char *problem = problem_of(inspection, address->port);
    return (struct backend){
        .problem = problem ? text_format(cluster->arena, "the Service %s/%s %s", address->namespace,
                                         address->service, problem)
                           : NULL,
    };
}

const char *webhook_fail_open_command(struct arena *arena, const struct webhook_config *config,
                                      const struct webhook *hook)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    struct value *entry =
        value_put(arena, value_put(arena, patch, "webhooks", VALUE_ARRAY), NULL, VALUE_OBJECT);
    value_put_text(arena, entry, "name", hook->name);
    value_put_text(arena, entry, "failurePolicy", "Ignore");
    return text_format(arena, "%s%s",
                       object_ref_command(arena, "patch", webhook_config_ref(arena, config)),
                       shell_command(arena, " -p %s", json_format(arena, patch)));
}
