/* The scheduler's rules that depend on where other pods are: affinity and spread. */
#pragma once

#include "cmd/safedrain/judge/scheduler/constraints.h"

/* The cluster that one new pod would meet. Pods that the drain moves are taken as gone. */
struct scheduling_context {
    const struct cluster_nodes *cluster;
    const struct pod_constraints *constraints;
    const void *workload;        /* as in pod_info.leaves_with */
    const struct pod_info *kept; /* in a surge, the old pod is still there */
    bool preempts;               /* pods of a lower priority give way */
    /*
     * Terminating pods are gone, and the other pods move in whatever order helps most. A pod that
     * does not fit even then cannot fit at all.
     */
    bool best_case;
};

/* Whether the new pod must reckon with `other`. */
bool pod_takes_room(const struct scheduling_context *context, const struct pod_info *other);

struct topology;

struct topology *topology_new(struct arena *arena, const struct scheduling_context *context);
/* The rule that closes `node`, in words; or NULL. */
const char *topology_objection(const struct topology *topology, const struct node_info *node);

/* How many such pods fit on `open` at most, and in `rule` what limits them; or INT64_MAX. */
int64_t topology_capacity(const struct topology *topology, const struct node_infos *open,
                          const char **rule);
