#include "cmd/safedrain/gather/watch.h"

#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/model/codes.h"

enum {
    MOST_WATCHES = 12, /* of one type; beyond that, one watch takes the whole cluster */
    OBJECTS_POLLED_PER_SECOND = 500
};

/* A server that has just started refuses everyone for a moment. */
#define REFUSAL_PATIENCE (20 * SECOND)

static const char *const skip_in_nodes[] = {SKIP_MANAGED_FIELDS, "status.images", NULL};
static const char *const skip_in_pods[] = {SKIP_MANAGED_FIELDS, "spec.containers",
                                           "spec.initContainers", "spec.volumes", NULL};

struct feed {
    struct live *live;
    struct watch_cache *watch_cache;
    size_t size; /* of the first list */
};

static void *keep_node(struct arena *arena, const struct value *object, void *context)
{
    const struct feed *feed = context;
    return drain_target(feed->live->drain, value_text(object, "metadata.name"))
               ? value_copy(arena, object)
               : NULL;
}

static void *keep_pod(struct arena *arena, const struct value *object, void *context)
{
    struct feed *feed = context;
    const struct plan *plan = feed->live->plan;
    feed->size += !feed->watch_cache->loaded;
    feed->watch_cache->poll_interval =
        MAX(SECOND / 2, (millis)feed->size * SECOND / OBJECTS_POLLED_PER_SECOND);
    struct pod *pod = pod_from(arena, object);
    if (!map_has(&plan->by_uid, pod->uid) && !census_family_of(plan, pod))
        return NULL;

    const struct pod *old = watch_cache_get(feed->watch_cache, pod->namespace, pod->name);
    pod->seen_ready_at = clock_now();
    if (!feed->watch_cache->loaded)
        pod->seen_ready_at -= MAX(clock_wall() - pod->ready_since - SECOND, 0);
    else if (old && text_equal(old->uid, pod->uid) && old->ready &&
             old->ready_since == pod->ready_since)
        pod->seen_ready_at = old->seen_ready_at;
    return pod;
}

static void *keep_budget(struct arena *arena, const struct value *object, void *context)
{
    (void)context;
    return budget_from(arena, object);
}

static struct feed *start_feed(struct live *live, struct query query, watch_cache_convert *keep)
{
    struct feed *feed = NEW(live->drain->arena, struct feed);
    query.page_size = live->drain->options->page_size;
    feed->live = live;
    feed->watch_cache = watch_cache_start(live->drain->client, &query, keep, feed);
    return feed;
}

static void follow_pods(struct live *live)
{
    struct arena *arena = live->drain->arena;
    struct strings namespaces = {0};
    FOR_EACH (move, &live->plan->moves)
        if ((*move)->fate <= FATE_OUTWAIT)
            strings_add_once(arena, &namespaces, (*move)->resident.pod->namespace);
    FOR_EACH (family, &live->plan->families)
        if (!(*family)->moves.count)
            strings_add_once(arena, &namespaces, (*family)->ref.namespace);
    if (namespaces.count > MOST_WATCHES) {
        namespaces.items[0] = NULL;
        namespaces.count = 1;
    }
    FOR_EACH (namespace, &namespaces)
        VEC_ADD(
            arena, &live->pods,
            start_feed(live, (struct query){&PODS, *namespace, .skip = skip_in_pods}, keep_pod));
}

void live_start(struct live *live, struct drain *drain, const struct plan *plan)
{
    *live = (struct live){drain, plan};
    /* Whoever may use -l may list nodes; others may only get them. */
    bool takes_all = !drain->options->nodes.count && drain->targets.count > MOST_WATCHES;
    for (size_t i = 0; i < (takes_all ? 1 : drain->targets.count); i++) {
        struct query query = {&NODES, .name = takes_all ? NULL : drain->targets.items[i].name,
                              .skip = skip_in_nodes};
        VEC_ADD(drain->arena, &live->nodes, start_feed(live, query, keep_node));
    }
    if (plan)
        follow_pods(live);
}

