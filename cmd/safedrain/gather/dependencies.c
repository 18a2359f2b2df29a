#include "cmd/safedrain/gather/dependencies.h"

#include "cmd/safedrain/model/dependencies.h"

/* A read on its way into a result. */
struct open_summary {
    struct arena *arena;
    struct read_result *result;
};

/* The reply's own copy of the data goes when this returns. */
static void on_reply(void *context, const struct kube_reply *reply)
{
    const struct open_summary *read = context;
    read->result->status = reply->status;
    if (kube_ok(reply))
        read->result->object = dependency_summary(read->arena, reply->body);
    else if (!kube_says_absent(reply))
        read->result->failure = text_copy(read->arena, reply->message);
}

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
    struct open_summary *read = NEW(arena, struct open_summary);
    *read = (struct open_summary){arena, result};
    struct kube_request request =
        kube_get_request(arena, dependency->resource, dependency->namespace, dependency->name,
                         dependency->key ? NULL : ACCEPT_METADATA);
    kube_send(loader->client, &request, on_reply, read);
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
