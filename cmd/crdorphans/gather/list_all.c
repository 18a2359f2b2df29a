/* Lists every type that can have an owner, all at once. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/allowance.h"
#include "common/base/escape.h"
#include "common/base/signals.h"
#include "common/cli/input.h"
#include "common/cli/progress.h"
#include "common/model/crd.h"

enum {
    /* Pages of one type come one after another, and metadata is small. */
    METADATA_PAGE = 2000,
    MOST_RELISTS = 12 /* about 13 s, for a busy server to establish a CRD */
};

struct kind_list {
    struct cluster *cluster;
    struct owner_graph *graph;
    struct kind *kind;
    const char *namespace;
    size_t versions_tried;
    struct listing *listing;
};

static void add_item(void *context, const struct value *item)
{
    struct kind_list *list = context;
    owner_graph_add(list->graph, list->kind, item);
}

/* pod_template_of knows a template by its containers, so those of a workload must stay. */
static const char *const *unneeded_fields(const struct kind *kind)
{
    static const char *const of_workloads[] = {
        SKIP_MANAGED_FIELDS,
        "spec.initContainers",
        "status.conditions",
        NULL,
    };
    static const char *const of_others[] = {
        SKIP_MANAGED_FIELDS,
        "spec.containers",
        "spec.initContainers",
        "status.conditions",
        "status.containerStatuses",
        "status.operationState",
        NULL,
    };
    return kind_has_pod_template(kind) ? of_workloads : of_others;
}

static void list_next_version(struct kind_list *list);

static void on_listed(void *context, struct listing *listing)
{
    struct kind_list *list = context;
    list->kind->listed = !listing->failure;
    progress_headline("Listing the cluster: %zu objects", list->graph->by_uid.count);
    /* With a dead conversion webhook, the version that the objects are stored in still works. */
    if (listing->status >= 500 && list->versions_tried < list->kind->versions.count)
        list_next_version(list);
}

static void list_next_version(struct kind_list *list)
{
    struct kind *kind = list->kind;
    kind->resource.version = kind->versions.items[list->versions_tried];
    list->versions_tried++;
    struct query query = {
        .resource = &kind->resource,
        .namespace = list->namespace,
        .metadata_only = !kind_needs_body(kind),
        .skip = unneeded_fields(kind),
        .page_size = kind_needs_body(kind) ? 0 : METADATA_PAGE,
    };
    list->listing = list_start(list->cluster->arena, list->cluster->client, &query, add_item, list);
    list->listing->on_done = on_listed;
}

static void add_mounts(void *graph, const struct value *replica_set)
{
    owner_graph_add_mounts(graph, replica_set);
}

/* A Deployment puts this label on each of its ReplicaSets, so the server leaves those out. */
static void read_lone_replica_sets(struct cluster *cluster, struct owner_graph *graph,
                                   const char *namespace, struct findings *findings)
{
    struct query query = {
        .resource = &REPLICA_SETS,
        .namespace = namespace,
        .labels = "!pod-template-hash",
    };
    const struct listing *listing =
        list_start(cluster->arena, cluster->client, &query, add_mounts, graph);
    kube_wait(cluster->client);
    check_listed(cluster->arena, listing, findings);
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
        finding->advice =
            text_format(arena,
                        "Bring the API back. If it stores nothing that has an owner, as with a "
                        "metrics API, pass %s.",
                        allow_flag(arena, finding->type, finding->object));
        finding->command = shell_command(arena, "kubectl describe apiservice %s", name);
    }
}

/*
 * A 404 means that the CRD has changed since discovery. If it is gone or serves no version, a later
 * discovery would not have shown it. Otherwise it is served again in a moment.
 */
static bool has_vanished(struct cluster *cluster, struct kind_list *list)
{
    struct kind *kind = list->kind;
    const char *name = resource_name(cluster->arena, &kind->resource);
    for (unsigned tries = 0; list->listing->is_unserved && tries < MOST_RELISTS; tries++) {
        struct kube_reply reply =
            kube_get(cluster->arena, cluster->client, &CRDS, NULL, name, NULL);
        if (kube_ok(&reply))
            kind->versions = crd_from(cluster->arena, reply.body).served_versions;
        if (!kind->versions.count)
            return true;
        /* A built-in type has no CRD either, and its 404 may be a proxy's. */
        if (kube_says_absent(&reply) &&
            !is_discovered(cluster->arena, cluster->client, &kind->resource))
            return true;
        loop_sleep(clock_now() + backoff(tries));
        list->versions_tried = 0;
        list_next_version(list);
        kube_wait(cluster->client);
    }
    return false;
}

