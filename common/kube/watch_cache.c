#include "common/kube/watch_cache.h"

#include "common/base/escape.h"
#include "common/base/log.h"
#include "common/data/json.h"

/* Short, because on HTTP/1.1 only the end of a watch tells a quiet one from a dead one. */
#define WATCH_SECONDS 30
#define WATCH_SILENCE ((WATCH_SECONDS + 5) * SECOND)

static void table_free(struct watch_cache_table *table)
{
    FOR_EACH (entry, &table->arenas)
        arena_free(entry->value);
    arena_free(table->arena);
    *table = (struct watch_cache_table){0};
}

static void announce(struct watch_cache *cache, const void *old, const void *new)
{
    cache->objects = cache->table.items;
    cache->changes++;
    if (cache->on_change)
        cache->on_change(cache->context, old, new);
}

static void table_put(struct watch_cache *cache, struct watch_cache_table *table,
                      const struct value *object, bool deleted)
{
    struct arena *arena = arena_new();
    const char *key = object_key(arena, value_text(object, "metadata.namespace"),
                                 value_text(object, "metadata.name"));
    void *item = deleted          ? NULL
                 : cache->convert ? cache->convert(arena, object, cache->context)
                                  : value_copy(arena, object);
    void *old = map_get(&table->items, key);
    struct arena *old_arena = map_get(&table->arenas, key);
    if (item) {
        table->arena = table->arena ? table->arena : arena_new();
        map_set(table->arena, &table->items, key, item);
        map_set(table->arena, &table->arenas, key, arena);
    } else {
        map_remove(&table->items, key);
        map_remove(&table->arenas, key);
        arena_free(arena);
    }
    if (table == &cache->table && (old || item))
        announce(cache, old, item);
    arena_free(old_arena);
}

static void set_resource_version(struct watch_cache *cache, const char *version)
{
    struct arena *old = cache->round;
    cache->round = arena_new();
    cache->resource_version = text_copy(cache->round, version);
    cache->listing = NULL;
    arena_free(old);
}

static void set_current(struct watch_cache *cache)
{
    cache->changes += !cache->current;
    cache->current = true;
    cache->status = 0;
    cache->failure.message[0] = '\0';
}

static void resume(void *context);

static void resume_after(struct watch_cache *cache, millis pause)
{
    if (cache->follows && !client_is_stopped(cache->client))
        timer_set(&cache->timer, clock_now() + pause, resume, cache);
}

static void set_failed(struct watch_cache *cache, int status, const char *message,
                       bool is_transient)
{
    cache->changes += cache->current || !text_equal(cache->failure.message, message);
    cache->current = false;
    cache->status = status;
    cache->is_transient = is_transient;
    error_format(&cache->failure, "%s", message);
    resume_after(cache, backoff(++cache->failures));
}

/* Swaps the loaded set in, all at once. */
static void finish_loading(struct watch_cache *cache, const char *version)
{
    struct watch_cache_table old = cache->table;
    cache->table = cache->loading;
    cache->loading = (struct watch_cache_table){0};
    cache->objects = cache->table.items;
    cache->loaded = true;
    cache->changes++;
    set_current(cache);
    FOR_EACH (entry, &cache->table.items)
        announce(cache, map_get(&old.items, entry->key), entry->value);
    FOR_EACH (entry, &old.items)
        if (!map_has(&cache->objects, entry->key))
            announce(cache, entry->value, NULL);
    table_free(&old);

    set_resource_version(cache, cache->polls ? NULL : text_or(version, NULL));
    resume_after(cache, cache->resource_version ? 0 : cache->poll_interval);
}

static void on_got(void *context, const struct kube_reply *reply)
{
    struct watch_cache *cache = context;
    cache->get = NULL;
    if (kube_ok(reply))
        table_put(cache, &cache->loading, reply->body, false);
    cache->gets = cache->polls = reply->status != 403; /* a right to list may come first */
    if (kube_ok(reply) || reply->status == 404)
        finish_loading(cache, NULL);
    else
        set_failed(cache, reply->status, reply->message, reply->is_transient);
}

static void get_object(struct watch_cache *cache)
{
    const struct query *query = &cache->query;
    set_resource_version(cache, NULL);
    struct kube_request request = {
        .path = object_path(cache->round, query->resource, query->namespace, query->name, NULL),
        .accept = query->metadata_only ? ACCEPT_METADATA : NULL,
        .skip = query_skip(query),
    };
    cache->get = kube_send(cache->client, &request, on_got, cache);
}

static void on_item(void *context, const struct value *item)
{
    struct watch_cache *cache = context;
    table_put(cache, &cache->loading, item, false);
}

static void on_restart(void *context)
{
    table_free(&((struct watch_cache *)context)->loading);
}

