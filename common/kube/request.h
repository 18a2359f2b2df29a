/* One request to the Kubernetes API, and its parsed reply. See http.h for retries and the loop. */
#pragma once

#include "common/data/reader.h"
#include "common/model/snapshot.h"
#include "common/net/http.h"

#define MERGE_PATCH "application/merge-patch+json"
#define STRATEGIC_MERGE_PATCH "application/strategic-merge-patch+json"
#define JSON_PATCH "application/json-patch+json"
#define APPLY_PATCH "application/apply-patch+yaml"
#define ACCEPT_METADATA                                                                            \
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
#define ACCEPT_TEXT "text/plain"

struct kube_request {
    const char *method; /* GET if NULL */
    const char *path;
    const struct value *body;
    const char *content_type; /* of the body; JSON if NULL */
    const char *accept;       /* JSON if NULL. With ACCEPT_TEXT, the reply has only `text` */
    const char *const *skip;  /* as in read_options; must outlive the request */
    bool no_retry;            /* a 429 or 5xx from Kubernetes itself is the answer */
    bool keep_warnings;       /* do not print the server's warnings; the caller looks at them */
    bool in_background;       /* kube_wait does not wait for it */
    /* Optional; sees the reply before it is parsed, and must not cancel the call. */
    void (*on_arrival)(void *context, const struct http_reply *reply);
};

struct kube_reply {
    struct arena *arena; /* holds the reply, and serves as scratch space */
    int status;          /* 0 if Kubernetes did not answer: a proxy's 404 is not "not found" */
    struct value *body;  /* the object, or the Status of an error; may be NULL */
    const char *text;
    const char *reason;  /* the Status's, or NULL */
    const char *message; /* for people; NULL exactly when the request succeeded */
    struct strings warnings;
    millis retry_after;
    bool is_transient; /* there was no answer, but there may be one later */
    bool repeated; /* an earlier try may have taken effect, so a 404 or 409 can be our own doing */
};

/* The reply is gone when the callback returns. */
typedef void kube_callback(void *context, const struct kube_reply *reply);

static inline bool kube_ok(const struct kube_reply *reply)
{
    return !reply->message;
}

/* What the reply says of the object that was read or written. No caller reads a 404 itself. */
enum presence kube_presence(const struct kube_reply *reply);

static inline bool kube_says_absent(const struct kube_reply *reply)
{
    return kube_presence(reply) == PRESENCE_ABSENT;
}

/* A 404 that names no object. The type may be gone, but only discovery or its CRD can tell. */
bool kube_says_unserved(const struct kube_reply *reply);
/* Whether an error's details.causes has this reason, such as "NamespaceTerminating". */
bool kube_has_cause(const struct kube_reply *reply, const char *reason);

/* To get one object, without printing the server's warnings. `accept` may be NULL. */
struct kube_request kube_get_request(struct arena *arena, const struct resource *resource,
                                     const char *namespace, const char *name, const char *accept);

struct kube_call;
/* Returns at once. The handle is valid until the callback runs, which it does exactly once. */
struct kube_call *kube_send(struct client *client, const struct kube_request *request,
                            kube_callback *callback, void *context);
/* As http_hurry. */
void kube_hurry(struct kube_call *call);
/* The callback will not run. Accepts NULL. */
void kube_cancel(struct kube_call *call);

/* Returns at once. The reply is filled in by the end of the next kube_wait. */
const struct kube_reply *kube_fetch_later(struct arena *arena, struct client *client,
                                          const struct kube_request *request);

/* These step the loop, so they are not for use in a callback. */
struct kube_reply kube_fetch(struct arena *arena, struct client *client,
                             const struct kube_request *request);
/* Fetches a kube_get_request. */
struct kube_reply kube_get(struct arena *arena, struct client *client,
                           const struct resource *resource, const char *namespace, const char *name,
                           const char *accept);
/* Until every request and list is answered, including those that callbacks send meanwhile. */
void kube_wait(struct client *client);

/* How a reply from the HTTP layer reads as one from Kubernetes. */
struct kube_reply kube_reply_from(struct arena *arena, const struct http_reply *http,
                                  const char *const *skip, bool is_text);
/* Frees the calls that were never answered. For the end of the run, after http_cleanup. */
void kube_cleanup(void);
