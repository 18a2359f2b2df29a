/*
 * HTTP on one event loop and one thread. Requests to a server share a connection, wait in a queue
 * so that only so many are in flight, and are sent again after a transient fault. libcurl also
 * resends by itself, so every write must be safe to arrive twice.
 *
 * Callbacks run only inside loop_step. They may send and cancel, but must not step the loop.
 */
#pragma once

#include "common/base/clock.h"
#include "common/config/credentials.h"

struct http_call;

/* One server. Its owner may set the fields at the top at any time. */
struct client {
    millis deadline;       /* then every request fails; NEVER at first */
    millis retry_for;      /* how long one request is retried; a minute at first */
    bool waits_for_server; /* retry that long before the first reply too, not only for 5 s */
    bool ignores_signal;   /* go on after Ctrl-C, to tidy up; set a deadline with it */
    bool quiet;            /* do not warn about an outage */
    struct credentials credentials;

    const struct connection *connection;
    size_t pending;       /* requests not yet answered, streams aside */
    size_t in_background; /* those of them that kube_wait does not wait for */
    size_t sent;          /* all tries of all requests */
    struct error outage;  /* why the server is out of reach; empty while it answers */
    struct client_state *state;
};

struct http_reply {
    struct arena *arena; /* scratch space, freed with the reply when the callback returns */
    int status;          /* 0 if there was no answer */
    const char *failure; /* why there was none */
    bool is_transient;   /* the failure is of a kind that can go away by itself */
    const char *body, *content_type;
    size_t length;
    struct strings warnings;
    millis retry_after;
    bool repeated; /* an earlier try may have taken effect */
};

struct http_request {
    const char *method, *path; /* the path is escaped and includes the query */
    const char *accept, *content_type, *body;
    bool no_retry; /* hand over any answer as it is; a missing answer is still retried */
    void (*on_reply)(void *context, const struct http_reply *reply);
    void *context;

    /* With on_line it is a stream, which is never retried. on_reply comes when it ends. */
    void (*on_open)(void *context);
    void (*on_line)(void *context, const char *line, size_t length);
    millis longest_silence;
};

void http_init(const char *user_agent);
/* Frees every client, and drops what is in flight without calling back. */
void http_cleanup(void);

/* `connection` must outlive the client. Nothing is sent yet. */
struct client *client_new(const struct connection *connection);
/* The deadline has passed, or a signal has come. */
bool client_is_stopped(const struct client *client);

/* Copies the request. on_reply is called exactly once, unless the call is cancelled first. */
struct http_call *http_send(struct client *client, const struct http_request *request);
/* For on_reply: starts a new call without waiting for the loop, if the client has room for it. */
void http_hurry(struct http_call *call);
/* Accepts NULL. */
void http_cancel(struct http_call *call);
/* Drops every connection. Streams end; other requests are sent again. */
void http_reconnect(void);

/* Waits until something happens or `until` comes, runs the callbacks and timers, and returns. */
void loop_step(millis until);
/* Steps until `until`, or a signal. */
void loop_sleep(millis until);
