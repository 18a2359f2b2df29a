#include "common/kube/request.h"

#include "common/base/log.h"
#include "common/data/json.h"
#include "common/model/admission.h"
#include "common/net/retry.h"
#include "common/net/timer.h"

#include <sys/queue.h>

struct kube_call {
    struct client *client;
    struct kube_request request; /* only its flags, `skip` and `on_arrival` are kept alive */
    bool is_text;
    kube_callback *callback;
    void *context;
    struct arena *reply_arena; /* NULL for the HTTP reply's own */
    struct http_call *http;
    struct timer refusal;
    LIST_ENTRY(kube_call) link;
};

static LIST_HEAD(, kube_call) open_calls;

static const char *describe_body(struct arena *arena, const struct http_reply *http)
{
    const char *start = http->body + strspn(http->body, " \r\n\t");
    if (*start == '<')
        return "a web page";
    if (http->status < 300)
        return "a body that is not JSON";
    if (!*start)
        return "no explanation";
    return text_format(arena, "'%.200s'", text_trim(arena, start));
}

static const char *explain_foreign(struct arena *arena, const struct http_reply *http)
{
    if (http->status / 100 == 3)
        return text_format(arena,
                           "the server redirects (HTTP %d), and credentials go to no other "
                           "address; put the final one in the kubeconfig",
                           http->status);
    if (text_contains(http->body, "HTTP request to an HTTPS server"))
        return "the server speaks only TLS; make sure that its address starts with https://";

    return text_format(arena,
                       "got HTTP %d with %s, which is not how Kubernetes answers; check the "
                       "server's address and any proxy or load balancer before it",
                       http->status, describe_body(arena, http));
}

struct kube_reply kube_reply_from(struct arena *arena, const struct http_reply *http,
                                  const char *const *skip, bool is_text)
{
    struct kube_reply reply = {
        .arena = arena,
        .status = http->status,
        .message = text_copy(arena, http->failure),
        .retry_after = http->retry_after,
        .is_transient = http->is_transient,
        .repeated = http->repeated,
    };
    FOR_EACH (warning, &http->warnings)
        VEC_ADD(arena, &reply.warnings, text_copy(arena, *warning));
    bool succeeded = http->status / 100 == 2;
    if (succeeded && is_text) {
        reply.text = arena == http->arena ? http->body : text_copy(arena, http->body);
        return reply;
    }
    if (!http->status)
        return reply;

    struct error err;
    reply.body =
        json_parse(arena, http->body, http->length, &(struct read_options){.skip = skip}, &err);
    if (succeeded && reply.body)
        return reply;
    /* A webhook may deny with any code, and its 401 is not about our credentials. */
    if (http->status == 401 &&
        admission_classify(arena, 401, value_text(reply.body, "message")).outcome ==
            ADMISSION_DENIED)
        reply.status = 403;
    if (reply.status == 401) {
        reply.message = "the server rejected the credentials (Unauthorized); log in again";
    } else if (!succeeded && reply_is_from_kubernetes(http)) {
        reply.reason = value_text(reply.body, "reason");
        reply.message = text_or(value_text(reply.body, "message"), text_trim(arena, http->body));
    } else if (http->status == 429) {
        reply.message = "something in front of the server limits the rate of requests (HTTP 429)";
    } else {
        if (succeeded && *http->body == '{')
            reply.message = text_format(arena, "cannot read the reply: %s", err.message);
        else
            reply.message = explain_foreign(arena, http);
        reply.is_transient = http->status >= 500;
        reply.status = 0;
    }
    return reply;
}

enum presence kube_presence(const struct kube_reply *reply)
{
    if (kube_ok(reply))
        return PRESENCE_FOUND;
    bool says_not_found = reply->status == 404 && text_equal(reply->reason, "NotFound");
    if (says_not_found && !text_is_empty(value_text(reply->body, "details.name")))
        return PRESENCE_ABSENT;
    return PRESENCE_UNKNOWN;
}

bool kube_says_unserved(const struct kube_reply *reply)
{
    return reply->status == 404 && !kube_says_absent(reply);
}

bool kube_has_cause(const struct kube_reply *reply, const char *reason)
{
    return value_find(value_at(reply->body, "details.causes"), "reason", reason) != NULL;
}

