#include "cmd/crdwait/gather/watch.h"

/*
 * So many CRDs get a watch each. The rest are read again whenever one watch on the metadata of all
 * CRDs shows a new resourceVersion, which spares the server hundreds of watches, and us the schemas
 * of CRDs that nobody asked about.
 */
enum {
    MOST_WATCHED_DEFINITIONS = 16
};

#define LONGEST_DISCOVERY_PAUSE 400

void cluster_init(struct cluster *cluster, struct client *client, const struct wishes *wishes)
{
    struct arena *arena = arena_new();
    *cluster = (struct cluster){
        .client = client,
        .facts = {arena, wishes, connection_describe(arena, client->connection),
                  client->connection->namespace},
    };
}

static void note_failure(struct cluster *cluster, int status, const char *message,
                         bool is_transient)
{
    /* What may pass has been retried already, as long as a single check would wait. */
    cluster->follows |= is_transient;
    if ((is_transient && cluster->client->waits_for_server) || cluster->fatal.message[0])
        return;
    cluster->fatal_status = status;
    error_format(&cluster->fatal, "%s", message);
}

static void free_discovery(struct discovery *discovery)
{
    discovery_cancel(discovery);
    arena_free(discovery ? discovery->arena : NULL);
}

/* Discovery cannot be watched. It is read again soon after a change, and ever less often. */
static bool take_discovery(struct cluster *cluster)
{
    struct discovery *fresh = cluster->next_discovery;
    if (!fresh || !fresh->done)
        return false;
    cluster->discovery_polls++;
    millis now = clock_now();
    millis pause = MIN(backoff(cluster->discovery_polls) / 4, LONGEST_DISCOVERY_PAUSE);
    cluster->discovery_due = now + MAX(pause, MIN(now - cluster->discovery_started_at, 2 * SECOND));
    cluster->next_discovery = NULL;
    if (fresh->failure) {
        note_failure(cluster, fresh->status, fresh->failure,
                     fresh->is_transient || fresh->status >= 429);
        free_discovery(fresh);
        return false;
    }
    free_discovery(cluster->discovery);
    cluster->facts.discovery = cluster->discovery = fresh;
    return true;
}

static void take_collection(struct cluster *cluster, struct collection *collection)
{
    const struct watch_cache *watch_cache = collection->watch_cache;
    bool failed = watch_cache->failure.message[0] != '\0';
    bool unreachable =
        failed && (!watch_cache->status || watch_cache->status == 401 || watch_cache->is_transient);
    if (unreachable)
        note_failure(cluster, watch_cache->status, watch_cache->failure.message,
                     watch_cache->is_transient);
    collection->state = watch_cache->current     ? COLLECTION_KNOWN
                        : failed && !unreachable ? COLLECTION_UNREADABLE
                                                 : COLLECTION_LOADING;
    collection->objects = watch_cache->current ? watch_cache->objects : (struct map){0};
    collection->status = watch_cache->status;
    collection->failure = watch_cache->failure.message;
}

static bool is_definition(const struct collection *collection)
{
    return collection->query.resource == &CRDS && !collection->query.metadata_only;
}

static void load(struct cluster *cluster, struct collection *collection)
{
    cluster->changes -= collection->watch_cache ? collection->watch_cache->changes : 0;
    watch_cache_free(collection->watch_cache);
    collection->watch_cache =
        watch_cache_load(cluster->client, &collection->query, collection_convert, collection);
    take_collection(cluster, collection);
}

static void reload_if_changed(struct cluster *cluster, struct collection *collection)
{
    const struct collection *index = facts_crd_index(&cluster->facts);
    if (index->state != COLLECTION_KNOWN || !watch_cache_has_answer(collection->watch_cache))
        return;
    const struct metadata *listed = map_get(&index->objects, collection->query.name);
    const struct definition *held = collection_only(collection);
    const char *version = listed ? listed->resource_version : "absent";
    /* What we hold may be newer than the index, so each of its versions is acted on only once. */
    if (text_equal(version, held ? held->resource_version : "absent") ||
        text_equal(version, collection->loaded_at_version))
        return;
    collection->loaded_at_version = text_copy(cluster->facts.arena, version);
    load(cluster, collection);
}

static void follow(struct cluster *cluster, struct collection *collection)
{
    bool has_failed = collection->watch_cache->failure.message[0] != '\0';
    if (!is_definition(collection) || has_failed ||
        cluster->watched_definitions < MOST_WATCHED_DEFINITIONS ||
        facts_crd_index(&cluster->facts)->state == COLLECTION_UNREADABLE) {
        cluster->watched_definitions += is_definition(collection);
        watch_cache_follow(collection->watch_cache);
    } else {
        reload_if_changed(cluster, collection);
    }
}

bool cluster_refresh(struct cluster *cluster)
{
    uint64_t changes = 0;
    FOR_EACH (entry, &cluster->facts.collections) {
        struct collection *collection = entry->value;
        if (collection->watch_cache) {
            take_collection(cluster, collection);
            changes += collection->watch_cache->changes;
        }
    }
    bool changed = changes != cluster->changes;
    cluster->changes = changes;
    cluster->facts.wall_time = clock_wall();
    if (changed) {
        cluster->discovery_polls = 0;
        cluster->discovery_due =
            MIN(cluster->discovery_due, cluster->discovery_started_at + backoff(1));
    }
    return take_discovery(cluster) || changed;
}

millis cluster_request(struct cluster *cluster)
{
    struct facts *facts = &cluster->facts;
    /* By index, since following may ask for one more. */
    for (size_t i = 0; i < facts->collections.count; i++) {
        struct collection *collection = facts->collections.items[i].value;
        if (!collection->watch_cache)
            load(cluster, collection);
        if (cluster->follows && !collection->watch_cache->follows)
            follow(cluster, collection);
    }
    if (cluster->next_discovery || (cluster->discovery && !facts->wants_discovery))
        return NEVER;
    if (clock_now() < cluster->discovery_due)
        return cluster->discovery_due;
    cluster->discovery_started_at = clock_now();
    cluster->next_discovery = discovery_start(arena_new(), cluster->client);
    return NEVER;
}

bool cluster_is_loading(const struct cluster *cluster)
{
    FOR_EACH (entry, &cluster->facts.collections) {
        const struct collection *collection = entry->value;
        if (collection->watch_cache && !watch_cache_has_answer(collection->watch_cache))
            return true;
    }
    return false;
}

void cluster_free(struct cluster *cluster)
{
    FOR_EACH (entry, &cluster->facts.collections)
        watch_cache_free(((struct collection *)entry->value)->watch_cache);
    free_discovery(cluster->discovery);
    free_discovery(cluster->next_discovery);
    arena_free(cluster->facts.arena);
}
