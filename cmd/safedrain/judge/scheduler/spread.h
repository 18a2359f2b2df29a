/* A hard topology spread: how many of its pods each domain has, and may get. */
#pragma once

#include "cmd/safedrain/judge/scheduler/context.h"

struct skew {
    const struct spread *spread;
    const char *rule;   /* in words */
    struct map tallies; /* a domain with no pods may have none */
    int64_t least;      /* the pods in the emptiest domain */
    int64_t moving;     /* the pods that it selects and the drain moves */
    bool counts_itself;
};

struct skew skew_measure(struct arena *arena, const struct scheduling_context *context,
                         const struct spread *spread);
/* How many more pods the domain may have. */
int64_t skew_headroom(const struct skew *skew, const char *domain);
/* A spread that cannot hold once all pods have moved, with the domain that is left short; or NULL.
 */
const char *spread_left_broken(struct arena *arena, const struct scheduling_context *context);