void live_stop(struct live *live)
{
    FOR_EACH (feed, &live->nodes)
        watch_cache_free((*feed)->watch_cache);
    FOR_EACH (feed, &live->pods)
        watch_cache_free((*feed)->watch_cache);
    FOR_EACH (entry, &live->budgets)
        watch_cache_free(entry->value);
    *live = (struct live){0};
}

static const struct watch_cache *find_behind(const struct live *live)
{
    FOR_EACH (feed, &live->pods)
        if (!(*feed)->watch_cache->current)
            return (*feed)->watch_cache;
    FOR_EACH (feed, &live->nodes)
        if (!(*feed)->watch_cache->current)
            return (*feed)->watch_cache;
    return NULL;
}

bool live_is_loaded(const struct live *live)
{
    FOR_EACH (feed, &live->pods)
        if (!(*feed)->watch_cache->loaded)
            return false;
    FOR_EACH (feed, &live->nodes)
        if (!(*feed)->watch_cache->loaded)
            return false;
    return true;
}

millis live_lag(const struct live *live)
{
    millis lag = 0;
    FOR_EACH (feed, &live->pods)
        if ((*feed)->watch_cache->polls)
            lag = MAX(lag, 2 * (*feed)->watch_cache->poll_interval);
    return lag;
}

/* Reports, and returns false, if `node` is schedulable again. Accepts NULL. */
static bool check_still_cordoned(struct drain *drain, struct target *target,
                                 const struct value *node)
{
    target->deleted = !node;
    if (!node || value_is_true(node, "spec.unschedulable"))
        return true;
    target->cordon = CORDON_NONE;
    target->is_clear = false;
    struct findings findings = {0};
    finding_add(drain->arena, &findings, &NODE_UNCORDONED,
                resource_ref(drain->arena, &NODES, NULL, target->name),
                "Someone uncordoned the node, so pods can return to it, and the drain stopped.")
        ->advice = "Find out who did, before you drain it again.";
    drain_tell(drain, &findings);
    return false;
}

enum liveness live_check(struct live *live)
{
    struct drain *drain = live->drain;
    const struct watch_cache *behind = find_behind(live);
    if (!behind) {
        live->troubled_since = 0;
        FOR_EACH (target, &drain->targets)
            if (target->cordon != CORDON_NONE &&
                !check_still_cordoned(drain, target, live_node(live, target->name)))
                return LIVE_LOST;
        return LIVE_CURRENT;
    }
    bool is_refusal = behind->status == 401 || behind->status == 403;
    live->troubled_since = live->troubled_since ? live->troubled_since : clock_now();
    if (!behind->failure.message[0] ||
        clock_now() - live->troubled_since <
            (is_refusal ? REFUSAL_PATIENCE : drain->client->retry_for))
        return LIVE_BEHIND;
    run_fail_request(drain->run, behind->status, behind->failure.message,
                     text_format(drain->arena, "follow %s", behind->query.resource->plural));
    return LIVE_LOST;
}

struct pods live_pods(struct arena *arena, const struct live *live)
{
    struct pods pods = {0};
    FOR_EACH (feed, &live->pods)
        FOR_EACH (entry, &(*feed)->watch_cache->objects)
            VEC_ADD(arena, &pods, entry->value);
    return pods;
}

const struct value *live_node(const struct live *live, const char *name)
{
    FOR_EACH (feed, &live->nodes) {
        const struct value *node = watch_cache_get((*feed)->watch_cache, NULL, name);
        if (node)
            return node;
    }
    return NULL;
}

const struct watch_cache *live_budgets(struct live *live, const char *namespace)
{
    struct watch_cache *watch_cache = map_get(&live->budgets, namespace);
    if (!watch_cache) {
        struct query query = {&DISRUPTION_BUDGETS, namespace};
        watch_cache = watch_cache_start(live->drain->client, &query, keep_budget, NULL);
        map_set(live->drain->arena, &live->budgets, namespace, watch_cache);
    }
    return watch_cache;
}
