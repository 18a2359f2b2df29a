#include "cmd/safedrain/gather/cluster_watch.h"

#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/gather/watch.h"

/* All that is kept of a pod: the room that it takes, or the object while it has no node. */
struct cluster_pod {
    const char *node;
    struct pod_info info;
    const struct value *unbound;
};

static void *keep_pod(struct arena *arena, const struct value *object, void *context)
{
    struct cluster_watch *watch = context;
    watch_pace_polls(watch->pods, &watch->pod_count);
    struct cluster_pod *pod = NEW(arena, struct cluster_pod);
    pod->node = value_text_copy(arena, object, "spec.nodeName");
    if (text_is_empty(pod->node))
        pod->unbound = value_copy(arena, object);
    else
        pod->info = pod_info_from(arena, object);
    return pod;
}

static void *keep_node(struct arena *arena, const struct value *object, void *context)
{
    struct cluster_watch *watch = context;
    watch_pace_polls(watch->nodes, &watch->node_count);
    return value_copy(arena, object);
}

void cluster_watch_follow_nodes(struct cluster_watch *watch, const struct drain *drain)
{
    struct query query = {
        .resource = &NODES,
        .skip = skip_for_forecast,
        .page_size = drain->config->page_size,
    };
    watch->nodes = watch_cache_start(drain->client, &query, keep_node, watch);
}

void cluster_watch_follow_pods(struct cluster_watch *watch, const struct drain *drain)
{
    if (!watch->nodes || watch->pods)
        return;
    struct query query = {
        .resource = &PODS,
        .fields = UNFINISHED_PODS,
        .skip = skip_for_forecast,
        .page_size = drain->config->page_size,
    };
    watch->pods = watch_cache_start(drain->client, &query, keep_pod, watch);
}

void cluster_watch_stop(struct cluster_watch *watch)
{
    watch_cache_free(watch->nodes);
    watch_cache_free(watch->pods);
    *watch = (struct cluster_watch){0};
}

static bool has_failed(const struct watch_cache *cache)
{
    return cache && !cache->current && cache->failure.message[0];
}

static bool is_ready(const struct watch_cache *cache)
{
    return !cache || cache->current || has_failed(cache);
}

bool cluster_watch_is_ready(const struct cluster_watch *watch)
{
    return is_ready(watch->nodes) && is_ready(watch->pods);
}

const struct read_result *cluster_watch_failure(struct arena *arena,
                                                const struct cluster_watch *watch)
{
    const struct watch_cache *cache = has_failed(watch->nodes) ? watch->nodes : watch->pods;
    if (!has_failed(cache))
        return NULL;
    struct read_result *result = NEW(arena, struct read_result);
    *result = (struct read_result){
        .permission = {.verb = "list", .resource = cache->query.resource},
        .status = cache->status,
        .failure = text_copy(arena, cache->failure.message),
    };
    return result;
}

bool cluster_watch_departs_from(const struct cluster_watch *watch, const struct drain_plan *plan)
{
    const struct cluster_nodes *planned = &plan->state->cluster;
    if (!watch->nodes)
        return false;
    if (!watch->nodes->current || watch->nodes->objects.count != planned->nodes.count)
        return true;
    FOR_EACH (entry, &watch->nodes->objects) {
        if (map_has(&plan->nodes, entry->key))
            continue;
        const struct node_info *before = map_get(&planned->by_name, entry->key);
        bool is_cordoned = value_is_true(entry->value, "spec.unschedulable");
        if (!before || before->cordoned != is_cordoned)
            return true;
        if (is_cordoned && object_annotation(entry->value, OWED_RECORD))
            return true;
    }
    return false;
}

void cluster_watch_add_nodes(const struct cluster_watch *watch, struct cluster_state *state)
{
    if (!watch->nodes)
        return;
    FOR_EACH (entry, &watch->nodes->objects)
        cluster_state_add_node(state, entry->value);
}

static void place(struct cluster_nodes *cluster, const struct cluster_pod *pod)
{
    if (!map_has(&cluster->by_name, pod->node))
        return;
    /* A plan marks the pods that leave, so it gets a copy. */
    struct pod_info *info = NEW(cluster->arena, struct pod_info);
    *info = pod->info;
    cluster_nodes_put_pod(cluster, pod->node, info);
}

void cluster_watch_add_pods(const struct cluster_watch *watch, struct cluster_state *state)
{
    if (!watch->pods)
        return;
    FOR_EACH (entry, &watch->pods->objects) {
        const struct cluster_pod *pod = entry->value;
        if (pod->unbound)
            cluster_state_add_unbound_pod(state, pod->unbound);
        else
            place(&state->cluster, pod);
    }
}