struct owner_graph *graph_of_served_kinds(const struct cluster *cluster)
{
    struct owner_graph *graph = NEW(cluster->arena, struct owner_graph);
    graph->arena = cluster->arena;
    /* Where two resources share a kind, the one that stores objects must stand for it. */
    FOR_EACH (resource, &cluster->discovery->resources)
        if (resource_is_collected(*resource))
            owner_graph_add_kind(graph, *resource);
    FOR_EACH (resource, &cluster->discovery->resources)
        owner_graph_add_kind(graph, *resource);
    return graph;
}

struct owner_graph *list_all_objects(struct run *run, struct cluster *cluster,
                                     const char *namespace, struct findings *findings)
{
    return list_other_objects(run, cluster, graph_of_served_kinds(cluster), namespace, findings);
}

struct owner_graph *list_other_objects(struct run *run, struct cluster *cluster,
                                       struct owner_graph *graph, const char *namespace,
                                       struct findings *findings)
{
    struct arena *arena = cluster->arena;
    struct {
        VEC(struct kind_list);
    } lists = {0};
    FOR_EACH (entry, &graph->kinds) {
        struct kind_list list = {
            .cluster = cluster, .graph = graph, .kind = entry->value, .namespace = namespace};
        if (resource_is_collected(&list.kind->resource) && !list.kind->listed)
            VEC_ADD(arena, &lists, list);
    }
    /* Discovery names custom resources last, and theirs tend to be the lists of many pages. */
    for (size_t i = lists.count; i > 0; i--)
        list_next_version(&lists.items[i - 1]);
    kube_wait(cluster->client);
    progress_end();

    FOR_EACH (list, &lists) {
        const struct listing *listing = list->listing;
        if (listing->failure && failure_type(listing->status) == &NO_CONNECTION) {
            run_fail_request(run, listing->status, listing->failure, "list the cluster");
            return NULL;
        }
        if (!has_vanished(cluster, list))
            check_listed(arena, list->listing, findings);
    }
    if (owner_graph_needs_replica_sets(graph))
        read_lone_replica_sets(cluster, graph, namespace, findings);
    note_stale_apis(cluster, graph, findings);
    owner_graph_link(graph);
    read_flux_releases(cluster, graph);
    return signal_received() ? NULL : graph;
}

bool check_unserved_crd(struct cluster *cluster, const char *crd_name, struct findings *findings)
{
    struct arena *arena = cluster->arena;
    struct kube_reply reply = kube_get(arena, cluster->client, &CRDS, NULL, crd_name, NULL);
    if (kube_says_absent(&reply))
        return true;
    /* A CRD whose names were never accepted has never had a resource. */
    if (kube_ok(&reply) && !object_condition_is_true(reply.body, "Established"))
        return true;
    struct finding *finding = finding_add(
        arena, findings, &NOT_LISTED, crd_ref(arena, crd_name),
        "No version of this CRD is served, so it may have resources that cannot be listed.");
    finding->advice = "Set served: true on its storage version, and run the command again.";
    return false;
}

void check_crd_is_served(struct cluster *cluster, const struct owner_graph *graph,
                         const char *crd_name, struct findings *findings)
{
    const struct kind *kind = map_get(&graph->kinds_by_crd, crd_name);
    if (!kind || !kind->versions.count || !resource_is_collected(&kind->resource))
        check_unserved_crd(cluster, crd_name, findings);
}

bool check_namespace_exists(struct run *run, const struct owner_graph *graph)
{
    const char *typed = run->connection_flags.namespace;
    const struct kind *namespaces = owner_graph_kind(graph, "", NAMESPACES.kind);
    if (text_is_empty(typed) || !namespaces || !namespaces->listed)
        return true;
    struct strings names = {0};
    FOR_EACH (namespace, &namespaces->objects)
        VEC_ADD(run->arena, &names, (*namespace)->name);
    return namespace_check_among(run, &names, typed);
}
