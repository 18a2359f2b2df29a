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

void watcher_init(struct watcher *watcher, struct client *client, const struct wait_spec *spec)
{
    struct arena *arena = arena_new();
    *watcher = (struct watcher){
        .client = client,
        .cache = {arena, spec, connection_describe(arena, client->connection),
                  client->connection->namespace},
    };
}

static void note_failure(struct watcher *watcher, int status, const char *message,
                         bool is_transient)
{
    /* What may pass has been retried already, as long as a single check would wait. */
    watcher->follows |= is_transient;
    if ((is_transient && watcher->client->waits_for_server) || watcher->fatal.message[0])
        return;
    watcher->fatal_status = status;
    error_format(&watcher->fatal, "%s", message);
}

static void free_discovery(struct discovery *discovery)
{
    discovery_cancel(discovery);
    arena_free(discovery ? discovery->arena : NULL);
}

/* Discovery cannot be watched. It is read again soon after a change, and ever less often. */
static bool take_discovery(struct watcher *watcher)
{
    struct discovery *fresh = watcher->next_discovery;
    if (!fresh || !fresh->done)
        return false;
    watcher->discovery_polls++;
    millis now = clock_now();
    millis pause = MIN(backoff(watcher->discovery_polls) / 4, LONGEST_DISCOVERY_PAUSE);
    watcher->discovery_due = now + MAX(pause, MIN(now - watcher->discovery_started_at, 2 * SECOND));
    watcher->next_discovery = NULL;
    if (fresh->failure) {
        note_failure(watcher, fresh->status, fresh->failure,
                     fresh->is_transient || fresh->status >= 429);
        free_discovery(fresh);
        return false;
    }
    free_discovery(watcher->discovery);
    watcher->cache.discovery = watcher->discovery = fresh;
    return true;
}

static void take_collection(struct watcher *watcher, struct collection *collection)
{
    const struct watch_cache *watch_cache = collection->watch_cache;
    bool failed = watch_cache->failure.message[0] != '\0';
    bool unreachable =
        failed && (!watch_cache->status || watch_cache->status == 401 || watch_cache->is_transient);
    if (unreachable)
        note_failure(watcher, watch_cache->status, watch_cache->failure.message,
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

static void load(struct watcher *watcher, struct collection *collection)
{
    watcher->changes -= collection->watch_cache ? collection->watch_cache->changes : 0;
    watch_cache_free(collection->watch_cache);
    collection->watch_cache =
        watch_cache_load(watcher->client, &collection->query, collection_convert, collection);
    take_collection(watcher, collection);
}

static void reload_if_changed(struct watcher *watcher, struct collection *collection)
{
    const struct collection *index = cache_crd_index(&watcher->cache);
    if (index->state != COLLECTION_KNOWN || !watch_cache_has_answer(collection->watch_cache))
        return;
    const struct metadata *listed = map_get(&index->objects, collection->query.name);
    const struct live_crd *held = collection_only(collection);
    const char *version = listed ? listed->resource_version : "absent";
    /* What we hold may be newer than the index, so each of its versions is acted on only once. */
    if (text_equal(version, held ? held->resource_version : "absent") ||
        text_equal(version, collection->loaded_at_version))
        return;
    collection->loaded_at_version = text_copy(watcher->cache.arena, version);
    load(watcher, collection);
}

static void follow(struct watcher *watcher, struct collection *collection)
{
    bool has_failed = collection->watch_cache->failure.message[0] != '\0';
    if (!is_definition(collection) || has_failed ||
        watcher->watched_definitions < MOST_WATCHED_DEFINITIONS ||
        cache_crd_index(&watcher->cache)->state == COLLECTION_UNREADABLE) {
        watcher->watched_definitions += is_definition(collection);
        watch_cache_follow(collection->watch_cache);
    } else {
        reload_if_changed(watcher, collection);
    }
}

bool watcher_refresh(struct watcher *watcher)
{
    uint64_t changes = 0;
    FOR_EACH (entry, &watcher->cache.collections) {
        struct collection *collection = entry->value;
        if (collection->watch_cache) {
            take_collection(watcher, collection);
            changes += collection->watch_cache->changes;
        }
    }
    bool changed = changes != watcher->changes;
    watcher->changes = changes;
    watcher->cache.wall_time = clock_wall();
    if (changed) {
        watcher->discovery_polls = 0;
        watcher->discovery_due =
            MIN(watcher->discovery_due, watcher->discovery_started_at + backoff(1));
    }
    return take_discovery(watcher) || changed;
}

millis watcher_request(struct watcher *watcher)
{
    struct cache *cache = &watcher->cache;
    /* By index, since following may ask for one more. */
    for (size_t i = 0; i < cache->collections.count; i++) {
        struct collection *collection = cache->collections.items[i].value;
        if (!collection->watch_cache)
            load(watcher, collection);
        if (watcher->follows && !collection->watch_cache->follows)
            follow(watcher, collection);
    }
    if (watcher->next_discovery || (watcher->discovery && !cache->wants_discovery))
        return NEVER;
    if (clock_now() < watcher->discovery_due)
        return watcher->discovery_due;
    watcher->discovery_started_at = clock_now();
    watcher->next_discovery = discovery_start(arena_new(), watcher->client);
    return NEVER;
}

bool watcher_is_loading(const struct watcher *watcher)
{
    FOR_EACH (entry, &watcher->cache.collections) {
        const struct collection *collection = entry->value;
        if (collection->watch_cache && !watch_cache_has_answer(collection->watch_cache))
            return true;
    }
    return false;
}

void watcher_free(struct watcher *watcher)
{
    FOR_EACH (entry, &watcher->cache.collections)
        watch_cache_free(((struct collection *)entry->value)->watch_cache);
    free_discovery(watcher->discovery);
    free_discovery(watcher->next_discovery);
    arena_free(watcher->cache.arena);
}
