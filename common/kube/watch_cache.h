/*
 * A local copy of a collection that keeps itself current: it lists, watches, resumes a broken
 * watch, and lists again when it must. Where it may not watch it polls, and where it may only get
 * the one object that the query names it polls that. After a failure it keeps trying.
 *
 * Each object has an arena of its own, so memory stays flat however long it runs. An item is valid
 * until the loop next steps.
 */
#pragma once

#include "common/kube/list.h"
#include "common/net/timer.h"

/* Turns an object into what is kept of it, in `arena`. NULL leaves the object out. */
typedef void *mirror_convert(struct arena *arena, const struct value *object, void *context);

struct mirror_table {
    struct arena *arena;
    struct map items, arenas; /* by object_key */
};

struct mirror {
    struct map objects;   /* items by object_key; never a half-loaded set */
    bool loaded;          /* a list has succeeded */
    bool current;         /* and nothing has failed since */
    int status;           /* of the last failure */
    struct error failure; /* empty unless the last try failed */
    bool may_pass;        /* there was no answer, but there may be one later */
    bool polls;           /* it may not watch */
    uint64_t changes;     /* goes up with any change to the above */

    /* Optional. Runs before `old` is freed; either item may be NULL. */
    void (*on_change)(void *context, const void *old, const void *new);
    millis poll_interval;

    struct client *client;
    struct query query;
    mirror_convert *convert;
    void *context;
    bool follows, gets;
    struct mirror_table table, loading;
    struct arena *round; /* the listing, or the resource version */
    struct listing *listing;
    struct kube_call *get;
    struct http_call *watch;
    const char *resource_version;
    millis watch_started_at;
    unsigned failures;
    struct timer timer;
};

/* Lists once. Without `convert`, items are copies of the objects as `struct value`. */
struct mirror *mirror_load(struct client *client, const struct query *query,
                           mirror_convert *convert, void *context);
/* From now on, keep it current. A run that may end at once can put this off, and misses nothing. */
void mirror_follow(struct mirror *mirror);
/* Both of the above. */
struct mirror *mirror_start(struct client *client, const struct query *query,
                            mirror_convert *convert, void *context);
/* Accepts NULL. Free every mirror before the run ends. */
void mirror_free(struct mirror *mirror);

/* It has loaded, or failed to. */
bool mirror_has_answer(const struct mirror *mirror);
/* NULL if absent. `namespace` is NULL for a cluster-wide type. */
void *mirror_get(const struct mirror *mirror, const char *namespace, const char *name);
