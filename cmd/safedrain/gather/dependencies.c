#include "cmd/safedrain/gather/dependencies.h"

#include "cmd/safedrain/gather/reply.h"
#include "cmd/safedrain/model/dependencies.h"

static void load_summary(const struct loader *loader, const struct dependency *dependency)
{
    struct arena *arena = loader->snapshot->arena;
    struct read_result *result = snapshot_open(loader->snapshot, dependency_key(dependency));
    if (!result)
        return;
    result->permission = (struct access){
        .verb = "get",
        .resource = dependency->resource,
        .namespace = dependency->namespace,
    };
    struct kube_request request =
        kube_get_request(arena, dependency->resource, dependency->namespace, dependency->name,
                         dependency->key ? NULL : ACCEPT_METADATA);
    load_reply(loader, &request, dependency_summary, result);
}

static void load_claim(const struct loader *loader, const struct dependency *claim)
{
    struct query query = {
        .resource = &VOLUME_CLAIMS,
        .namespace = claim->namespace,
        .name = claim->name,
    };
    load_object(loader, query);
}

void load_dependencies(const struct loader *loader, const struct cluster_state *state,
                       const struct node_pod *node_pod)
{
    struct arena *scratch = arena_new();
    struct dependencies needed = dependencies_of(scratch, state, node_pod->pod, node_pod->object);
    FOR_EACH (dependency, &needed) {
        if (dependency->resource == &VOLUME_CLAIMS)
            load_claim(loader, dependency);
        else
            load_summary(loader, dependency);
    }
    arena_free(scratch);
}
