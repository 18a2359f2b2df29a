#include "common/kube/watch_cache.h"

#include "common/base/escape.h"
#include "common/base/log.h"
#include "common/data/json.h"

/* Short, because on HTTP/1.1 only the end of a watch tells a quiet one from a dead one. */
#define WATCH_SECONDS 30
#define WATCH_SILENCE ((WATCH_SECONDS + 5) * SECOND)

static void table_free(struct mirror_table *table)
{
    FOR_EACH (entry, &table->arenas)
        arena_free(entry->value);
    arena_free(table->arena);
    *table = (struct mirror_table){0};
}

static void announce(struct mirror *mirror, const void *old, const void *new)
{
    mirror->objects = mirror->table.items;
    mirror->changes++;
    if (mirror->on_change)
        mirror->on_change(mirror->context, old, new);
}

static void table_put(struct mirror *mirror, struct mirror_table *table, const struct value *object,
                      bool deleted)
{
    struct arena *arena = arena_new();
    const char *key = object_key(arena, value_text(object, "metadata.namespace"),
                                 value_text(object, "metadata.name"));
    void *item = deleted           ? NULL
                 : mirror->convert ? mirror->convert(arena, object, mirror->context)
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
    if (table == &mirror->table && (old || item))
        announce(mirror, old, item);
    arena_free(old_arena);
}

static void set_resource_version(struct mirror *mirror, const char *version)
{
    struct arena *old = mirror->round;
    mirror->round = arena_new();
    mirror->resource_version = text_copy(mirror->round, version);
    mirror->listing = NULL;
    arena_free(old);
}

static void set_current(struct mirror *mirror)
{
    mirror->changes += !mirror->current;
    mirror->current = true;
    mirror->status = 0;
    mirror->failure.message[0] = '\0';
}

static void resume(void *context);

static void resume_after(struct mirror *mirror, millis pause)
{
    if (mirror->follows && !client_is_stopped(mirror->client))
        timer_set(&mirror->timer, clock_now() + pause, resume, mirror);
}

static void set_failed(struct mirror *mirror, int status, const char *message, bool may_pass)
{
    mirror->changes += mirror->current || !text_equal(mirror->failure.message, message);
    mirror->current = false;
    mirror->status = status;
    mirror->may_pass = may_pass;
    error_format(&mirror->failure, "%s", message);
    resume_after(mirror, backoff(++mirror->failures));
}

/* Swaps the loaded set in, all at once. */
static void finish_loading(struct mirror *mirror, const char *version)
{
    struct mirror_table old = mirror->table;
    mirror->table = mirror->loading;
    mirror->loading = (struct mirror_table){0};
    mirror->objects = mirror->table.items;
    mirror->loaded = true;
    mirror->changes++;
    set_current(mirror);
    FOR_EACH (entry, &mirror->table.items)
        announce(mirror, map_get(&old.items, entry->key), entry->value);
    FOR_EACH (entry, &old.items)
        if (!map_has(&mirror->objects, entry->key))
            announce(mirror, entry->value, NULL);
    table_free(&old);

    set_resource_version(mirror, mirror->polls ? NULL : text_or(version, NULL));
    resume_after(mirror, mirror->resource_version ? 0 : mirror->poll_interval);
}

static void on_got(void *context, const struct kube_reply *reply)
{
    struct mirror *mirror = context;
    mirror->get = NULL;
    if (kube_ok(reply))
        table_put(mirror, &mirror->loading, reply->body, false);
    mirror->gets = mirror->polls = reply->status != 403; /* a right to list may come first */
    if (kube_ok(reply) || reply->status == 404)
        finish_loading(mirror, NULL);
    else
        set_failed(mirror, reply->status, reply->message, reply->may_pass);
}

static void get_object(struct mirror *mirror)
{
    const struct query *query = &mirror->query;
    set_resource_version(mirror, NULL);
    struct kube_request request = {
        .path = object_path(mirror->round, query->resource, query->namespace, query->name, NULL),
        .accept = query->metadata_only ? ACCEPT_METADATA : NULL,
        .skip = query_skip(query),
    };
    mirror->get = kube_send(mirror->client, &request, on_got, mirror);
}

static void on_item(void *context, const struct value *item)
{
    struct mirror *mirror = context;
    table_put(mirror, &mirror->loading, item, false);
}

static void on_restart(void *context)
{
    table_free(&((struct mirror *)context)->loading);
}

static void on_listed(void *context, struct listing *listing)
{
    struct mirror *mirror = context;
    const struct query *query = &mirror->query;
    if (!listing->failure) {
        finish_loading(mirror, listing->resource_version);
        return;
    }
    table_free(&mirror->loading);
    if (listing->status == 403 && query->name && (query->namespace || !query->resource->namespaced))
        get_object(mirror);
    else
        set_failed(mirror, listing->status, listing->failure, listing->may_pass);
}

static void list(struct mirror *mirror)
{
    set_resource_version(mirror, NULL);
    mirror->listing = list_start(mirror->round, mirror->client, &mirror->query, on_item, mirror);
    mirror->listing->on_done = on_listed;
    mirror->listing->on_restart = on_restart;
}

