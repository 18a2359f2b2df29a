#include "common/net/call.h"

#include "common/base/log.h"
#include "common/net/retry.h"

#include <string.h>

enum {
    BRIEF_TRIES = 3
};

#define FIRST_CONTACT_RETRY (5 * SECOND)
#define STARTUP_GRACE (5 * SECOND)

static const char *agent;
static CURLM *multi;

void http_init(const char *user_agent)
{
    agent = user_agent;
}

/* libcurl starts on first use, since a run on files should not pay for TLS. */
CURLM *pool(void)
{
    static bool initialised;
    if (!initialised)
        initialised = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    if (!multi)
        multi = must_exist(curl_multi_init());
    return multi;
}

void pool_close(void)
{
    curl_multi_cleanup(multi);
    multi = NULL;
}

bool call_is_stream(const struct http_call *call)
{
    return call->request.on_line != NULL;
}

/* With a NULL `list`, the call ends up on no list. */
static void move(struct http_call *call, struct calls *list)
{
    struct client_state *state = call->client->state;
    if (call->list)
        TAILQ_REMOVE(call->list, call, link);
    if (call->list == &state->active) {
        curl_multi_remove_handle(pool(), call->attempt->handle);
        if (!call_is_stream(call))
            state->in_flight--;
    }
    if (list == &state->active) {
        curl_multi_add_handle(pool(), call->attempt->handle);
        if (!call_is_stream(call))
            state->in_flight++;
    }
    /* A retry goes first, or it would use up its time behind calls that have not failed yet. */
    if (list == &state->queued && call->tries)
        TAILQ_INSERT_HEAD(list, call, link);
    else if (list)
        TAILQ_INSERT_TAIL(list, call, link);
    call->list = list;
}

static bool is_awaited(const struct http_call *call)
{
    return call->request.on_reply && !call_is_stream(call) && !call->cancelled;
}

struct http_call *http_send(struct client *client, const struct http_request *request)
{
    struct arena *arena = arena_new();
    struct http_call *call = NEW(arena, struct http_call);
    call->arena = arena;
    call->client = client;
    call->request = *request;
    const char **texts[] = {&call->request.method, &call->request.path, &call->request.accept,
                            &call->request.content_type, &call->request.body};
    FOR_EACH_IN (text, texts)
        **text = text_copy(arena, **text);
    if (is_awaited(call))
        client->pending++;
    move(call, &client->state->queued);
    return call;
}

/* The call is freed on the loop's next round, since a callback of its own may be running. */
void http_cancel(struct http_call *call)
{
    if (!call)
        return;
    if (is_awaited(call))
        call->client->pending--;
    call->cancelled = true;
}

static void finish(struct http_call *call, struct http_reply reply)
{
    move(call, NULL);
    bool wanted = call->request.on_reply && !call->cancelled;
    http_cancel(call);
    if (call->client->state->ping == call)
        call->client->state->ping = NULL;
    reply.repeated = call->repeated;
    if (wanted)
        call->request.on_reply(call->request.context, &reply);
    attempt_free(call->attempt);
    arena_free(call->arena);
}

void call_fail(struct http_call *call, const char *failure, bool is_transient)
{
    finish(call,
           (struct http_reply){
               .arena = call->arena, .failure = failure, .is_transient = is_transient, .body = ""});
}

static void note_outage(struct client *client, const struct http_reply *reply, enum retry retry)
{
    struct client_state *state = client->state;
    if (reply->status && retry != RETRY_PATIENTLY) {
        state->outage_since = 0;
        client->outage.message[0] = '\0';
        return;
    }
    if (reply->status)
        error_format(&client->outage, "it answers with HTTP %d", reply->status);
    else
        error_format(&client->outage, "%s", reply->failure);
    if (!reply->status || reply->status >= 500)
        state->refused_at = clock_now();
    if (!state->outage_since)
        state->outage_since = clock_now();
    if (!client->quiet && retry == RETRY_PATIENTLY && clock_now() - state->outage_since > SECOND)
        log_warning("still trying %s: %s", client->connection->server, client->outage.message);
}

static bool allows_retry(const struct http_call *call, enum retry retry)
{
    if (call_is_stream(call) || !call->request.on_reply)
        return false;
    if (retry == RETRY_BRIEFLY)
        return call->tries < BRIEF_TRIES;
    return retry == RETRY_PATIENTLY;
}

