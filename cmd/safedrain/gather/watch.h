/* The nodes, pods, budgets and EndpointSlices of a drain, kept current by watching or polling. */
#pragma once

#include "cmd/safedrain/gather/drain.h"
#include "cmd/safedrain/model/endpoints.h"
#include "common/kube/watch_cache.h"

/* The pods to follow: those with these UIDs, and the members of these workloads. */
struct pod_scope {
    struct strings namespaces;
    const struct map *by_uid, *by_workload; /* only their keys matter */
};

struct watch_caches {
    VEC(struct watch_cache *);
};

struct watches {
    const struct drain *drain;
    struct watch_caches nodes, pods, slices;
    struct map budgets;  /* watch caches by namespace */
    millis behind_since; /* 0 while all are current */
};

/* Follows the drained nodes. `watches` must not move until watches_stop. */
void watches_start(struct watches *watches, const struct drain *drain);
/* In place of the pods that it has followed so far. */
void watches_follow_pods(struct watches *watches, struct pod_scope scope);
/* A drain does without these where they cannot be listed. */
void watches_follow_slices(struct watches *watches, const struct strings *namespaces);
void watches_stop(struct watches *watches);

/* Whether each list of nodes and pods has been read at least once. */
bool watches_are_loaded(const struct watches *watches);
/* Whether a first list of EndpointSlices has yet to succeed or fail. */
bool watches_await_slices(struct watches *watches);
/* A list of nodes or pods that is not current, or NULL. */
const struct watch_cache *watches_find_behind(const struct watches *watches);
/* How old the view of the pods may be where they are polled; 0 where they are watched. */
millis watches_lag(const struct watches *watches);

/* What these return is valid until the event loop steps. */
struct pods watched_pods(struct arena *arena, const struct watches *watches);
/* NULL once the node is deleted. */
const struct value *watched_node(const struct watches *watches, const char *name);
/* Of struct budget. They are followed from the first call on, and may never load. */
const struct watch_cache *watched_budgets(struct watches *watches, const char *namespace);
/* Of struct pod_slice, and maybe of other namespaces too. NULL if they are not followed. */
const struct watch_cache *watched_slices(const struct watches *watches, const char *namespace);

/* For each item of a cache, with a counter. Where it must poll, a long list is polled less often.
 */
void watch_pace_polls(struct watch_cache *cache, size_t *size);
