/*
 * A call is always on one of its client's lists:
 *
 *     queued --start--> active --settle--> (on_reply, and freed)
 *        ^                 |
 *        +---- resting <---+  after a fault that may pass
 *
 * Only start_calls and settle move it, and libcurl's callbacks only collect bytes. So our own
 * callbacks never run inside libcurl, and are free to send and cancel.
 */
#include "common/net/http.h"

#include "common/base/log.h"
#include "common/base/signals.h"
#include "common/net/attempt.h"
#include "common/net/retry.h"
#include "common/net/timer.h"

#include <string.h>
#include <sys/queue.h>

enum {
    MAX_IN_FLIGHT = 32,
    BRIEF_TRIES = 3
};

#define FIRST_CONTACT_PATIENCE (5 * SECOND)
#define STARTUP_GRACE (5 * SECOND)
#define PING_AFTER (5 * SECOND)
#define PING_TIMEOUT (5 * SECOND)
#define READ_SILENCE (15 * SECOND)  /* times the number of the try */
#define WRITE_SILENCE (40 * SECOND) /* a webhook may take 30 s */
#define LONGEST_POLL (250)

TAILQ_HEAD(calls, http_call);

struct http_call {
    struct arena *arena;
    struct client *client;
    struct http_request request;
    struct calls *list;
    TAILQ_ENTRY(http_call) link;

    struct attempt *attempt;
    unsigned tries, generation;
    millis failing_since, rest_until;
    bool renewed_credentials, repeated, opened, cancelled;
    size_t scanned; /* of a stream's unfinished line */
};

struct client_state {
    struct arena *arena;
    struct transport transport;
    struct calls queued, active, resting;
    size_t in_flight; /* streams aside */
    millis heard_at, refused_at, outage_since;
    struct http_call *ping;
    struct client *next;
};

static struct {
    CURLM *multi;
    const char *user_agent;
    struct client *clients;
    bool must_reconnect;
} loop;

void http_init(const char *user_agent)
{
    loop.user_agent = user_agent;
}

/* Opened on first use, since a run on files should not pay for TLS. */
static CURLM *multi(void)
{
    static bool initialised;
    if (!initialised)
        initialised = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    if (!loop.multi)
        loop.multi = must_exist(curl_multi_init());
    return loop.multi;
}

struct client *client_new(const struct connection *connection)
{
    struct arena *arena = arena_new();
    struct client_state *state = NEW(arena, struct client_state);
    state->arena = arena;
    state->next = loop.clients;
    transport_init(arena, connection, &state->transport);
    TAILQ_INIT(&state->queued);
    TAILQ_INIT(&state->active);
    TAILQ_INIT(&state->resting);

    struct client *client = NEW(arena, struct client);
    client->deadline = NEVER;
    client->patience = MINUTE;
    client->credentials.connection = client->connection = connection;
    client->state = state;
    return loop.clients = client;
}

bool client_is_stopped(const struct client *client)
{
    return (signal_received() && !client->outlasts_signal) || clock_now() >= client->deadline;
}

static bool is_stream(const struct http_call *call)
{
    return call->request.on_line != NULL;
}

/* `list` is NULL to take it off them all. */
static void move(struct http_call *call, struct calls *list)
{
    struct client_state *state = call->client->state;
    if (call->list)
        TAILQ_REMOVE(call->list, call, link);
    if (call->list == &state->active) {
        curl_multi_remove_handle(loop.multi, call->attempt->handle);
        state->in_flight -= !is_stream(call);
    }
    if (list == &state->active) {
        curl_multi_add_handle(multi(), call->attempt->handle);
        state->in_flight += !is_stream(call);
    }
    if (list)
        TAILQ_INSERT_TAIL(list, call, link);
    call->list = list;
}

static bool is_awaited(const struct http_call *call)
{
    return call->request.on_reply && !is_stream(call) && !call->cancelled;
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
    client->pending += is_awaited(call);
    move(call, &client->state->queued);
    return call;
}

