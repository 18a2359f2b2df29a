/* Keeps one cluster's facts current: it loads what the judges ask for, and then follows it. */
#pragma once

#include "cmd/crdwait/model/cache.h"

struct cluster {
    struct client *client;
    struct facts facts;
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

void cluster_init(struct cluster *cluster, struct client *client, const struct wishes *wishes);
/* Takes in what has arrived. Returns whether anything is new since the last call. */
bool cluster_refresh(struct cluster *cluster);
/* After judging: starts on what was asked for. Returns when it next has something to do. */
millis cluster_request(struct cluster *cluster);
/* Whether a collection that was asked for has yet to arrive. */
bool cluster_is_loading(const struct cluster *cluster);
void cluster_free(struct cluster *cluster);
