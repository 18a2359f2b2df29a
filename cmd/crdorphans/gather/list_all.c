/* Lists every type that can have an owner, all at once. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"
#include "common/base/signals.h"
#include "common/base/suggest.h"
#include "common/cli/progress.h"
#include "common/model/crd.h"

enum {
    /* Pages of one type come one after another, and metadata is small. */
    METADATA_PAGE = 2000,
    MOST_RELISTS = 12 /* about 13 s, for a busy server to establish a CRD */
};

struct count {
    struct cluster *cluster;
    struct owner_graph *graph;
    struct kind *kind;
    const char *namespace;
    size_t versions_tried;
    struct listing *listing;
};

/* What the garbage collector watches; it leaves events alone. */
static bool is_collected(const struct resource *resource)
{
    return strings_contain(&resource->verbs, "list") &&
           strings_contain(&resource->verbs, "delete") &&
           !(text_equal(resource->plural, "events") &&
             TEXT_IS(resource->group, "", "events.k8s.io"));
}

static void add_item(void *context, const struct value *item)
{
    struct count *count = context;
    owner_graph_add(count->graph, count->kind, item);
}

static void list_next_version(struct count *count);

static void on_listed(void *context, struct listing *listing)
{
    struct count *count = context;
    count->kind->listed = !listing->failure;
    progress_headline("Listing the cluster: %zu objects", count->graph->by_uid.count);
    /* With a dead conversion webhook, the version that the objects are stored in still works. */
    if (listing->status >= 500 && count->versions_tried < count->kind->versions.count)
        list_next_version(count);
}

static void list_next_version(struct count *count)
{
    static const char *const skip[] = {
        SKIP_MANAGED_FIELDS, "spec.containers",          "spec.initContainers",
        "status.conditions", "status.containerStatuses", NULL,
    };
    struct kind *kind = count->kind;
    kind->resource.version = kind->versions.items[count->versions_tried++];
    struct query query = {
        .resource = &kind->resource,
        .namespace = count->namespace,
        .metadata_only = !kind_needs_body(kind),
        .skip = skip,
        .page_size = kind_needs_body(kind) ? 0 : METADATA_PAGE,
    };
    count->listing =
        list_start(count->cluster->arena, count->cluster->client, &query, add_item, count);
    count->listing->on_done = on_listed;
}

static void note_stale_apis(struct cluster *cluster, struct owner_graph *graph,
                            struct findings *findings)
{
    struct arena *arena = cluster->arena;
    FOR_EACH (api, &cluster->discovery->stale) {
        const char *group = api_version_group(arena, *api);
        const char *name = text_format(arena, "%s.%s", api_version_version(*api), group);
        strings_add_once(arena, &graph->stale_groups, group);
        struct finding *finding = finding_add(
            arena, findings, &API_UNAVAILABLE, resource_ref(arena, &API_SERVICES, NULL, name),
            "The API %s is down, so its objects are unknown and the answer is incomplete.", *api);
        finding->advice = "Bring it back. If it stores nothing that has an owner, as with a "
                          "metrics API, pass --allow api-unavailable.";
        finding->command = shell_command(arena, "kubectl describe apiservice %s", name);
    }
}

/*
 * A 404 means that the CRD has changed since discovery. If it is gone or serves no version, a later
 * discovery would not have shown it. Otherwise it is served again in a moment.
 */
static bool has_vanished(struct cluster *cluster, struct count *count)
{
    struct kind *kind = count->kind;
    const char *name = resource_name(cluster->arena, &kind->resource);
    for (unsigned tries = 0; count->listing->status == 404 && tries < MOST_RELISTS; tries++) {
        struct kube_reply reply = cluster_get(cluster->arena, cluster, &CRDS, NULL, name, NULL);
        if (kube_ok(&reply))
            kind->versions = crd_from(cluster->arena, reply.body).served_versions;
        if (reply_says_absent(&reply) || !kind->versions.count)
            return true;
        loop_sleep(clock_now() + backoff(tries));
        count->versions_tried = 0;
        list_next_version(count);
        kube_wait(cluster->client);
    }
    return false;
}

struct owner_graph *list_all_objects(struct run *run, struct cluster *cluster,
                                     const char *namespace, struct findings *findings)
{
    struct arena *arena = cluster->arena;
    struct owner_graph *graph = NEW(arena, struct owner_graph);
    graph->arena = arena;
    /* Where two resources share a kind, the one that stores objects must stand for it. */
    FOR_EACH (resource, &cluster->discovery->resources)
        if (is_collected(*resource))
            owner_graph_add_kind(graph, *resource);
    FOR_EACH (resource, &cluster->discovery->resources)
        owner_graph_add_kind(graph, *resource);

    struct {
        VEC(struct count);
    } counts = {0};
    FOR_EACH (entry, &graph->kinds)
        if (is_collected(&((struct kind *)entry->value)->resource))
            VEC_ADD(arena, &counts, (struct count){cluster, graph, entry->value, namespace});
    /* Discovery names custom resources last, and theirs tend to be the lists of many pages. */
    for (size_t i = counts.count; i > 0; i--)
        list_next_version(&counts.items[i - 1]);
    kube_wait(cluster->client);
    progress_end();

    FOR_EACH (count, &counts) {
        const struct listing *listing = count->listing;
        if (listing->failure && failure_type(listing->status) == &NO_CONNECTION) {
            run_fail_request(run, listing->status, listing->failure, "list the cluster");
            return NULL;
        }
        if (!has_vanished(cluster, count))
            check_listed(arena, count->listing, findings);
    }
    note_stale_apis(cluster, graph, findings);
    owner_graph_link(graph);
    return signal_received() ? NULL : graph;
}

void check_crd_is_served(struct cluster *cluster, const struct owner_graph *graph,
                         const char *crd_name, struct findings *findings)
{
    struct arena *arena = cluster->arena;
    const struct kind *kind = map_get(&graph->kinds_by_crd, crd_name);
    if (kind && kind->versions.count && is_collected(&kind->resource))
        return;
    struct kube_reply reply = cluster_get(arena, cluster, &CRDS, NULL, crd_name, NULL);
    /* A CRD whose names were never accepted has never had a resource. */
    if (reply_says_absent(&reply) ||
        (kube_ok(&reply) && !object_condition_is_true(reply.body, "Established")))
        return;
    finding_add(arena, findings, &NOT_LISTED, resource_ref(arena, &CRDS, NULL, crd_name),
                "No version of this CRD is served, so it may have resources that cannot be listed.")
        ->advice = "Set served: true on its storage version, and run the command again.";
}

bool check_namespace_exists(struct run *run, const struct owner_graph *graph)
{
    const char *typed = run->connection_flags.namespace;
    const struct kind *namespaces = owner_graph_kind(graph, "", NAMESPACES.kind);
    if (text_is_empty(typed) || !namespaces || !namespaces->listed ||
        owner_graph_find(graph, &NAMESPACES, NULL, typed))
        return true;
    struct strings names = {0};
    FOR_EACH (namespace, &namespaces->objects)
        VEC_ADD(run->arena, &names, (*namespace)->name);
    return run_fail(run, &USAGE, "there is no namespace '%s'%s", typed,
                    did_you_mean(run->arena, typed, &names));
}