/* The call is freed on the loop's next round, since a callback of its own may be running. */
void http_cancel(struct http_call *call)
{
    if (!call)
        return;
    call->client->pending -= is_awaited(call);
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

static void fail(struct http_call *call, const char *failure, bool may_pass)
{
    finish(call, (struct http_reply){
                     .arena = call->arena, .failure = failure, .may_pass = may_pass, .body = ""});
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
    state->outage_since = state->outage_since ? state->outage_since : clock_now();
    if (!client->quiet && retry == RETRY_PATIENTLY && clock_now() - state->outage_since > SECOND)
        log_warning("still trying %s: %s", client->connection->server, client->outage.message);
}

/* When to try again, or 0 to hand the reply over. */
static millis next_try(struct http_call *call, const struct http_reply *reply)
{
    struct client *client = call->client;
    millis now = clock_now();
    if (reply->status == 401 && !call->renewed_credentials &&
        credentials_rejected(&client->credentials, call->generation)) {
        call->renewed_credentials = true;
        return now;
    }
    bool after_outage =
        client->state->refused_at && now - client->state->refused_at < STARTUP_GRACE;
    enum retry retry = retry_judge(&call->request, reply, after_outage);
    note_outage(client, reply, retry);
    if (retry == RETRY_NEVER || (retry == RETRY_BRIEFLY && call->tries >= BRIEF_TRIES) ||
        is_stream(call) || !call->request.on_reply)
        return 0;

    call->failing_since = call->failing_since ? call->failing_since : now;
    millis patience = client->state->heard_at || client->waits_for_server
                          ? client->patience
                          : MIN(client->patience, FIRST_CONTACT_PATIENCE);
    millis at = now + MAX(backoff(call->tries), reply->retry_after);
    return at < call->failing_since + patience ? at : 0;
}

/* Ends the call's current attempt, with another to follow or with the reply. */
static void settle(struct http_call *call, CURLcode code)
{
    struct attempt *attempt = call->attempt;
    struct http_reply reply = attempt_reply(attempt, code);
    log_at(LOG_REQUESTS, "%s %s%s %d in %d ms%s%s", call->request.method,
           call->client->connection->server, call->request.path, reply.status,
           (int)(clock_now() - attempt->started_at), reply.failure ? ": " : "",
           text_or(reply.failure, ""));

    call->rest_until = call->cancelled ? 0 : next_try(call, &reply);
    if (!call->rest_until) {
        finish(call, reply);
        return;
    }
    log_at(LOG_RETRIES, "retrying %s %s after %s", call->request.method, call->request.path,
           text_or(reply.failure, text_format(reply.arena, "HTTP %d", reply.status)));
    call->repeated |= reply.status ? reply.status >= 500 : attempt_was_sent(attempt);
    move(call, &call->client->state->resting);
    attempt_free(attempt);
    call->attempt = NULL;
}

static void start(struct http_call *call)
{
    struct client *client = call->client;
    call->attempt = attempt_new(&client->state->transport, &client->credentials, &call->request,
                                loop.user_agent);
    curl_easy_setopt(call->attempt->handle, CURLOPT_PRIVATE, call);
    call->generation = client->credentials.generation;
    call->tries++;
    client->sent++;
    move(call, &client->state->active);
}

/* Calls that a callback adds meanwhile are left for the next round. Returns whether any failed. */
static bool fail_all(struct calls *list, const char *failure, bool may_pass)
{
    const struct http_call *last = TAILQ_LAST(list, calls);
    bool any = last != NULL;
    for (struct http_call *call = TAILQ_FIRST(list), *next; last; call = next) {
        next = TAILQ_NEXT(call, link);
        last = call == last ? NULL : last;
        fail(call, failure, may_pass);
    }
    return any;
}

static bool stop_calls(struct client *client)
{
    struct error why;
    if (signal_received())
        error_format(&why, "interrupted");
    else
        error_format(&why, "%s", text_or(client->outage.message, "no answer before the timeout"));
    struct calls *lists[] = {&client->state->active, &client->state->resting,
                             &client->state->queued};
    bool any = false;
    FOR_EACH_IN (list, lists)
        any |= fail_all(*list, why.message, true);
    return any;
}

/* Returns when there is next something to do: now, if a callback has run. */
static millis start_calls(struct client *client)
{
    struct client_state *state = client->state;
    millis now = clock_now(), due = client->deadline;
    if (client_is_stopped(client))
        return stop_calls(client) ? now : NEVER;

    for (struct http_call *call = TAILQ_FIRST(&state->resting), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        if (call->rest_until <= now)
            move(call, &state->queued);
        else
            due = MIN(due, call->rest_until);
    }
    struct error err;
    if (!TAILQ_EMPTY(&state->queued) &&
        !credentials_update(&client->credentials, client->deadline, &err))
        return fail_all(&state->queued, err.message, false) ? now : due;

    /* Resting calls keep their place, so that a struggling server is not handed the whole queue. */
    size_t room = MAX_IN_FLIGHT;
    for (struct http_call *call = TAILQ_FIRST(&state->resting); call && room > 1;
         call = TAILQ_NEXT(call, link))
        room--;
    for (struct http_call *call = TAILQ_FIRST(&state->queued), *next;
         call && state->in_flight < room; call = next) {
        next = TAILQ_NEXT(call, link);
        if (call->cancelled)
            fail(call, "cancelled", false);
        else
            start(call);
    }
    return due;
}

static void deliver_lines(struct http_call *call)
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
        call->scanned = newline ? (size_t)(newline - body->bytes) + 1 : body->length;
        if (newline) {
            call->request.on_line(call->request.context, body->bytes + start,
                                  call->scanned - start);
            start = call->scanned;
        }
    }
    buf_drop_front(body, start);
    call->scanned -= start;
}

