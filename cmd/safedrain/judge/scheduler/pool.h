/* The nodes that a node selector and affinity match. Many pods have the same, so each is kept. */
#pragma once

#include "cmd/safedrain/judge/scheduler/constraints.h"

struct node_pool {
    struct node_infos nodes; /* by index */
    struct map domains;      /* by topology key; see pool_domains */
};

/* With NULL for `constraints`, it has all nodes. */
struct node_pool *pool_for(const struct cluster_nodes *cluster,
                           const struct pod_constraints *constraints);
/* The pool's nodes as struct node_infos, by their value of the label `key`. */
const struct map *pool_domains(const struct cluster_nodes *cluster, struct node_pool *pool,
                               const char *key);
