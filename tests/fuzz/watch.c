/*
 * A cache fed by a script, in place of net/. A line is the reply to a list or an event of a watch.
 * One that starts with three digits is a reply with that status, which also ends a watch.
 */
#include "common/kube/watch_cache.h"
#include "common/net/timer.h"
#include "tests/fuzz/fuzz.h"

struct http_call {
    struct http_request request;
};

static struct http_call open_call;
static long announced;

struct http_call *http_send(struct client *client, const struct http_request *request)
{
    (void)client;
    assert(!open_call.request.on_reply);
    assert(request->path && !strpbrk(request->path, " \r\n#"));
    open_call.request = *request;
    return &open_call;
}

void http_hurry(struct http_call *call)
{
    assert(call == &open_call);
}

void http_cancel(struct http_call *call)
{
    if (call)
        *call = (struct http_call){0};
}

bool client_is_stopped(const struct client *client)
{
    return client->deadline != NEVER;
}

void loop_step(millis until)
{
    timers_fire(until - 1);
}

static void count_change(void *context, const void *old, const void *new)
{
    (void)context;
    if (new)
        announced++;
    if (old)
        announced--;
}

static void play(struct arena *arena, const char *line)
{
    struct http_request request = open_call.request;
    bool has_status = strspn(line, "0123456789") == 3;
    if (request.on_line && !has_status) {
        request.on_open(request.context);
        request.on_line(request.context, line, strlen(line));
        return;
    }
    struct http_reply reply = {.arena = arena, .status = 200, .body = line};
    if (has_status) {
        reply.status = (int)strtol(line, NULL, 10);
        reply.body = line + 3;
    }
    if (!reply.status)
        reply.failure = "reset";
    reply.length = strlen(reply.body);
    http_cancel(&open_call);
    request.on_reply(request.context, &reply);
}

FUZZ(arena, text, length)
{
    struct client client = {.deadline = NEVER};
    struct query query = {
        .resource = &PODS, .namespace = "shop", .name = length % 2 ? "web" : NULL};
    struct watch_cache *cache = watch_cache_start(&client, &query, NULL, NULL);
    cache->on_change = count_change;
    announced = 0;

    struct strings lines = strings_split(arena, text, '\n');
    FOR_EACH (line, &lines) {
        loop_step(NEVER);
        assert(open_call.request.on_reply); /* it never stops trying */
        play(arena, *line);
        assert(announced == (long)cache->objects.count);
    }
    watch_cache_free(cache);
}
