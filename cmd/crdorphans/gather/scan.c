/* Reads all that a scan judges. */
#include "cmd/crdorphans/gather/gather.h"
#include "common/kube/loader.h"
#include "common/model/webhook_health.h"

/* scan is also what runs when a command is mistyped. */
static bool choose_crds(struct run *run, const struct crd_list *crd_list,
                        const struct crd_choice *choice, struct scan *scan)
{
    const char *first = run->arguments.count ? run->arguments.items[0] : "";
    struct error ignored;
    bool ambiguous;
    if (run->command_meant && !crd_list_find(crd_list, first, &ambiguous, &ignored))
        return run_fail(run, &USAGE, "there is no CRD '%s'; did you mean the command '%s'?", first,
                        run->command_meant);
    return crd_list_choose(run, crd_list, choice, &scan->crds);
}

/* The CRDs are read beside everything else, unless a mistyped name could spare all that. */
static bool read_objects(struct run *run, struct cluster *cluster, const struct crd_choice *choice,
                         struct scan *scan, struct findings *findings)
{
    struct crd_list *crd_list = NEW(scan->arena, struct crd_list);
    const struct listing *listing = crd_list_start(cluster, true, crd_list);
    if (scan->is_narrowed) {
        if (!crd_list_await(run, cluster, listing))
            return false;
        if (!choose_crds(run, crd_list, choice, scan))
            return false;
    }
    scan->graph = list_all_objects(run, cluster, scan->namespace, findings);
    scan->now = clock_wall();
    if (!scan->graph)
        return false;
    if (!crd_list_await(run, cluster, listing))
        return false;
    if (!scan->is_narrowed)
        scan->crds = crd_list->all;
    crd_list_add_argo(cluster, crd_list);
    crd_list_add_flux(cluster, crd_list);
    scan->crd_list = crd_list;
    return true;
}

static struct query metadata_query(const struct object *object)
{
    return (struct query){
        .resource = &object->kind->resource,
        .namespace = object->namespace,
        .name = object->name,
        .metadata_only = true,
    };
}

static void read_operators(struct cluster *cluster, struct scan *scan, struct findings *findings)
{
    static const char *const skip_nothing[] = {NULL};
    scan->samples = scan_pick_samples(scan);
    struct resources types = {0};
    FOR_EACH (sample, &scan->samples) {
        struct query query = metadata_query(sample->held);
        query.skip = skip_nothing;
        read_object(scan->arena, cluster->client, query, &sample->read);
        VEC_ADD(scan->arena, &types, &sample->crd->crd.resource);
    }
    if (types.count)
        scan->operators = operator_index_load(cluster, &types, findings);
}

/* This only words a note, so what cannot be read here does not fail the scan. */
static void read_operators_of_unused(struct cluster *cluster, struct scan *scan)
{
    struct crd_entries unused = {0};
    FOR_EACH (crd, &scan->crds)
        if (scan_shows_unused(scan, *crd))
            VEC_ADD(scan->arena, &unused, *crd);
    struct findings ignored = {0};
    if (unused.count)
        scan->operators_of_unused =
            operator_index_load_for_groups(cluster, scan->crd_list, &unused, &ignored);
}

static void probe_conversions(const struct loader *loader, struct scan *scan)
{
    struct arena *arena = scan->arena;
    struct {
        VEC(const struct kube_reply *);
    } replies = {0};
    FOR_EACH (entry, &scan->crds) {
        const struct crd *crd = &(*entry)->crd;
        if (!crd->converts || !scan_covers_versions(scan, *entry))
            continue;
        load_webhook_backend(loader, &crd->conversion);
        FOR_EACH (version, &crd->served_versions) {
            struct resource resource = crd_resource(crd, *version);
            struct kube_request request = {
                .path = collection_path(arena, &resource, scan->namespace, "?limit=1"),
                .keep_warnings = true,
            };
            VEC_ADD(arena, &replies, kube_fetch_later(arena, loader->client, &request));
            VEC_ADD(arena, &scan->conversion_probes,
                    (struct conversion_probe){.crd = *entry, .version = *version});
        }
    }
    kube_wait(loader->client);
    for (size_t i = 0; i < replies.count; i++)
        scan->conversion_probes.items[i].failure = replies.items[i]->message;
}

static void read_protection(struct cluster *cluster, struct scan *scan, struct findings *findings)
{
    check_guard_read(cluster, &scan->guard, findings);
    scan->release_crds = release_crds_load(cluster, scan->namespace, findings);
}

static struct query owner_query(const struct scan *scan, const struct broken_reference *reference)
{
    const struct owner *owner = reference->owner;
    const char *group = api_version_group(scan->arena, owner->api_version);
    const struct kind *kind = must_exist(owner_graph_kind(scan->graph, group, owner->kind));
    return (struct query){
        .resource = &kind->resource,
        .namespace = reference->object->namespace,
        .name = owner->name,
        .metadata_only = true,
    };
}

static void read_broken_references(struct client *client, struct scan *scan)
{
    scan->broken_references = scan_find_broken_references(scan);
    FOR_EACH (reference, &scan->broken_references)
        if (reference_is_suspect(reference))
            read_object(scan->arena, client, owner_query(scan, reference), &reference->owner_read);
    kube_wait(client);
    FOR_EACH (reference, &scan->broken_references)
        if (reference_owner_is_gone(reference))
            read_object(scan->arena, client, metadata_query(reference->object),
                        &reference->object_read);
    kube_wait(client);
}

static void read_leftovers(const struct loader *loader, const struct scan *scan)
{
    load_webhooks(loader);
    if (!scan->is_narrowed)
        load_list(loader, (struct query){.resource = &API_SERVICES});
    if (objects_any_terminating(owner_graph_objects(scan->graph, &NAMESPACES)))
        load_list(loader, (struct query){.resource = &NAMESPACES, .name = scan->namespace});
    kube_wait(loader->client);

    struct webhook_configs configs = webhook_configs_in(scan->arena, loader->snapshot);
    FOR_EACH (config, &configs)
        FOR_EACH (hook, &config->hooks)
            if (scan_covers_hook(scan, hook))
                load_webhook_backend(loader, &hook->address);
    kube_wait(loader->client);
}

bool gather_scan(struct run *run, struct cluster *cluster, const struct crd_choice *choice,
                 const char *namespace, struct scan *scan, struct findings *findings)
{
    *scan = (struct scan){
        .arena = cluster->arena,
        .namespace = namespace,
        .is_narrowed = run->arguments.count > 0 || !crd_choice_is_empty(choice),
        .snapshot = {.arena = cluster->arena},
    };
    if (!read_objects(run, cluster, choice, scan, findings))
        return false;
    if (namespace && !check_namespace_exists(run, scan->graph))
        return false;

    FOR_EACH (crd, &scan->crds)
        if ((*crd)->crd.deleted_at || scan->is_narrowed)
            check_crd_is_served(cluster, scan->graph, (*crd)->crd.name, findings);
    struct loader loader = {.client = cluster->client, .snapshot = &scan->snapshot};
    read_operators(cluster, scan, findings);
    read_operators_of_unused(cluster, scan);
    probe_conversions(&loader, scan);
    if (scan->crds.count)
        read_protection(cluster, scan, findings);
    read_broken_references(cluster->client, scan);
    read_leftovers(&loader, scan);

    if (client_is_stopped(cluster->client)) {
        /* The reads that were cut short say nothing about the cluster. */
        findings->count = 0;
        return false;
    }
    return true;
}
