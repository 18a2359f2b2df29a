/* All nodes and pods of the cluster, kept current so that a review can forecast room again. */
#pragma once

#include "cmd/safedrain/gather/drain.h"
#include "common/kube/watch_cache.h"

/* A zeroed one follows nothing, and is always ready. It must not move once it has started. */
struct cluster_watch {
    struct watch_cache *nodes, *pods;
    size_t node_count, pod_count; /* of the first lists */
};

void cluster_watch_follow_nodes(struct cluster_watch *watch, const struct drain *drain);
/* This is the longest list, so put it off until a review needs it. Safe to repeat. */
void cluster_watch_follow_pods(struct cluster_watch *watch, const struct drain *drain);
void cluster_watch_stop(struct cluster_watch *watch);

/* Each list is current, or has failed. */
bool cluster_watch_is_ready(const struct cluster_watch *watch);
/* Why a list is not current, or NULL. */
const struct read_result *cluster_watch_failure(struct arena *arena,
                                                const struct cluster_watch *watch);
/* Whether other nodes have come, gone, closed or opened since the plan, or are being drained. */
bool cluster_watch_departs_from(const struct cluster_watch *watch, const struct drain_plan *plan);

void cluster_watch_add_nodes(const struct cluster_watch *watch, struct cluster_state *state);
/* What this adds is valid until the event loop steps. */
void cluster_watch_add_pods(const struct cluster_watch *watch, struct cluster_state *state);
