/*
 * A local copy of a collection that keeps itself current: it lists, watches, resumes a broken
 * watch, and lists again when it must. Where it may not watch it polls, and where it may only get
 * the one object that the query names it polls that. After a failure it keeps trying.
 *
 * Each object has an arena of its own, so memory stays flat however long it runs. An item is valid
 * until the loop next steps.
 */
#pragma once

#include "common/base/map.h"
#include "common/kube/list.h"

/* Turns an object into what is kept of it, in `arena`. NULL leaves the object out. */
typedef void *watch_cache_convert(struct arena *arena, const struct value *object, void *context);

struct watch_cache {
    struct query query;
    bool follows; /* it keeps itself current */

    struct map objects;   /* items by object_key; never a half-loaded set */
    bool loaded;          /* a list has succeeded */
    bool current;         /* and nothing has failed since */
    int status;           /* of the last failure */
    struct error failure; /* empty unless the last try failed */
    bool is_transient;    /* there was no answer, but there may be one later */
    bool polls;           /* it may not watch */
    uint64_t changes;     /* goes up with any change to the above */

    /* Optional. Runs before `old` is freed; either item may be NULL. */
    void (*on_change)(void *context, const void *old, const void *new);
    millis poll_interval;
};

/* Lists once. Without `convert`, items are copies of the objects as `struct value`. */
struct watch_cache *watch_cache_load(struct client *client, const struct query *query,
                                     watch_cache_convert *convert, void *context);
/* From now on, keep it current. A run that may end at once can put this off, and misses nothing. */
void watch_cache_follow(struct watch_cache *cache);
/* Both of the above. */
struct watch_cache *watch_cache_start(struct client *client, const struct query *query,
                                      watch_cache_convert *convert, void *context);
/* Accepts NULL. Free every watch cache before the run ends. */
void watch_cache_free(struct watch_cache *cache);

/* It has loaded, or failed to. */
bool watch_cache_has_answer(const struct watch_cache *cache);
/* NULL if absent. `namespace` is NULL for a cluster-wide type. */
void *watch_cache_get(const struct watch_cache *cache, const char *namespace, const char *name);