static void list_again(struct mirror *mirror)
{
    mirror->changes += mirror->current;
    mirror->current = false;
    set_resource_version(mirror, NULL);
    resume_after(mirror, backoff(++mirror->failures));
}

static void on_watch_open(void *context)
{
    set_current(context);
}

static void on_watch_line(void *context, const char *line, size_t length)
{
    struct mirror *mirror = context;
    struct arena *scratch = arena_new();
    struct read_options options = {.skip = query_skip(&mirror->query)};
    struct error err;
    const struct value *event = json_parse(scratch, line, length, &options, &err);
    const struct value *object = value_get(event, "object");
    const char *type = value_text(event, "type");
    const char *version = value_text(object, "metadata.resourceVersion");

    if (TEXT_IS(type, "ADDED", "MODIFIED", "DELETED", "BOOKMARK") && !text_is_empty(version)) {
        if (!text_equal(type, "BOOKMARK"))
            table_put(mirror, &mirror->table, object, text_equal(type, "DELETED"));
        set_resource_version(mirror, version);
        mirror->failures = 0;
    } else {
        /* Expired, or unreadable: either way events were missed, and only a list can tell. */
        log_at(LOG_RETRIES, "listing %s again: %s", mirror->query.resource->plural,
               text_or(value_text(object, "message"), "a watch event could not be read"));
        http_cancel(mirror->watch);
        mirror->watch = NULL;
        list_again(mirror);
    }
    arena_free(scratch);
}

static void on_watch_end(void *context, const struct http_reply *http)
{
    struct mirror *mirror = context;
    mirror->watch = NULL;
    bool ended_at_once = clock_now() - mirror->watch_started_at < SECOND;
    mirror->failures = ended_at_once ? mirror->failures : 0;
    if (http->status == 200) {
        resume_after(mirror, ended_at_once ? backoff(++mirror->failures) : 0);
        return;
    }
    struct kube_reply reply = kube_reply_from(http->arena, http, NULL, false);
    if (reply.status >= 400 && reply.status < 500 && reply.status != 429) {
        mirror->polls = reply.status == 403 || reply.status == 405;
        list_again(mirror);
    } else if (!client_is_stopped(mirror->client)) {
        set_failed(mirror, reply.status, text_or(reply.message, "the watch ended"), true);
    }
}

static void watch(struct mirror *mirror)
{
    struct arena *scratch = arena_new();
    struct buf parameters = buf_new(scratch);
    buf_format(&parameters, "watch=1&allowWatchBookmarks=true&timeoutSeconds=%d&resourceVersion=",
               WATCH_SECONDS);
    buf_add_url_part(&parameters, mirror->resource_version);
    struct http_request request = {
        .method = "GET",
        .path = query_path(scratch, &mirror->query, buf_text(&parameters)),
        .accept = mirror->query.metadata_only ? ACCEPT_METADATA : "application/json",
        .on_reply = on_watch_end,
        .context = mirror,
        .on_open = on_watch_open,
        .on_line = on_watch_line,
        .longest_silence = WATCH_SILENCE,
    };
    mirror->watch = http_send(mirror->client, &request);
    mirror->watch_started_at = clock_now();
    arena_free(scratch);
}

static void resume(void *context)
{
    struct mirror *mirror = context;
    if (mirror->resource_version)
        watch(mirror);
    else if (mirror->gets)
        get_object(mirror);
    else
        list(mirror);
}

struct mirror *mirror_load(struct client *client, const struct query *query,
                           mirror_convert *convert, void *context)
{
    struct mirror *mirror = must_exist(calloc(1, sizeof *mirror));
    mirror->client = client;
    mirror->query = *query;
    mirror->convert = convert;
    mirror->context = context;
    mirror->poll_interval = SECOND;
    list(mirror);
    return mirror;
}

void mirror_follow(struct mirror *mirror)
{
    bool was_idle = !mirror->follows && mirror_has_answer(mirror);
    mirror->follows = true;
    if (was_idle)
        resume_after(mirror, mirror->resource_version ? 0 : backoff(1));
}

struct mirror *mirror_start(struct client *client, const struct query *query,
                            mirror_convert *convert, void *context)
{
    struct mirror *mirror = mirror_load(client, query, convert, context);
    mirror_follow(mirror);
    return mirror;
}

void mirror_free(struct mirror *mirror)
{
    if (!mirror)
        return;
    timer_cancel(&mirror->timer);
    list_cancel(mirror->listing);
    kube_cancel(mirror->get);
    http_cancel(mirror->watch);
    table_free(&mirror->table);
    table_free(&mirror->loading);
    arena_free(mirror->round);
    free(mirror);
}

bool mirror_has_answer(const struct mirror *mirror)
{
    return mirror->loaded || mirror->failure.message[0];
}

void *mirror_get(const struct mirror *mirror, const char *namespace, const char *name)
{
    if (text_is_empty(namespace))
        return map_get(&mirror->objects, name);
    struct arena *scratch = arena_new();
    void *item = map_get(&mirror->objects, object_key(scratch, namespace, name));
    arena_free(scratch);
    return item;
}
