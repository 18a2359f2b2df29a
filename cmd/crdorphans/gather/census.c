/* Reads all that list shows. It counts the resources as they stream past, and keeps none. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/judge/operators.h"
#include "cmd/crdorphans/model/codes.h"

enum {
    METADATA_PAGE = 2000
};

struct counter {
    struct cluster *cluster;
    struct crd_count *count;
    struct resources versions; /* those that are served, the preferred one first */
    size_t versions_tried;
    struct listing *listing; /* NULL if no version is served */
};

struct counters {
    VEC(struct counter);
};

static void count_resource(void *context, const struct value *item)
{
    const struct counter *counter = context;
    struct crd_count *count = counter->count;
    const struct value *managed_fields = value_at(item, "metadata.managedFields");
    count->resources++;
    count->written_at = MAX(count->written_at, value_time(item, "metadata.creationTimestamp"));
    FOR_EACH_ITEM (entry, managed_fields)
        count->written_at = MAX(count->written_at, value_time(entry, "time"));
    finalizer_evidence_add(counter->cluster->arena, &count->evidence, NULL, managed_fields);
}

static void count_next_version(struct counter *counter);

/* With a dead conversion webhook, the version that the resources are stored in still works. */
static void on_counted(void *context, struct listing *listing)
{
    struct counter *counter = context;
    counter->count->is_listed = !listing->failure;
    if (listing->status >= 500 && counter->versions_tried < counter->versions.count)
        count_next_version(counter);
}

static void count_next_version(struct counter *counter)
{
    static const char *const skip[] = {"metadata.annotations", "fieldsV1.f:spec", NULL};
    struct cluster *cluster = counter->cluster;
    struct query query = {
        .resource = counter->versions.items[counter->versions_tried],
        .metadata_only = true,
        .skip = skip,
        .page_size = METADATA_PAGE,
    };
    counter->versions_tried++;
    counter->count->resources = 0;
    counter->listing = list_start(cluster->arena, cluster->client, &query, count_resource, counter);
    counter->listing->on_done = on_counted;
}

static void count_resources(struct cluster *cluster, struct census *census,
                            struct findings *findings)
{
    struct arena *arena = cluster->arena;
    struct map versions_by_crd = {0};
    FOR_EACH (resource, &cluster->discovery->resources) {
        struct resources *versions =
            MAP_ENSURE(arena, &versions_by_crd, resource_name(arena, *resource), struct resources);
        VEC_ADD(arena, versions, *resource);
    }
    struct counters counters = {0};
    FOR_EACH (count, &census->counts) {
        const struct resources *versions = map_get(&versions_by_crd, count->crd->crd.name);
        if (versions)
            VEC_ADD(arena, &counters,
                    (struct counter){.cluster = cluster, .count = count, .versions = *versions});
        else
            count->is_listed = check_unserved_crd(cluster, count->crd->crd.name, findings);
    }
    FOR_EACH (counter, &counters)
        count_next_version(counter);
    kube_wait(cluster->client);
    FOR_EACH (counter, &counters)
        check_listed(arena, counter->listing, findings);
}

static bool has_helm_owner(const struct census *census)
{
    FOR_EACH (count, &census->counts)
        if (helm_owner_key(census->arena, count->crd->object))
            return true;
    return false;
}

static void read_protection(struct cluster *cluster, struct census *census,
                            struct findings *findings)
{
    census->knows_guard = check_guard_read(cluster, &census->guard, findings);
    size_t findings_before = findings->count;
    if (has_helm_owner(census))
        census->release_crds = release_crds_load(cluster, NULL, findings);
    census->knows_releases = findings->count == findings_before;
}

bool gather_census(struct cluster *cluster, struct crd_list *crd_list,
                   const struct crd_entries *chosen, struct census *census,
                   struct findings *findings)
{
    struct arena *arena = cluster->arena;
    *census = (struct census){.arena = arena, .crd_list = crd_list};
    if (!chosen->count)
        return true;
    FOR_EACH (crd, chosen)
        VEC_ADD(arena, &census->counts, (struct crd_count){.crd = *crd});
    count_resources(cluster, census, findings);
    census->now = clock_wall();
    census->operators = operator_index_load_for_groups(cluster, crd_list, chosen, findings);
    const struct listing *applications = crd_list_add_argo(cluster, crd_list);
    census->knows_applications = !applications || check_listed(arena, applications, findings);
    read_protection(cluster, census, findings);
    if (!client_is_stopped(cluster->client))
        return true;
    /* The reads that were cut short say nothing about the cluster. */
    findings->count = 0;
    return false;
}
