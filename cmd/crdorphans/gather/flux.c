/* Reads what Flux's HelmReleases stand for: which releases are Flux's, and what is in them. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/judge/deletions.h"
#include "common/kube/helm.h"

static void on_helm_release(void *context, const struct value *helm_release)
{
    struct crd_list *crd_list = context;
    const char *key = flux_release_key(crd_list->arena, helm_release);
    if (key)
        map_add_key(crd_list->arena, &crd_list->flux_releases, key);
}

void crd_list_add_flux(struct cluster *cluster, struct crd_list *crd_list)
{
    struct query query = {
        .resource = discovery_find_kind(cluster->discovery, FLUX_HELM_GROUP, NULL, FLUX_HELM_KIND),
    };
    if (!query.resource)
        return;
    list_start(cluster->arena, cluster->client, &query, on_helm_release, crd_list);
    kube_wait(cluster->client);
}

struct record_reader {
    const struct owner_graph *graph;
    struct inventory *inventory;
};

static void on_record(void *context, const struct kube_reply *reply)
{
    static const char *const without_schemas[] = {SKIP_SCHEMAS, NULL};
    const struct record_reader *reader = context;
    struct arena *lasting = reader->graph->arena;
    if (!kube_ok(reply)) {
        reader->inventory->failure = text_copy(lasting, reply->message);
        return;
    }
    struct error err;
    const struct helm_release *release = helm_release_decode(
        reply->arena, reply->body, HELM_MANIFEST | HELM_HOOKS, without_schemas, &err);
    if (release)
        inventory_add_release(reply->arena, reader->graph, release, reader->inventory);
    else
        reader->inventory->failure = text_copy(lasting, err.message);
}

static void read_record(struct cluster *cluster, const struct helm_history *history,
                        const struct owner_graph *graph, struct inventory *inventory)
{
    struct arena *arena = cluster->arena;
    const struct helm_revision *revision =
        helm_latest(history, inventory->release_namespace, inventory->release_name, NULL);
    if (!revision) {
        inventory->failure = history->secrets->failure;
        return;
    }
    if (helm_revision_is_uninstalled(revision))
        return;
    struct record_reader *reader = NEW(arena, struct record_reader);
    *reader = (struct record_reader){.graph = graph, .inventory = inventory};
    struct kube_request request = kube_get_request(arena, revision->storage, revision->namespace,
                                                   revision->storage_name, NULL);
    kube_send(cluster->client, &request, on_record, reader);
}

void read_flux_releases(struct cluster *cluster, const struct owner_graph *graph)
{
    const struct kind *kind = owner_graph_kind(graph, FLUX_HELM_GROUP, FLUX_HELM_KIND);
    if (!kind || !kind->objects.count)
        return;
    const struct helm_history *history =
        helm_history_start(cluster->arena, cluster->client, NULL, NULL);
    kube_wait(cluster->client);
    FOR_EACH (object, &kind->objects)
        if ((*object)->inventory)
            read_record(cluster, history, graph, (*object)->inventory);
    kube_wait(cluster->client);
}
