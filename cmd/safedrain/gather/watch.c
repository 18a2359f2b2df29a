#include "cmd/safedrain/gather/watch.h"

enum {
    MOST_WATCHES = 12, /* of one type; beyond that, one watch takes the whole cluster */
    OBJECTS_POLLED_PER_SECOND = 500
};

static const char *const skip_in_nodes[] = {SKIP_MANAGED_FIELDS, "status.images", NULL};
static const char *const skip_in_pods[] = {SKIP_MANAGED_FIELDS, "spec.containers",
                                           "spec.initContainers", "spec.volumes", NULL};

/* What keep_pod needs to know of one watch. */
struct pod_feed {
    struct pod_scope scope;
    struct watch_cache *cache;
    size_t size; /* of the first list */
};

static void *keep_node(struct arena *arena, const struct value *object, void *context)
{
    const struct drain_result *result = context;
    if (!drain_find_node(result, value_text(object, "metadata.name")))
        return NULL;
    return value_copy(arena, object);
}

void watch_pace_polls(struct watch_cache *cache, size_t *size)
{
    if (!cache->loaded)
        (*size)++;
    cache->poll_interval = MAX(SECOND / 2, (millis)*size * SECOND / OBJECTS_POLLED_PER_SECOND);
}

static bool has_stayed_ready(const struct pod *old, const struct pod *pod)
{
    if (!old || !text_equal(old->uid, pod->uid))
        return false;
    return old->ready && old->ready_since == pod->ready_since;
}

/* Only the first list has to trust the cluster's clock, which rounds down to a second. */
static millis seen_ready_at(const struct watch_cache *cache, const struct pod *pod)
{
    if (!cache->loaded)
        return clock_now() - MAX(clock_wall() - pod->ready_since - SECOND, 0);
    const struct pod *old = watch_cache_get(cache, pod->namespace, pod->name);
    return has_stayed_ready(old, pod) ? old->seen_ready_at : clock_now();
}

static void *keep_pod(struct arena *arena, const struct value *object, void *context)
{
    struct pod_feed *feed = context;
    watch_pace_polls(feed->cache, &feed->size);
    struct pod *pod = pod_from(arena, object);
    if (!map_has(feed->scope.by_uid, pod->uid) && !pod_find_workload(pod, feed->scope.by_workload))
        return NULL;
    pod->seen_ready_at = seen_ready_at(feed->cache, pod);
    return pod;
}

static void *keep_budget(struct arena *arena, const struct value *object, void *context)
{
    (void)context;
    return budget_from(arena, object);
}

static void *keep_slice(struct arena *arena, const struct value *object, void *context)
{
    (void)context;
    return pod_slice_from(arena, object);
}

static void free_caches(struct watch_caches *caches)
{
    FOR_EACH (cache, caches)
        watch_cache_free(*cache);
    caches->count = 0;
}

/* NULL follows all nodes. */
static void follow_node(struct watches *watches, const char *name)
{
    const struct drain *drain = watches->drain;
    struct query query = {
        .resource = &NODES,
        .name = name,
        .skip = skip_in_nodes,
        .page_size = drain->config->page_size,
    };
    struct watch_cache *cache = watch_cache_start(drain->client, &query, keep_node, drain->result);
    VEC_ADD(drain->arena, &watches->nodes, cache);
}

void watches_start(struct watches *watches, const struct drain *drain)
{
    *watches = (struct watches){.drain = drain};
    /* Whoever may use -l may list nodes; others may only get them. */
    bool may_list = drain->selection->names.count == 0;
    if (may_list && drain->result->nodes.count > MOST_WATCHES) {
        follow_node(watches, NULL);
        return;
    }
    FOR_EACH (node, &drain->result->nodes)
        follow_node(watches, node->name);
}

/* NULL follows all namespaces. */
static void follow_namespace(struct watches *watches, struct pod_scope scope, const char *namespace)
{
    const struct drain *drain = watches->drain;
    struct query query = {
        .resource = &PODS,
        .namespace = namespace,
        .skip = skip_in_pods,
        .page_size = drain->config->page_size,
    };
    struct pod_feed *feed = NEW(drain->arena, struct pod_feed);
    feed->scope = scope;
    feed->cache = watch_cache_start(drain->client, &query, keep_pod, feed);
    VEC_ADD(drain->arena, &watches->pods, feed->cache);
}

