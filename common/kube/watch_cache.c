#include "common/kube/watch_cache.h"

#include "common/base/escape.h"
#include "common/base/log.h"
#include "common/data/json.h"
#include "common/net/timer.h"

/* Short, because on HTTP/1.1 only the end of a watch tells a quiet one from a dead one. */
#define WATCH_SECONDS 30
#define WATCH_SILENCE ((WATCH_SECONDS + 5) * SECOND)

struct table {
    struct arena *arena;
    struct map items, arenas; /* by object_key */
};

/* What keeps a cache current. The cache comes first, so that a pointer to it is also one to this.
 */
struct reflector {
    struct watch_cache cache;
    struct client *client;
    watch_cache_convert *convert;
    void *context;
    bool gets; /* it may not list, so it gets the one object that the query names */
    struct table table, loading;
    struct arena *attempt; /* holds the listing, or the resource version */
    struct listing *listing;
    struct kube_call *get;
    struct http_call *watch;
    const char *resource_version;
    millis watch_started_at;
    unsigned failures;
    struct timer timer;
};

static void table_free(struct table *table)
{
    FOR_EACH (entry, &table->arenas)
        arena_free(entry->value);
    arena_free(table->arena);
    *table = (struct table){0};
}

static void announce(struct reflector *reflector, const void *old, const void *new)
{
    struct watch_cache *cache = &reflector->cache;
    cache->objects = reflector->table.items;
    cache->changes++;
    if (cache->on_change)
        cache->on_change(reflector->context, old, new);
}

static void table_put(struct reflector *reflector, struct table *table, const struct value *object,
                      bool deleted)
{
    struct arena *arena = arena_new();
    const char *key = object_key(arena, value_text(object, "metadata.namespace"),
                                 value_text(object, "metadata.name"));
    void *item = deleted ? NULL : reflector->convert(arena, object, reflector->context);
    void *old = map_get(&table->items, key);
    struct arena *old_arena = map_get(&table->arenas, key);
    if (item) {
        if (!table->arena)
            table->arena = arena_new();
        map_set(table->arena, &table->items, key, item);
        map_set(table->arena, &table->arenas, key, arena);
    } else {
        map_remove(&table->items, key);
        map_remove(&table->arenas, key);
        arena_free(arena);
    }
    bool has_changed = old || item;
    if (has_changed && table == &reflector->table)
        announce(reflector, old, item);
    arena_free(old_arena);
}

static void set_resource_version(struct reflector *reflector, const char *version)
{
    struct arena *old = reflector->attempt;
    reflector->attempt = arena_new();
    reflector->resource_version = text_copy(reflector->attempt, version);
    reflector->listing = NULL;
    arena_free(old);
}

static void set_current(struct reflector *reflector)
{
    struct watch_cache *cache = &reflector->cache;
    if (!cache->current)
        cache->changes++;
    cache->current = true;
    cache->status = 0;
    cache->failure.message[0] = '\0';
}

static void resume(void *context);

static void resume_after(struct reflector *reflector, millis pause)
{
    if (reflector->cache.follows && !client_is_stopped(reflector->client))
        timer_set(&reflector->timer, clock_now() + pause, resume, reflector);
}

static void resume_after_failure(struct reflector *reflector)
{
    reflector->failures++;
    resume_after(reflector, backoff(reflector->failures));
}

static void set_failed(struct reflector *reflector, int status, const char *message,
                       bool is_transient)
{
    struct watch_cache *cache = &reflector->cache;
    if (cache->current || !text_equal(cache->failure.message, message))
        cache->changes++;
    cache->current = false;
    cache->status = status;
    cache->is_transient = is_transient;
    error_format(&cache->failure, "%s", message);
    resume_after_failure(reflector);
}

