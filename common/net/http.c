/* The clients and their event loop: which calls to start, and which to give up on. */
#include "common/net/http.h"

#include "common/base/signals.h"
#include "common/net/call.h"
#include "common/net/retry.h"
#include "common/net/timer.h"

#define SLOW_ANSWER SECOND
#define PING_AFTER (5 * SECOND)
#define PING_TIMEOUT (5 * SECOND)
#define READ_SILENCE (15 * SECOND)  /* times the number of the try */
#define WRITE_SILENCE (40 * SECOND) /* a webhook may take 30 s */
#define LONGEST_POLL (250)

static struct {
    struct client *clients;
    bool must_reconnect;
} loop;

struct client *client_new(const struct connection *connection)
{
    struct arena *arena = arena_new();
    struct client_state *state = NEW(arena, struct client_state);
    state->arena = arena;
    state->window = WIDEST_WINDOW;
    state->next = loop.clients;
    transport_init(arena, connection, &state->transport);
    TAILQ_INIT(&state->queued);
    TAILQ_INIT(&state->active);
    TAILQ_INIT(&state->resting);

    struct client *client = NEW(arena, struct client);
    client->deadline = NEVER;
    client->retry_for = MINUTE;
    client->credentials.connection = client->connection = connection;
    client->state = state;
    loop.clients = client;
    return client;
}

bool client_is_stopped(const struct client *client)
{
    if (signal_received() && !client->ignores_signal)
        return true;
    return clock_now() >= client->deadline;
}

/* Calls that a callback adds meanwhile are left for the next round. Returns whether any failed. */
static bool fail_all(struct calls *list, const char *failure, bool is_transient)
{
    const struct http_call *last = TAILQ_LAST(list, calls);
    bool has_calls = last != NULL;
    FOR_EACH_CALL (call, list) {
        bool is_last = call == last;
        call_fail(call, failure, is_transient);
        if (is_last)
            break;
    }
    return has_calls;
}

static millis quiet_since(const struct http_call *call)
{
    return MAX(call->attempt->started_at, call->attempt->heard_at);
}

static bool is_kept_waiting(const struct client_state *state)
{
    FOR_EACH_CALL (call, &state->active)
        if (!call_is_stream(call) && clock_now() - quiet_since(call) >= SLOW_ANSWER)
            return true;
    return !state->heard_at;
}

/* The time may have gone into our own work on a long list, which is no fault of the server. */
static const char *why_stopped(const struct client *client)
{
    if (signal_received())
        return "interrupted";
    if (client->outage.message[0])
        return client->outage.message;
    return is_kept_waiting(client->state) ? "no answer before the timeout" : "the timeout ran out";
}

static bool stop_calls(struct client *client)
{
    struct error why;
    error_format(&why, "%s", why_stopped(client));
    struct calls *lists[] = {&client->state->active, &client->state->resting,
                             &client->state->queued};
    bool any = false;
    FOR_EACH_IN (list, lists)
        if (fail_all(*list, why.message, true))
            any = true;
    return any;
}

static void start_queued(struct client_state *state)
{
    /* Resting calls keep their place, so that a struggling server is not handed the whole queue. */
    size_t room = state->window;
    FOR_EACH_CALL (call, &state->resting)
        if (room > 1)
            room--;
    FOR_EACH_CALL (call, &state->queued) {
        if (state->in_flight >= room)
            break;
        if (call->cancelled)
            call_fail(call, "cancelled", false);
        else
            call_start(call);
    }
}

/* Returns when there is next something to do, which is at once if a callback has run. */
static millis start_calls(struct client *client)
{
    struct client_state *state = client->state;
    millis now = clock_now();
    if (client_is_stopped(client)) {
        bool any_failed = stop_calls(client);
        return any_failed ? now : NEVER;
    }

    millis due = client->deadline;
    FOR_EACH_CALL (call, &state->resting) {
        if (call->rest_until <= now)
            call_requeue(call);
        else
            due = MIN(due, call->rest_until);
    }
    if (TAILQ_EMPTY(&state->queued))
        return due;
    struct error err;
    if (!credentials_update(&client->credentials, client->deadline, &err)) {
        fail_all(&state->queued, err.message, false);
        return now;
    }
    start_queued(state);
    return due;
}

