#include "cmd/crdwait/gather/watch.h"

/*
 * This many CRDs get a watch each. The rest are read again whenever one watch on the metadata of
 * all CRDs shows a new resourceVersion. That spares the server hundreds of watches, and spares us
 * the schemas of CRDs that nobody asked about.
 */
enum {
    MOST_WATCHED_CRDS = 16
};

#define LONGEST_DISCOVERY_PAUSE 400

void watcher_init(struct watcher *watcher, struct client *client, const struct wait_spec *spec)
{
    struct arena *arena = arena_new();
    struct cache cache = {
        .arena = arena,
        .spec = spec,
        .description = connection_describe(arena, client->connection),
        .namespace = client->connection->namespace,
    };
    *watcher = (struct watcher){.cache = cache, .client = client};
}

/* The client has already retried a transient failure for as long as a single check would wait. */
static void note_failure(struct watcher *watcher, int status, const char *message,
                         bool is_transient)
{
    if (is_transient)
        watcher->follows = true;
    if (is_transient && watcher->client->waits_for_server)
        return;
    if (watcher->fatal.message[0])
        return;
    watcher->fatal_status = status;
    error_format(&watcher->fatal, "%s", message);
}

static void free_discovery(struct discovery *discovery)
{
    if (!discovery)
        return;
    discovery_cancel(discovery);
    arena_free(discovery->arena);
}

/*
 * Discovery cannot be watched. It is read again soon after a change, and then ever less often. A
 * slow server gets a pause as long as its last answer took.
 */
static void schedule_discovery(struct watcher *watcher)
{
    watcher->discovery_polls++;
    millis now = clock_now();
    millis pause = MIN(backoff(watcher->discovery_polls) / 4, LONGEST_DISCOVERY_PAUSE);
    millis cost = MIN(now - watcher->discovery_started_at, 2 * SECOND);
    watcher->discovery_due = now + MAX(pause, cost);
}

/* Returns whether the cache got a new one. */
static bool take_discovery(struct watcher *watcher)
{
    struct discovery *fresh = watcher->next_discovery;
    if (!fresh || !fresh->done)
        return false;
    watcher->next_discovery = NULL;
    schedule_discovery(watcher);
    if (fresh->failure) {
        bool is_transient = fresh->is_transient || fresh->status >= 429;
        note_failure(watcher, fresh->status, fresh->failure, is_transient);
        free_discovery(fresh);
        return false;
    }
    free_discovery(watcher->discovery);
    watcher->discovery = fresh;
    watcher->cache.discovery = fresh;
    return true;
}

static bool has_failed(const struct watch_cache *source)
{
    return source->failure.message[0] != '\0';
}

/* Whether the failure is of the whole server or our login, and not of this one collection. */
static bool is_unreachable(const struct watch_cache *source)
{
    if (!has_failed(source))
        return false;
    return source->status == 0 || source->status == 401 || source->is_transient;
}

/* While the server is out of reach, a collection counts as loading and not as unreadable. */
static void take_collection(struct watcher *watcher, const struct watched_collection *watched)
{
    struct collection *collection = watched->collection;
    const struct watch_cache *source = watched->source;
    if (is_unreachable(source))
        note_failure(watcher, source->status, source->failure.message, source->is_transient);

    collection->is_loading = false;
    collection->objects = (struct map){0};
    collection->read.status = source->status;
    collection->read.failure = NULL;
    if (source->current)
        collection->objects = source->objects;
    else if (has_failed(source) && !is_unreachable(source))
        collection->read.failure = source->failure.message;
    else
        collection->is_loading = true;
}

static void load(struct watcher *watcher, struct watched_collection *watched)
{
    struct collection *collection = watched->collection;
    watched->source =
        watch_cache_load(watcher->client, &collection->query, collection_convert, collection);
    take_collection(watcher, watched);
}

