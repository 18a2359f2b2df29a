/*
 * One request, through all of its tries. Private to net/. A call is always on one of its client's
 * lists:
 *
 *     queued --start--> active --settle--> (on_reply, and freed)
 *        ^                 |
 *        +---- resting <---+  after a transient fault
 *
 * Only the loop moves it, and libcurl's callbacks only collect bytes. So our own callbacks never
 * run inside libcurl, and are free to send and cancel.
 */
#pragma once

#include "common/net/attempt.h"

#include <sys/queue.h>

TAILQ_HEAD(calls, http_call);

/* The body may move or end `call`, but no other. */
#define FOR_EACH_CALL(call, list)                                                                  \
    for (struct http_call * (call) = TAILQ_FIRST(list), *next_ = call_after(call); (call);         \
         (call) = next_, next_ = call_after(call))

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

static inline struct http_call *call_after(const struct http_call *call)
{
    return call ? TAILQ_NEXT(call, link) : NULL;
}

struct client_state {
    struct arena *arena;
    struct transport transport;
    struct calls queued, active, resting;
    size_t in_flight, window; /* how many are active and how many may be, streams aside */
    millis heard_at, refused_at, outage_since;
    struct http_call *ping;
    struct client *next;
};

/* Holds the active calls of all clients, and their connections. Opened on first use. */
CURLM *pool(void);
/* No call may be active. */
void pool_close(void);

bool call_is_stream(const struct http_call *call);
void call_start(struct http_call *call);
/* Back to the queue, dropping any attempt that is under way. */
void call_requeue(struct http_call *call);
/* Hands an open stream's whole lines to its owner. */
void call_deliver_lines(struct http_call *call);
/* Ends the current attempt, with another to follow or with the reply. */
void call_settle(struct http_call *call, CURLcode code);
void call_fail(struct http_call *call, const char *failure, bool is_transient);
