/* Changing an object that others may be changing too: read, decide, and write only if unchanged. */
#pragma once

#include "common/kube/request.h"

/* Why a request failed, kept past the end of its reply. */
struct failure {
    int status;
    struct error err;
};

/* Takes the reply's status and message, and returns false. */
bool failure_from(struct failure *failure, const struct kube_reply *reply);

struct edit {
    const struct resource *resource;
    const char *namespace, *name;
    const char *uid;    /* if set, an object with another UID counts as absent */
    const char *suffix; /* of the write's path, as in object_path */
    bool metadata_only; /* so that a Secret's data is never even received */
    bool replaces;      /* `change` returns the whole object, and not a merge patch */
    bool must_hold;     /* it fails if `change` still objects to what the server stored */
    /* NULL if `live` is as it should be. It runs again after a conflict. */
    struct value *(*change)(struct arena *arena, const struct value *live, void *context);
    void *context;

    /* How it went. */
    bool is_absent;
    bool may_have_written; /* since the last read: a write succeeded, or its answer was lost */
};

/* The last reply: to the write, or to the read if no write followed. Safe to repeat. */
struct kube_reply edit_send(struct arena *arena, struct client *client, struct edit *edit);
/* The same, for a caller that needs no reply. An absent object is no failure. */
bool edit_apply(struct client *client, struct edit *edit, struct failure *failure);

/* The two requests of one try, for a caller that makes many edits at once. */
struct kube_request edit_read_request(struct arena *arena, const struct edit *edit);
/* `body` is what `change` returned. It gains the preconditions. */
struct kube_request edit_write_request(struct arena *arena, const struct edit *edit,
                                       const struct value *live, struct value *body);
