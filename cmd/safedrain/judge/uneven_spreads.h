/* Topology spreads as they stand. The scheduler heeds a spread only when it places a pod. */
#pragma once

#include "cmd/safedrain/judge/scheduler/constraints.h"

/* One pod for each workload that has a spread, hard or soft. Set `arena`, and zero the rest. */
struct spread_survey {
    struct cluster_nodes cluster;
    struct map workloads;
};

/* The nodes go into `cluster` directly. */
void spread_survey_add_pod(struct spread_survey *survey, const struct value *object);
/* Reports each workload that may run on one of `nodes`, and is spread wider than its maxSkew. */
void check_spreads_even(const struct spread_survey *survey, const struct strings *nodes,
                        struct findings *findings);