static millis allowed_silence(const struct http_call *call)
{
    if (call->request.longest_silence)
        return call->request.longest_silence;
    return text_equal(call->request.method, "GET") ? READ_SILENCE * MIN(call->tries, 5)
                                                   : WRITE_SILENCE;
}

/* libcurl never notices a dead connection and would reuse it, so ask something of a quiet one. */
static void ping_if_quiet(struct client *client)
{
    struct client_state *state = client->state;
    const struct http_call *oldest = TAILQ_FIRST(&state->active);
    if (state->ping || !oldest || !attempt_was_sent(oldest->attempt) ||
        clock_now() - MAX(state->heard_at, oldest->attempt->started_at) < PING_AFTER)
        return;
    struct http_request ping = {
        .method = "GET", .path = "/version", .longest_silence = PING_TIMEOUT};
    state->ping = http_send(client, &ping);
    start(state->ping);
}

static void attend_active(struct client *client)
{
    struct client_state *state = client->state;
    for (struct http_call *call = TAILQ_FIRST(&state->active); call;
         call = TAILQ_NEXT(call, link)) {
        state->heard_at = MAX(state->heard_at, call->attempt->heard_at);
        if (is_stream(call) && call->attempt->status == 200)
            deliver_lines(call);
    }
}

static void end_silent_calls(struct client *client)
{
    struct client_state *state = client->state;
    millis now = clock_now();
    for (struct http_call *call = TAILQ_FIRST(&state->active), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        millis quiet_since = MAX(call->attempt->started_at, call->attempt->heard_at);
        if (call->cancelled) {
            fail(call, "cancelled", false);
        } else if (now - quiet_since > allowed_silence(call)) {
            loop.must_reconnect |= state->heard_at <= quiet_since;
            settle(call, CURLE_OPERATION_TIMEDOUT);
        }
    }
    ping_if_quiet(client);
}

static void settle_finished(void)
{
    int left;
    for (const CURLMsg *message; (message = curl_multi_info_read(loop.multi, &left));) {
        char *call = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
        settle((struct http_call *)call, message->data.result);
    }
}

void http_reconnect(void)
{
    loop.must_reconnect = true;
}

static void reconnect(void)
{
    for (struct client *client = loop.clients; client; client = client->state->next) {
        for (struct http_call *call = TAILQ_FIRST(&client->state->active), *next; call;
             call = next) {
            next = TAILQ_NEXT(call, link);
            if (is_stream(call) || !call->request.on_reply) {
                fail(call, "the connection was replaced", true);
                continue;
            }
            call->repeated = true;
            move(call, &client->state->queued);
            attempt_free(call->attempt);
            call->attempt = NULL;
        }
    }
    curl_multi_cleanup(loop.multi);
    loop.multi = NULL;
    loop.must_reconnect = false;
}

void loop_step(millis until)
{
    if (loop.must_reconnect)
        reconnect();
    for (struct client *client = loop.clients; client; client = client->state->next) {
        millis due = start_calls(client);
        until = MIN(until, due);
    }
    millis wait = MIN(MIN(until, timers_next()) - clock_now(), LONGEST_POLL);
    struct curl_waitfd signals = {.fd = signal_descriptor(), .events = CURL_WAIT_POLLIN};
    int running;
    curl_multi_poll(multi(), &signals, signals.fd >= 0 && !signal_received(), (int)MAX(wait, 0),
                    NULL);
    curl_multi_perform(loop.multi, &running);

    for (struct client *client = loop.clients; client; client = client->state->next)
        attend_active(client);
    settle_finished();
    for (struct client *client = loop.clients; client; client = client->state->next)
        end_silent_calls(client);
    timers_fire(clock_now());
}

void loop_sleep(millis until)
{
    while (clock_now() < until && !signal_received())
        loop_step(until);
}

void http_cleanup(void)
{
    while (loop.clients) {
        struct client *client = loop.clients;
        struct client_state *state = client->state;
        struct calls *lists[] = {&state->active, &state->resting, &state->queued};
        FOR_EACH_IN (list, lists) {
            for (struct http_call *call = TAILQ_FIRST(*list); call; call = TAILQ_NEXT(call, link))
                http_cancel(call);
            fail_all(*list, "cancelled", false);
        }
        loop.clients = state->next;
        credentials_free(&client->credentials);
        transport_free(&state->transport);
        arena_free(state->arena);
    }
    curl_multi_cleanup(loop.multi);
    loop.multi = NULL;
}