static void on_listed(void *context, struct listing *listing)
{
    struct watch_cache *cache = context;
    const struct query *query = &cache->query;
    if (!listing->failure) {
        finish_loading(cache, listing->resource_version);
        return;
    }
    table_free(&cache->loading);
    if (listing->status == 403 && query->name && (query->namespace || !query->resource->namespaced))
        get_object(cache);
    else
        set_failed(cache, listing->status, listing->failure, listing->is_transient);
}

static void list(struct watch_cache *cache)
{
    set_resource_version(cache, NULL);
    cache->listing = list_start(cache->round, cache->client, &cache->query, on_item, cache);
    cache->listing->on_done = on_listed;
    cache->listing->on_restart = on_restart;
}

static void list_again(struct watch_cache *cache)
{
    cache->changes += cache->current;
    cache->current = false;
    set_resource_version(cache, NULL);
    resume_after(cache, backoff(++cache->failures));
}

static void on_watch_open(void *context)
{
    set_current(context);
}

static void on_watch_line(void *context, const char *line, size_t length)
{
    struct watch_cache *cache = context;
    struct arena *scratch = arena_new();
    struct read_options options = {.skip = query_skip(&cache->query)};
    struct error err;
    const struct value *event = json_parse(scratch, line, length, &options, &err);
    const struct value *object = value_get(event, "object");
    const char *type = value_text(event, "type");
    const char *version = value_text(object, "metadata.resourceVersion");

    if (TEXT_IS(type, "ADDED", "MODIFIED", "DELETED", "BOOKMARK") && !text_is_empty(version)) {
        if (!text_equal(type, "BOOKMARK"))
            table_put(cache, &cache->table, object, text_equal(type, "DELETED"));
        set_resource_version(cache, version);
        cache->failures = 0;
    } else {
        /* Expired, or unreadable: either way events were missed, and only a list can tell. */
        log_at(LOG_RETRIES, "listing %s again: %s", cache->query.resource->plural,
               text_or(value_text(object, "message"), "a watch event could not be read"));
        http_cancel(cache->watch);
        cache->watch = NULL;
        list_again(cache);
    }
    arena_free(scratch);
}

static void on_watch_end(void *context, const struct http_reply *http)
{
    struct watch_cache *cache = context;
    cache->watch = NULL;
    bool ended_at_once = clock_now() - cache->watch_started_at < SECOND;
    cache->failures = ended_at_once ? cache->failures : 0;
    if (http->status == 200) {
        resume_after(cache, ended_at_once ? backoff(++cache->failures) : 0);
        return;
    }
    struct kube_reply reply = kube_reply_from(http->arena, http, NULL, false);
    if (reply.status >= 400 && reply.status < 500 && reply.status != 429) {
        cache->polls = reply.status == 403 || reply.status == 405;
        list_again(cache);
    } else if (!client_is_stopped(cache->client)) {
        set_failed(cache, reply.status, text_or(reply.message, "the watch ended"), true);
    }
}

static void watch(struct watch_cache *cache)
{
    struct arena *scratch = arena_new();
    struct buf parameters = buf_new(scratch);
    buf_format(&parameters, "watch=1&allowWatchBookmarks=true&timeoutSeconds=%d&resourceVersion=",
               WATCH_SECONDS);
    buf_add_url_part(&parameters, cache->resource_version);
    struct http_request request = {
        .method = "GET",
        .path = query_path(scratch, &cache->query, buf_text(&parameters)),
        .accept = cache->query.metadata_only ? ACCEPT_METADATA : "application/json",
        .on_reply = on_watch_end,
        .context = cache,
        .on_open = on_watch_open,
        .on_line = on_watch_line,
        .longest_silence = WATCH_SILENCE,
    };
    cache->watch = http_send(cache->client, &request);
    cache->watch_started_at = clock_now();
    arena_free(scratch);
}

static void resume(void *context)
{
    struct watch_cache *cache = context;
    if (cache->resource_version)
        watch(cache);
    else if (cache->gets)
        get_object(cache);
    else
        list(cache);
}

struct watch_cache *watch_cache_load(struct client *client, const struct query *query,
                                     watch_cache_convert *convert, void *context)
{
    struct watch_cache *cache = must_exist(calloc(1, sizeof *cache));
    cache->client = client;
    cache->query = *query;
    cache->convert = convert;
    cache->context = context;
    cache->poll_interval = SECOND;
    list(cache);
    return cache;
}

void watch_cache_follow(struct watch_cache *cache)
{
    bool was_idle = !cache->follows && watch_cache_has_answer(cache);
    cache->follows = true;
    if (was_idle)
        resume_after(cache, cache->resource_version ? 0 : backoff(1));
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
    timer_cancel(&cache->timer);
    list_cancel(cache->listing);
    kube_cancel(cache->get);
    http_cancel(cache->watch);
    table_free(&cache->table);
    table_free(&cache->loading);
    arena_free(cache->round);
    free(cache);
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