/* A server that has never answered is more likely a wrong address than an outage. */
static millis retry_period(const struct client *client)
{
    if (client->state->heard_at || client->waits_for_server)
        return client->retry_for;
    return MIN(client->retry_for, FIRST_CONTACT_RETRY);
}

/* When to try again, or 0 to hand the reply over. */
static millis next_try(struct http_call *call, const struct http_reply *reply)
{
    struct client *client = call->client;
    millis now = clock_now();
    if (reply->status == 401 && !call->renewed_credentials) {
        call->renewed_credentials = credentials_rejected(&client->credentials, call->generation);
        if (call->renewed_credentials)
            return now;
    }
    bool after_outage =
        client->state->refused_at && now - client->state->refused_at < STARTUP_GRACE;
    enum retry retry = retry_judge(&call->request, reply, after_outage);
    note_outage(client, reply, retry);
    if (!allows_retry(call, retry))
        return 0;

    if (!call->failing_since)
        call->failing_since = now;
    millis at = now + MAX(backoff(call->tries), reply->retry_after);
    return at < call->failing_since + retry_period(client) ? at : 0;
}

static void drop_attempt(struct http_call *call, struct calls *list)
{
    move(call, list);
    attempt_free(call->attempt);
    call->attempt = NULL;
}

void call_requeue(struct http_call *call)
{
    if (call->attempt && call->attempt->sends > 0)
        call->repeated = true;
    drop_attempt(call, &call->client->state->queued);
}

static bool may_have_taken_effect(const struct attempt *attempt, const struct http_reply *reply)
{
    if (reply->status)
        return reply->status >= 500;
    return attempt->sends > 0;
}

void call_settle(struct http_call *call, CURLcode code)
{
    struct attempt *attempt = call->attempt;
    struct http_reply reply = attempt_reply(attempt, code);
    log_at(LOG_REQUESTS, "%s %s%s %d in %d ms%s%s", call->request.method,
           call->client->connection->server, call->request.path, reply.status,
           (int)(clock_now() - attempt->started_at), reply.failure ? ": " : "",
           text_or(reply.failure, ""));

    struct client_state *state = call->client->state;
    bool is_retrying = call->tries > 1 || !TAILQ_EMPTY(&state->resting);
    state->window = window_after(state->window, &reply, is_retrying);
    if (attempt->sends > 1)
        call->repeated = true;
    call->rest_until = 0;
    if (!call->cancelled)
        call->rest_until = next_try(call, &reply);
    if (!call->rest_until) {
        finish(call, reply);
        return;
    }
    log_at(LOG_RETRIES, "retrying %s %s after %s", call->request.method, call->request.path,
           text_or(reply.failure, text_format(reply.arena, "HTTP %d", reply.status)));
    if (may_have_taken_effect(attempt, &reply))
        call->repeated = true;
    drop_attempt(call, &state->resting);
}

void call_start(struct http_call *call)
{
    struct client *client = call->client;
    call->attempt =
        attempt_new(&client->state->transport, &client->credentials, &call->request, agent);
    curl_easy_setopt(call->attempt->handle, CURLOPT_PRIVATE, call);
    call->generation = client->credentials.generation;
    call->tries++;
    client->sent++;
    move(call, &client->state->active);
}

void call_deliver_lines(struct http_call *call)
{
    if (!call->opened && !call->cancelled) {
        call->opened = true;
        note_outage(call->client, &(struct http_reply){.status = 200}, RETRY_NEVER);
        if (call->request.on_open)
            call->request.on_open(call->request.context);
    }
    struct buf *body = &call->attempt->body;
    size_t start = 0;
    while (!call->cancelled && call->scanned < body->length) {
        const char *newline =
            memchr(body->bytes + call->scanned, '\n', body->length - call->scanned);
        if (!newline) {
            call->scanned = body->length;
            break;
        }
        call->scanned = (size_t)(newline - body->bytes) + 1;
        call->request.on_line(call->request.context, body->bytes + start, call->scanned - start);
        start = call->scanned;
    }
    buf_drop_front(body, start);
    call->scanned -= start;
}