void watches_follow_pods(struct watches *watches, struct pod_scope scope)
{
    free_caches(&watches->pods);
    if (scope.namespaces.count > MOST_WATCHES) {
        follow_namespace(watches, scope, NULL);
        return;
    }
    FOR_EACH (namespace, &scope.namespaces)
        follow_namespace(watches, scope, *namespace);
}

/* NULL lists all namespaces. */
static void load_slices(struct watches *watches, const char *namespace)
{
    const struct drain *drain = watches->drain;
    struct query query = {
        .resource = &ENDPOINT_SLICES,
        .namespace = namespace,
        .page_size = drain->config->page_size,
    };
    VEC_ADD(drain->arena, &watches->slices,
            watch_cache_load(drain->client, &query, keep_slice, NULL));
}

void watches_follow_slices(struct watches *watches, const struct strings *namespaces)
{
    if (namespaces->count > MOST_WATCHES) {
        load_slices(watches, NULL);
        return;
    }
    FOR_EACH (namespace, namespaces)
        load_slices(watches, *namespace);
}

/* A list that has failed is not tried again. */
bool watches_await_slices(struct watches *watches)
{
    bool awaits = false;
    FOR_EACH (cache, &watches->slices) {
        if ((*cache)->loaded)
            watch_cache_follow(*cache);
        else if (!watch_cache_has_answer(*cache))
            awaits = true;
    }
    return awaits;
}

void watches_stop(struct watches *watches)
{
    free_caches(&watches->nodes);
    free_caches(&watches->pods);
    free_caches(&watches->slices);
    FOR_EACH (entry, &watches->budgets)
        watch_cache_free(entry->value);
    *watches = (struct watches){0};
}

bool watches_are_loaded(const struct watches *watches)
{
    FOR_EACH (cache, &watches->pods)
        if (!(*cache)->loaded)
            return false;
    FOR_EACH (cache, &watches->nodes)
        if (!(*cache)->loaded)
            return false;
    return true;
}

const struct watch_cache *watches_find_behind(const struct watches *watches)
{
    FOR_EACH (cache, &watches->pods)
        if (!(*cache)->current)
            return *cache;
    FOR_EACH (cache, &watches->nodes)
        if (!(*cache)->current)
            return *cache;
    return NULL;
}

millis watches_lag(const struct watches *watches)
{
    millis lag = 0;
    FOR_EACH (cache, &watches->pods)
        if ((*cache)->polls)
            lag = MAX(lag, 2 * (*cache)->poll_interval);
    return lag;
}

struct pods watched_pods(struct arena *arena, const struct watches *watches)
{
    struct pods pods = {0};
    FOR_EACH (cache, &watches->pods)
        FOR_EACH (entry, &(*cache)->objects)
            VEC_ADD(arena, &pods, entry->value);
    return pods;
}

const struct value *watched_node(const struct watches *watches, const char *name)
{
    FOR_EACH (cache, &watches->nodes) {
        const struct value *node = watch_cache_get(*cache, NULL, name);
        if (node)
            return node;
    }
    return NULL;
}

const struct watch_cache *watched_budgets(struct watches *watches, const char *namespace)
{
    struct watch_cache *cache = map_get(&watches->budgets, namespace);
    if (!cache) {
        struct query query = {.resource = &DISRUPTION_BUDGETS, .namespace = namespace};
        cache = watch_cache_start(watches->drain->client, &query, keep_budget, NULL);
        map_set(watches->drain->arena, &watches->budgets, namespace, cache);
    }
    return cache;
}

const struct watch_cache *watched_slices(const struct watches *watches, const char *namespace)
{
    FOR_EACH (cache, &watches->slices)
        if (text_equal(text_or((*cache)->query.namespace, namespace), namespace))
            return *cache;
    return NULL;
}
