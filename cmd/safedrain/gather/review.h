/*
 * Reading the facts for a review: what a plan for just these pods would read. Lists of the whole
 * cluster are too long for that, so nodes and pods come from a watch, and the rest from the plan.
 */
#pragma once

#include "cmd/safedrain/gather/cluster_watch.h"

struct review_facts {
    /* It lacks the cluster's pods, and each pod under review that has gone or is terminating. */
    struct cluster_state *state;
    /* Reads that have failed and did not fail for the plan, by namespace; "" concerns all. */
    struct map failures;
};

/* It steps the event loop, and reports nothing. */
struct review_facts gather_review(struct arena *arena, const struct drain *drain,
                                  const struct drain_plan *plan, const struct cluster_watch *watch,
                                  const struct pod_progresses *pods);
/* A failed read that a pod in this namespace may depend on, or NULL. */
const struct read_result *review_failure(const struct review_facts *facts, const char *namespace);
