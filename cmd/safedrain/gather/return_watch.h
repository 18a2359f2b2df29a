/* What shows that a node is back: all nodes, its own pods, and the pods that have no node. */
#pragma once

#include "cmd/safedrain/gather/drain.h"
#include "cmd/safedrain/judge/node_return.h"
#include "common/kube/watch_cache.h"

struct return_watch {
    const struct drain *drain;
    struct watch_cache *nodes;                  /* of struct value */
    struct watch_cache *own_pods, *unscheduled; /* of struct unready_pod */
    struct cluster_state *volumes;              /* its snapshot has those of unscheduled pods */
    struct map asked;
};

struct return_watch return_watch_start(const struct drain *drain);
/* Call it again if another node takes the place of the first. */
void return_watch_follow_pods(struct return_watch *watch, const char *node);
void return_watch_stop(struct return_watch *watch);

/* A cache that is not current, or NULL. */
const struct watch_cache *return_watch_find_behind(const struct return_watch *watch);
/* For a returning_node. It starts reading the volumes that it lacks, for a later call. */
struct cluster_state *return_watch_state(struct arena *arena, struct return_watch *watch);
