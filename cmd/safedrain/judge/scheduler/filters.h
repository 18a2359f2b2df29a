/* Which nodes are open to one new pod, and why the others are not. */
#pragma once

#include "cmd/safedrain/judge/scheduler/topology.h"

/*
 * Those of `nodes` that are open, but no more than `limit`. They must all be of the pod's pool. The
 * search starts at `*cursor`, goes round, and leaves the cursor after the last that it tried.
 */
struct node_infos filter_some_nodes(struct arena *arena, const struct topology *topology,
                                    const struct node_infos *nodes, size_t limit, size_t *cursor);
bool filters_pass_node(const struct topology *topology, const struct node_info *node);
bool filters_pass_any_node(const struct scheduling_context *context);
/* What is left of `resource`; never negative. */
int64_t free_on_node(const struct scheduling_context *context, const struct node_info *node,
                     const char *resource);
/* The same if no pod left the node. It is quicker, and never more. */
int64_t surely_free_on_node(const struct node_info *node, const char *resource);
/* A host port that both pods want, or 0. */
int64_t shared_host_port(const struct pod_info *a, const struct pod_info *b);
/*
 * For a pod with no open node: the nearest miss, and in `details` the reason of each node. Of very
 * many full nodes, it only counts most.
 */
const char *filters_explain(struct arena *arena, const struct scheduling_context *context,
                            struct strings *details);
