/* The scheduler's rules that depend on where other pods are: affinity and spread. */
#pragma once

#include "cmd/safedrain/judge/scheduler/context.h"

struct topology;

struct topology *topology_new(struct arena *arena, const struct scheduling_context *context);
const struct scheduling_context *topology_context(const struct topology *topology);
bool topology_admits(const struct topology *topology, const struct node_info *node);
/* The rule that closes `node`, in words; or NULL. */
const char *topology_objection(const struct topology *topology, const struct node_info *node);

/* The topology key by which the anti-affinity of either pod keeps the two apart, or NULL. */
const char *topology_conflict(const struct cluster_nodes *cluster, const struct pod_info *a,
                              const struct pod_info *b);

/* How many such pods fit on `open` at most, and in `rule` what limits them; or INT64_MAX. */
int64_t topology_capacity(const struct topology *topology, const struct node_infos *open,
                          const char **rule);