struct kube_request kube_get_request(struct arena *arena, const struct resource *resource,
                                     const char *namespace, const char *name, const char *accept)
{
    return (struct kube_request){
        .path = object_path(arena, resource, namespace, name, NULL),
        .accept = accept,
        .keep_warnings = true,
    };
}

static void forget(struct kube_call *call)
{
    if (call->request.in_background)
        call->client->in_background--;
    LIST_REMOVE(call, link);
    free(call);
}

static void deliver(struct kube_call *call, const struct kube_reply *reply)
{
    if (!call->request.keep_warnings)
        FOR_EACH (warning, &reply->warnings)
            log_warning("%s", *warning);
    kube_callback *callback = call->callback;
    void *context = call->context;
    forget(call);
    callback(context, reply);
}

static void on_reply(void *context, const struct http_reply *http)
{
    struct kube_call *call = context;
    if (call->request.on_arrival)
        call->request.on_arrival(call->context, http);
    struct kube_reply reply = kube_reply_from(call->reply_arena ? call->reply_arena : http->arena,
                                              http, call->request.skip, call->is_text);
    deliver(call, &reply);
}

static void refuse_name(void *context)
{
    struct kube_call *call = context;
    struct arena *scratch = arena_new();
    call->client->pending--;
    deliver(call, &(struct kube_reply){
                      .arena = call->reply_arena ? call->reply_arena : scratch,
                      .status = 400,
                      .reason = "BadRequest",
                      .message = "a name may not be empty, '.' or '..', or hold '/' or '%'",
                  });
    arena_free(scratch);
}

struct kube_call *kube_send(struct client *client, const struct kube_request *request,
                            kube_callback *callback, void *context)
{
    struct kube_call *call = must_exist(malloc(sizeof *call));
    *call = (struct kube_call){
        .client = client,
        .request = *request,
        .is_text = text_equal(request->accept, ACCEPT_TEXT),
        .callback = callback,
        .context = context,
    };
    LIST_INSERT_HEAD(&open_calls, call, link);
    if (request->in_background)
        client->in_background++;
    if (!request->path) {
        client->pending++;
        timer_set(&call->refusal, clock_now(), refuse_name, call);
        return call;
    }
    struct arena *scratch = arena_new();
    struct http_request http = {
        .method = text_or(request->method, "GET"),
        .path = request->path,
        /* An error has no plain form, so JSON must be acceptable too. */
        .accept = call->is_text ? ACCEPT_TEXT ",application/json"
                                : text_or(request->accept, "application/json"),
        .content_type = request->body ? text_or(request->content_type, "application/json") : NULL,
        .body = request->body ? json_format(scratch, request->body) : NULL,
        .no_retry = request->no_retry,
        .on_reply = on_reply,
        .context = call,
    };
    call->http = http_send(client, &http);
    arena_free(scratch);
    return call;
}

void kube_hurry(struct kube_call *call)
{
    if (call->http)
        http_hurry(call->http);
}

void kube_cancel(struct kube_call *call)
{
    if (!call)
        return;
    if (!call->http)
        call->client->pending--;
    http_cancel(call->http);
    timer_cancel(&call->refusal);
    forget(call);
}

static void keep_reply(void *context, const struct kube_reply *reply)
{
    *(struct kube_reply *)context = *reply;
}

const struct kube_reply *kube_fetch_later(struct arena *arena, struct client *client,
                                          const struct kube_request *request)
{
    struct kube_reply *reply = NEW(arena, struct kube_reply);
    struct kube_call *call = kube_send(client, request, keep_reply, reply);
    call->reply_arena = arena;
    return reply;
}

struct kube_reply kube_fetch(struct arena *arena, struct client *client,
                             const struct kube_request *request)
{
    const struct kube_reply *reply = kube_fetch_later(arena, client, request);
    while (!reply->arena)
        loop_step(NEVER);
    return *reply;
}

struct kube_reply kube_get(struct arena *arena, struct client *client,
                           const struct resource *resource, const char *namespace, const char *name,
                           const char *accept)
{
    struct kube_request request = kube_get_request(arena, resource, namespace, name, accept);
    return kube_fetch(arena, client, &request);
}

void kube_wait(struct client *client)
{
    while (client->pending > client->in_background)
        loop_step(NEVER);
}

void kube_cleanup(void)
{
    for (struct kube_call *call = LIST_FIRST(&open_calls), *next; call; call = next) {
        next = LIST_NEXT(call, link);
        free(call);
    }
    LIST_INIT(&open_calls);
}