void http_hurry(struct http_call *call)
{
    const struct client *client = call->client;
    if (client_is_stopped(client) || !credentials_are_current(&client->credentials))
        return;
    if (client->state->in_flight >= client->state->window || !TAILQ_EMPTY(&client->state->resting))
        return;
    int running;
    call_start(call);
    curl_multi_perform(pool(), &running);
}

static millis allowed_silence(const struct http_call *call)
{
    if (call->request.longest_silence)
        return call->request.longest_silence;
    return text_equal(call->request.method, "GET") ? READ_SILENCE * MIN(call->tries, 5)
                                                   : WRITE_SILENCE;
}

/* libcurl never notices a dead connection and would reuse it, so test a connection that is quiet.
 */
static void ping_if_quiet(struct client *client)
{
    struct client_state *state = client->state;
    const struct http_call *oldest = TAILQ_FIRST(&state->active);
    if (state->ping || !oldest || !oldest->attempt->sends)
        return;
    if (clock_now() - MAX(state->heard_at, oldest->attempt->started_at) < PING_AFTER)
        return;
    struct http_request ping = {
        .method = "GET", .path = "/version", .longest_silence = PING_TIMEOUT};
    state->ping = http_send(client, &ping);
    call_start(state->ping);
}

static void take_arrivals(struct http_call *call)
{
    struct client_state *state = call->client->state;
    state->heard_at = MAX(state->heard_at, call->attempt->heard_at);
    if (call_is_stream(call) && call->attempt->status == 200)
        call_deliver_lines(call);
}

static void end_silent_calls(struct client *client)
{
    struct client_state *state = client->state;
    millis now = clock_now();
    bool is_dead = false;
    FOR_EACH_CALL (call, &state->active) {
        if (call->cancelled) {
            call_fail(call, "cancelled", false);
        } else if (now - quiet_since(call) > allowed_silence(call)) {
            if (state->heard_at <= quiet_since(call))
                is_dead = true;
            call_settle(call, CURLE_OPERATION_TIMEDOUT);
        }
    }
    /* Each call loses a try, or a server that never answers would hold the run for ever. */
    if (is_dead) {
        FOR_EACH_CALL (call, &state->active)
            call_settle(call, CURLE_OPERATION_TIMEDOUT);
        http_reconnect();
    }
    ping_if_quiet(client);
}

static void settle_finished(void)
{
    int left;
    for (const CURLMsg *message; (message = curl_multi_info_read(pool(), &left));) {
        char *stored = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &stored);
        struct http_call *call = (struct http_call *)stored;
        CURLcode result = message->data.result;
        take_arrivals(call); /* http_hurry may have read more of the reply */
        call_settle(call, result);
    }
}

void http_reconnect(void)
{
    loop.must_reconnect = true;
}

static void reconnect(void)
{
    for (struct client *client = loop.clients; client; client = client->state->next) {
        FOR_EACH_CALL (call, &client->state->active) {
            if (call_is_stream(call) || !call->request.on_reply)
                call_fail(call, "the connection was replaced", true);
            else
                call_requeue(call);
        }
    }
    pool_close();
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
    /* The descriptor stays readable after a signal, and would end every wait at once. */
    bool awaits_signal = signals.fd >= 0 && !signal_received();
    curl_multi_poll(pool(), &signals, awaits_signal ? 1 : 0, (int)MAX(wait, 0), NULL);
    int running;
    curl_multi_perform(pool(), &running);

    for (struct client *client = loop.clients; client; client = client->state->next)
        FOR_EACH_CALL (call, &client->state->active)
            take_arrivals(call);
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
            FOR_EACH_CALL (call, *list)
                http_cancel(call);
            fail_all(*list, "cancelled", false);
        }
        loop.clients = state->next;
        credentials_free(&client->credentials);
        transport_free(&state->transport);
        arena_free(state->arena);
    }
    pool_close();
}