/* Swaps the loaded set in, all at once. */
static void finish_loading(struct reflector *reflector, const char *version)
{
    struct watch_cache *cache = &reflector->cache;
    struct table old = reflector->table;
    reflector->table = reflector->loading;
    reflector->loading = (struct table){0};
    cache->objects = reflector->table.items;
    cache->loaded = true;
    cache->changes++;
    set_current(reflector);
    FOR_EACH (entry, &reflector->table.items)
        announce(reflector, map_get(&old.items, entry->key), entry->value);
    FOR_EACH (entry, &old.items)
        if (!map_has(&cache->objects, entry->key))
            announce(reflector, entry->value, NULL);
    table_free(&old);

    set_resource_version(reflector, cache->polls ? NULL : text_or(version, NULL));
    resume_after(reflector, reflector->resource_version ? 0 : cache->poll_interval);
}

static void on_got(void *context, const struct kube_reply *reply)
{
    struct reflector *reflector = context;
    reflector->get = NULL;
    if (kube_ok(reply))
        table_put(reflector, &reflector->loading, reply->body, false);
    /* If the get is forbidden too, the permission to list may be the first to come. */
    reflector->gets = reply->status != 403;
    reflector->cache.polls = reflector->gets;
    if (kube_presence(reply) != PRESENCE_UNKNOWN)
        finish_loading(reflector, NULL);
    else
        set_failed(reflector, reply->status, reply->message, reply->is_transient);
}

static void get_object(struct reflector *reflector)
{
    const struct query *query = &reflector->cache.query;
    set_resource_version(reflector, NULL);
    struct kube_request request = {
        .path =
            object_path(reflector->attempt, query->resource, query->namespace, query->name, NULL),
        .accept = query->metadata_only ? ACCEPT_METADATA : NULL,
        .skip = query_skip(query),
    };
    reflector->get = kube_send(reflector->client, &request, on_got, reflector);
}

static void on_item(void *context, const struct value *item)
{
    struct reflector *reflector = context;
    table_put(reflector, &reflector->loading, item, false);
}

static void on_restart(void *context)
{
    struct reflector *reflector = context;
    table_free(&reflector->loading);
}

static void on_listed(void *context, struct listing *listing)
{
    struct reflector *reflector = context;
    const struct query *query = &reflector->cache.query;
    if (!listing->failure) {
        finish_loading(reflector, listing->resource_version);
        return;
    }
    table_free(&reflector->loading);
    if (listing->status == 403 && query_names_one_object(query))
        get_object(reflector);
    else
        set_failed(reflector, listing->status, listing->failure, listing->is_transient);
}

static void list(struct reflector *reflector)
{
    set_resource_version(reflector, NULL);
    reflector->listing = list_start(reflector->attempt, reflector->client, &reflector->cache.query,
                                    on_item, reflector);
    reflector->listing->on_done = on_listed;
    reflector->listing->on_restart = on_restart;
}

static void list_again(struct reflector *reflector)
{
    struct watch_cache *cache = &reflector->cache;
    if (cache->current)
        cache->changes++;
    cache->current = false;
    set_resource_version(reflector, NULL);
    resume_after_failure(reflector);
}

static void on_watch_open(void *context)
{
    set_current(context);
}

static void on_watch_line(void *context, const char *line, size_t length)
{
    struct reflector *reflector = context;
    struct arena *scratch = arena_new();
    struct read_options options = {.skip = query_skip(&reflector->cache.query)};
    struct error err;
    const struct value *event = json_parse(scratch, line, length, &options, &err);
    const struct value *object = value_get(event, "object");
    const char *type = value_text(event, "type");
    const char *version = value_text(object, "metadata.resourceVersion");

    if (TEXT_IS(type, "ADDED", "MODIFIED", "DELETED", "BOOKMARK") && !text_is_empty(version)) {
        if (!text_equal(type, "BOOKMARK"))
            table_put(reflector, &reflector->table, object, text_equal(type, "DELETED"));
        set_resource_version(reflector, version);
        reflector->failures = 0;
    } else {
        /* Expired, or unreadable: either way events were missed, and only a list can tell. */
        log_at(LOG_RETRIES, "listing %s again: %s", reflector->cache.query.resource->plural,
               text_or(value_text(object, "message"), "a watch event could not be read"));
        http_cancel(reflector->watch);
        reflector->watch = NULL;
        list_again(reflector);
    }
    arena_free(scratch);
}

