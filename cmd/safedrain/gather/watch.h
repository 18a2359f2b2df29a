/* The nodes, pods and budgets of a drain, kept current by watching or polling. */
#pragma once

#include "cmd/safedrain/model/drain.h"
#include "common/kube/watch_cache.h"

struct live {
    struct drain *drain;
    const struct plan *plan;
    struct {
        VEC(struct feed *);
    } nodes, pods;
    struct map budgets; /* watch caches by namespace */
    millis troubled_since;
};

/* Without a plan, it follows only the nodes. `live` must not move until live_stop. */
void live_start(struct live *live, struct drain *drain, const struct plan *plan);
void live_stop(struct live *live);

enum liveness {
    LIVE_CURRENT,
    LIVE_BEHIND, /* for now, so nothing may be decided */
    LIVE_LOST,   /* for good, or a node was uncordoned; this has been reported */
};

enum liveness live_check(struct live *live);
/* Whether every list has been read at least once. */
bool live_is_loaded(const struct live *live);

/* How old the view of the pods may be where they are polled; 0 where they are watched. */
millis live_lag(const struct live *live);

/* These are valid until the loop steps. */
struct pods live_pods(struct arena *arena, const struct live *live);
/* NULL once the node is deleted. */
const struct value *live_node(const struct live *live, const char *name);
/* Of struct budget. They are followed from the first call on, and may never load. */
const struct watch_cache *live_budgets(struct live *live, const char *namespace);
