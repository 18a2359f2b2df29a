/*
 * A first test of room, by a few comparisons. In a full cluster each pod is tried on every node,
 * and the whole filters would take minutes for that.
 */
#pragma once

#include "cmd/safedrain/judge/scheduler/context.h"

struct footprint {
    int64_t amounts[COUNT_OF(usual_resources)];
    int64_t lowest_priority_kept;
};

static inline struct footprint footprint_of(const struct scheduling_context *context)
{
    const struct resource_list *requests = &context->constraints->pod.requests;
    struct footprint footprint = {.lowest_priority_kept = lowest_priority_kept(context)};
    for (size_t i = 0; i < COUNT_OF(usual_resources); i++)
        footprint.amounts[i] = resource_list_get(requests, usual_resources[i]);
    return footprint;
}

/* Whether the node lacks room while all its pods stay. */
static inline bool footprint_exceeds_spare(const struct footprint *footprint,
                                           const struct node_info *node)
{
    for (size_t i = 0; i < COUNT_OF(usual_resources); i++)
        if (footprint->amounts[i] > node->spare[i])
            return true;
    return false;
}

/* If not, every pod that is on the node takes room. */
static inline bool node_may_lose_pods(const struct node_info *node, int64_t lowest_kept)
{
    if (node->drained || node->cordoned || node->has_terminating_pod)
        return true;
    return node->lowest_priority < lowest_kept;
}

/* Whether the node is sure to lack room. If this is false, it may still lack room. */
static inline bool footprint_rules_out(const struct footprint *footprint,
                                       const struct node_info *node)
{
    return footprint_exceeds_spare(footprint, node) &&
           !node_may_lose_pods(node, footprint->lowest_priority_kept);
}
