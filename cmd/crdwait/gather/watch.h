/* Keeps the cache of one cluster current: it loads what the judges ask for, and then follows it. */
#pragma once

#include "cmd/crdwait/model/cache.h"
#include "common/kube/discovery.h"
#include "common/kube/watch_cache.h"

struct watched_collection {
    struct collection *collection;
    struct watch_cache *source;
    const char *loaded_at_version; /* of a CRD without a watch: what the index said at its load */
};

struct watcher {
    struct cache cache;
    bool follows; /* set it once the first look has not been enough; nothing is watched before */
    /* Set when the server cannot be used at all, and waiting will not change that. */
    int fatal_status;
    struct error fatal;

    struct client *client;
    struct {
        VEC(struct watched_collection);
    } watched; /* in the order of cache.collections */
    struct discovery *discovery, *next_discovery;
    millis discovery_started_at, discovery_due;
    unsigned discovery_polls;
    uint64_t changes;
    size_t watched_crds;
};

void watcher_init(struct watcher *watcher, struct client *client, const struct wait_spec *spec);
/* Takes in what has arrived. Returns whether anything is new since the last call. */
bool watcher_refresh(struct watcher *watcher);
/* Starts on what the judges have asked for. Returns when it next has something to do. */
millis watcher_request(struct watcher *watcher);
/* Whether a collection that was asked for has yet to arrive. */
bool watcher_is_loading(const struct watcher *watcher);
void watcher_free(struct watcher *watcher);