static void on_watch_end(void *context, const struct http_reply *http)
{
    struct reflector *reflector = context;
    reflector->watch = NULL;
    bool ended_at_once = clock_now() - reflector->watch_started_at < SECOND;
    if (!ended_at_once)
        reflector->failures = 0;
    if (http->status == 200) {
        if (ended_at_once)
            resume_after_failure(reflector);
        else
            resume_after(reflector, 0);
        return;
    }
    struct kube_reply reply = kube_reply_from(http->arena, http, NULL, false);
    if (reply.status >= 400 && reply.status < 500 && reply.status != 429) {
        reflector->cache.polls = reply.status == 403 || reply.status == 405;
        list_again(reflector);
    } else if (!client_is_stopped(reflector->client)) {
        set_failed(reflector, reply.status, text_or(reply.message, "the watch ended"), true);
    }
}

static void watch(struct reflector *reflector)
{
    struct arena *scratch = arena_new();
    struct buf parameters = buf_new(scratch);
    buf_format(&parameters, "watch=1&allowWatchBookmarks=true&timeoutSeconds=%d&resourceVersion=",
               WATCH_SECONDS);
    buf_add_url_part(&parameters, reflector->resource_version);
    struct http_request request = {
        .method = "GET",
        .path = query_path(scratch, &reflector->cache.query, buf_text(&parameters)),
        .accept = reflector->cache.query.metadata_only ? ACCEPT_METADATA : "application/json",
        .on_reply = on_watch_end,
        .context = reflector,
        .on_open = on_watch_open,
        .on_line = on_watch_line,
        .longest_silence = WATCH_SILENCE,
    };
    reflector->watch = http_send(reflector->client, &request);
    reflector->watch_started_at = clock_now();
    arena_free(scratch);
}

static void resume(void *context)
{
    struct reflector *reflector = context;
    if (reflector->resource_version)
        watch(reflector);
    else if (reflector->gets)
        get_object(reflector);
    else
        list(reflector);
}

static void *copy_object(struct arena *arena, const struct value *object, void *context)
{
    (void)context;
    return value_copy(arena, object);
}

struct watch_cache *watch_cache_load(struct client *client, const struct query *query,
                                     watch_cache_convert *convert, void *context)
{
    struct reflector *reflector = must_exist(malloc(sizeof *reflector));
    *reflector = (struct reflector){
        .cache = {.query = *query, .poll_interval = SECOND},
        .client = client,
        .convert = convert ? convert : copy_object,
        .context = context,
    };
    list(reflector);
    return &reflector->cache;
}

void watch_cache_follow(struct watch_cache *cache)
{
    struct reflector *reflector = (struct reflector *)cache;
    bool was_idle = !cache->follows && watch_cache_has_answer(cache);
    cache->follows = true;
    if (was_idle)
        resume_after(reflector, reflector->resource_version ? 0 : backoff(1));
}

struct watch_cache *watch_cache_start(struct client *client, const struct query *query,
                                      watch_cache_convert *convert, void *context)
{
    struct watch_cache *cache = watch_cache_load(client, query, convert, context);
    watch_cache_follow(cache);
    return cache;
}

void watch_cache_free(struct watch_cache *cache)
{
    if (!cache)
        return;
    struct reflector *reflector = (struct reflector *)cache;
    timer_cancel(&reflector->timer);
    list_cancel(reflector->listing);
    kube_cancel(reflector->get);
    http_cancel(reflector->watch);
    table_free(&reflector->table);
    table_free(&reflector->loading);
    arena_free(reflector->attempt);
    free(reflector);
}

bool watch_cache_has_answer(const struct watch_cache *cache)
{
    return cache->loaded || cache->failure.message[0];
}

void *watch_cache_get(const struct watch_cache *cache, const char *namespace, const char *name)
{
    if (text_is_empty(namespace))
        return map_get(&cache->objects, name);
    struct arena *scratch = arena_new();
    void *item = map_get(&cache->objects, object_key(scratch, namespace, name));
    arena_free(scratch);
    return item;
}
