#include "cmd/safedrain/gather/return_watch.h"

#include "cmd/safedrain/gather/gather.h"
#include "common/kube/loader.h"

static void *keep_if_unready(struct arena *arena, const struct value *object, void *unused)
{
    (void)unused;
    return unready_pod_from(arena, object);
}

static struct watch_cache *watch_pods(const struct return_watch *watch, const char *node)
{
    struct query query = {
        .resource = &PODS,
        .fields = text_format(watch->volumes->arena, "spec.nodeName=%s," UNFINISHED_PODS, node),
        .page_size = watch->drain->config->page_size,
    };
    return watch_cache_start(watch->drain->client, &query, keep_if_unready, NULL);
}

struct return_watch return_watch_start(const struct drain *drain)
{
    struct query nodes = {
        .resource = &NODES,
        .skip = skip_for_forecast,
        .page_size = drain->config->page_size,
    };
    struct return_watch watch = {
        .drain = drain,
        .nodes = watch_cache_start(drain->client, &nodes, NULL, NULL),
        .volumes = cluster_state_new(arena_new(), clock_wall()),
    };
    watch.unscheduled = watch_pods(&watch, "");
    return watch;
}

void return_watch_follow_pods(struct return_watch *watch, const char *node)
{
    watch_cache_free(watch->own_pods);
    watch->own_pods = watch_pods(watch, node);
}

void return_watch_stop(struct return_watch *watch)
{
    watch_cache_free(watch->nodes);
    watch_cache_free(watch->own_pods);
    watch_cache_free(watch->unscheduled);
    kube_wait(watch->drain->client);
    arena_free(watch->volumes->arena);
}

const struct watch_cache *return_watch_find_behind(const struct return_watch *watch)
{
    const struct watch_cache *const caches[] = {watch->nodes, watch->own_pods, watch->unscheduled};
    FOR_EACH_IN (cache, caches)
        if (!(*cache)->current)
            return *cache;
    return NULL;
}

static void load_once(struct arena *scratch, struct return_watch *watch,
                      const struct resource *resource, const char *namespace, const char *name)
{
    struct arena *arena = watch->volumes->arena;
    if (!name || !map_add_key(arena, &watch->asked, object_key(scratch, namespace, name)))
        return;
    struct loader loader = {.client = watch->drain->client, .snapshot = &watch->volumes->snapshot};
    struct query query = {
        .resource = resource,
        .namespace = text_copy(arena, namespace),
        .name = text_copy(arena, name),
    };
    load_object(&loader, query);
}

static void load_volumes(struct arena *arena, struct return_watch *watch,
                         const struct watch_cache *pods)
{
    FOR_EACH (entry, &pods->objects) {
        const struct unready_pod *pod = entry->value;
        const char *namespace = pod->pod->namespace;
        FOR_EACH (claim, &pod->claims) {
            load_once(arena, watch, &VOLUME_CLAIMS, namespace, *claim);
            load_once(arena, watch, &VOLUMES, NULL,
                      cluster_state_volume_name(watch->volumes, namespace, *claim));
        }
    }
}

struct cluster_state *return_watch_state(struct arena *arena, struct return_watch *watch)
{
    load_volumes(arena, watch, watch->unscheduled);
    load_volumes(arena, watch, watch->own_pods);
    struct cluster_state *state = cluster_state_new(arena, clock_wall());
    state->snapshot.results = watch->volumes->snapshot.results;
    if (watch->unscheduled->objects.count || watch->own_pods->objects.count)
        FOR_EACH (entry, &watch->nodes->objects)
            cluster_nodes_add_node(&state->cluster, entry->value);
    return state;
}
