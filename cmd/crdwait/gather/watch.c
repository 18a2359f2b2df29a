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

static void note_failure(struct cluster *cluster, int status, const char *message, bool may_pass)
{
    /* What may pass has been retried already, as long as a single check would wait. */
    cluster->follows |= may_pass;
    if ((may_pass && cluster->client->waits_for_server) || cluster->fatal.message[0])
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
                     fresh->may_pass || fresh->status >= 429);
        free_discovery(fresh);
        return false;
    }
    free_discovery(cluster->discovery);
    cluster->facts.discovery = cluster->discovery = fresh;
    return true;
}

static void take_collection(struct cluster *cluster, struct collection *collection)
{
    const struct mirror *mirror = collection->mirror;
    bool failed = mirror->failure.message[0] != '\0';
    bool unreachable = failed && (!mirror->status || mirror->status == 401 || mirror->may_pass);
    if (unreachable)
        note_failure(cluster, mirror->status, mirror->failure.message, mirror->may_pass);
    collection->state = mirror->current          ? COLLECTION_KNOWN
                        : failed && !unreachable ? COLLECTION_UNREADABLE
                                                 : COLLECTION_LOADING;
    collection->objects = mirror->current ? mirror->objects : (struct map){0};
    collection->status = mirror->status;
    collection->failure = mirror->failure.message;
}

static bool is_definition(const struct collection *collection)
{
    return collection->query.resource == &CRDS && !collection->query.metadata_only;
}

static void load(struct cluster *cluster, struct collection *collection)
{
    cluster->changes -= collection->mirror ? collection->mirror->changes : 0;
    mirror_free(collection->mirror);
    collection->mirror =
        mirror_load(cluster->client, &collection->query, collection_convert, collection);
    take_collection(cluster, collection);
}

static void reload_if_changed(struct cluster *cluster, struct collection *collection)
{
    const struct collection *index = facts_crd_index(&cluster->facts);
    if (index->state != COLLECTION_KNOWN || !mirror_has_answer(collection->mirror))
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
    bool has_failed = collection->mirror->failure.message[0] != '\0';
    if (!is_definition(collection) || has_failed ||
        cluster->watched_definitions < MOST_WATCHED_DEFINITIONS ||
        facts_crd_index(&cluster->facts)->state == COLLECTION_UNREADABLE) {
        cluster->watched_definitions += is_definition(collection);
        mirror_follow(collection->mirror);
    } else {
        reload_if_changed(cluster, collection);
    }
}

bool cluster_refresh(struct cluster *cluster)
{
    uint64_t changes = 0;
    FOR_EACH (entry, &cluster->facts.collections) {
        struct collection *collection = entry->value;
        if (collection->mirror) {
            take_collection(cluster, collection);
            changes += collection->mirror->changes;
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
        if (!collection->mirror)
            load(cluster, collection);
        if (cluster->follows && !collection->mirror->follows)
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
        if (collection->mirror && !mirror_has_answer(collection->mirror))
            return true;
    }
    return false;
}

void cluster_free(struct cluster *cluster)
{
    FOR_EACH (entry, &cluster->facts.collections)
        mirror_free(((struct collection *)entry->value)->mirror);
    free_discovery(cluster->discovery);
    free_discovery(cluster->next_discovery);
    arena_free(cluster->facts.arena);
}