static void reload_if_changed(struct watcher *watcher, struct watched_collection *watched)
{
    const struct collection *index = cache_crd_index(&watcher->cache);
    if (!collection_is_known(index) || !watch_cache_has_answer(watched->source))
        return;
    const struct metadata *listed = map_get(&index->objects, watched->collection->query.name);
    const struct live_crd *held = collection_only(watched->collection);
    const char *listed_version = listed ? listed->resource_version : "absent";
    const char *held_version = held ? held->resource_version : "absent";
    if (text_equal(listed_version, held_version))
        return;
    /* The CRD that we hold may be newer than the index, so each version causes only one load. */
    if (text_equal(listed_version, watched->loaded_at_version))
        return;
    watched->loaded_at_version = text_copy(watcher->cache.arena, listed_version);
    watcher->changes -= watched->source->changes;
    watch_cache_free(watched->source);
    load(watcher, watched);
}

static bool crd_needs_own_watch(struct watcher *watcher, const struct watched_collection *watched)
{
    if (has_failed(watched->source) || watcher->watched_crds < MOST_WATCHED_CRDS)
        return true;
    const struct collection *index = cache_crd_index(&watcher->cache);
    return index->read.failure != NULL;
}

static void follow(struct watcher *watcher, struct watched_collection *watched)
{
    const struct query *query = &watched->collection->query;
    bool is_whole_crd = query->resource == &CRDS && !query->metadata_only;
    if (!is_whole_crd) {
        watch_cache_follow(watched->source);
    } else if (crd_needs_own_watch(watcher, watched)) {
        watcher->watched_crds++;
        watch_cache_follow(watched->source);
    } else {
        reload_if_changed(watcher, watched);
    }
}

bool watcher_refresh(struct watcher *watcher)
{
    uint64_t changes = 0;
    FOR_EACH (watched, &watcher->watched) {
        take_collection(watcher, watched);
        changes += watched->source->changes;
    }
    bool has_changed = changes != watcher->changes;
    watcher->changes = changes;
    watcher->cache.wall_time = clock_wall();
    if (has_changed) {
        watcher->discovery_polls = 0;
        watcher->discovery_due =
            MIN(watcher->discovery_due, watcher->discovery_started_at + backoff(1));
    }
    bool has_new_discovery = take_discovery(watcher);
    return has_changed || has_new_discovery;
}

static void request_collections(struct watcher *watcher)
{
    struct cache *cache = &watcher->cache;
    /* This goes by index, since following one collection may ask for another. */
    for (size_t i = 0; i < cache->collections.count; i++) {
        if (i == watcher->watched.count) {
            struct watched_collection added = {.collection = cache->collections.items[i].value};
            load(watcher, &added);
            VEC_ADD(cache->arena, &watcher->watched, added);
        }
        struct watched_collection *watched = &watcher->watched.items[i];
        if (watcher->follows && !watched->source->follows)
            follow(watcher, watched);
    }
}

/* Returns when discovery is next due. */
static millis request_discovery(struct watcher *watcher)
{
    bool is_wanted = !watcher->discovery || watcher->cache.wants_discovery;
    if (!is_wanted || watcher->next_discovery)
        return NEVER;
    if (clock_now() < watcher->discovery_due)
        return watcher->discovery_due;
    watcher->discovery_started_at = clock_now();
    watcher->next_discovery = discovery_start(arena_new(), watcher->client);
    return NEVER;
}

millis watcher_request(struct watcher *watcher)
{
    request_collections(watcher);
    return request_discovery(watcher);
}

bool watcher_is_loading(const struct watcher *watcher)
{
    FOR_EACH (watched, &watcher->watched)
        if (!watch_cache_has_answer(watched->source))
            return true;
    return false;
}

void watcher_free(struct watcher *watcher)
{
    FOR_EACH (watched, &watcher->watched)
        watch_cache_free(watched->source);
    free_discovery(watcher->discovery);
    free_discovery(watcher->next_discovery);
    arena_free(watcher->cache.arena);
}
