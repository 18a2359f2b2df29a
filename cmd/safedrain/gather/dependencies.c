#include "cmd/safedrain/gather/dependencies.h"

#include "cmd/safedrain/model/dependencies.h"

static void load_dependency(struct batch *batch, const struct dependency *dependency)
{
    struct read_result *result = snapshot_open(batch->loader.snapshot, dependency_key(dependency));
    if (!result)
        return;
    struct batch_read read = {
        .query = {.resource = dependency->resource,
                  .namespace = dependency->namespace,
                  .name = dependency->name},
    };
    if (dependency->resource != &VOLUME_CLAIMS) {
        read.keep = dependency_summary;
        read.query.metadata_only = !dependency->key;
        read.is_never_listed = dependency->key != NULL;
    }
    batch_add(batch, &read, result);
}

void load_dependencies(struct batch *batch, const struct cluster_state *state,
                       const struct node_pod *node_pod)
{
    struct arena *scratch = arena_new();
    struct dependencies needed = dependencies_of(scratch, state, node_pod->pod, node_pod->object);
    FOR_EACH (dependency, &needed)
        load_dependency(batch, dependency);
    arena_free(scratch);
}
