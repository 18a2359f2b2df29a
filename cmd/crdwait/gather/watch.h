/* Keeps one cluster's facts current: it loads what the judges ask for, and then follows it. */
#pragma once

#include "cmd/crdwait/model/cache.h"

struct watcher {
    struct client *client;
    struct cache cache;
    /* Set when the server cannot be used at all, and waiting will not change that. */
    int fatal_status;
    struct error fatal;

    bool follows; /* put off until the first look has not been enough */
    struct discovery *discovery, *next_discovery;
    millis discovery_started_at, discovery_due;
    unsigned discovery_polls;
    uint64_t changes;
    size_t watched_definitions;
};

void watcher_init(struct watcher *watcher, struct client *client, const struct wait_spec *spec);
/* Takes in what has arrived. Returns whether anything is new since the last call. */
bool watcher_refresh(struct watcher *watcher);
/* After judging: starts on what was asked for. Returns when it next has something to do. */
millis watcher_request(struct watcher *watcher);
/* Whether a collection that was asked for has yet to arrive. */
bool watcher_is_loading(const struct watcher *watcher);
void watcher_free(struct watcher *watcher);
