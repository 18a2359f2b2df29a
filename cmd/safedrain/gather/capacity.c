#include "cmd/safedrain/gather/capacity.h"

#include "cmd/safedrain/model/capacity.h"

/* A get in the usual namespaces serves those who may not list ConfigMaps. */
static void load_autoscaler_status(const struct loader *loader)
{
    struct query query = {
        .resource = &CONFIG_MAPS,
        .name = AUTOSCALER_STATUS,
        .metadata_only = true,
    };
    load_list(loader, query);
    FOR_EACH_IN (namespace, autoscaler_namespaces) {
        query.namespace = *namespace;
        load_object(loader, query);
    }
}

static bool any_requests_a_device(const struct cluster_state *state)
{
    struct arena *scratch = arena_new();
    bool found = false;
    FOR_EACH (node_pod, &state->node_pods) {
        struct resource_list requests = pod_requests(scratch, node_pod->object);
        FOR_EACH (request, &requests)
            if (resource_is_extended(request->resource))
                found = true;
        arena_reset(scratch);
    }
    arena_free(scratch);
    return found;
}

void load_hidden_capacity(const struct loader *loader, const struct cluster_state *state)
{
    load_autoscaler_status(loader);
    if (any_requests_a_device(state))
        load_list(loader, (struct query){.resource = &DEVICE_CLASSES});
}
