/* The cluster as one new pod would meet it. */
#pragma once

#include "cmd/safedrain/judge/scheduler/constraints.h"

/* Pods that the drain moves are taken as gone. */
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

/* The pods on nodes, placed ones too, that the selector may match. `namespaces` may be NULL. */
struct pod_infos pods_maybe_selected(struct arena *arena, const struct cluster_nodes *cluster,
                                     const struct selector *selector,
                                     const struct strings *namespaces);
/* Likewise those whose anti-affinity may select the new pod. */
struct pod_infos pods_maybe_repelling(struct arena *arena,
                                      const struct scheduling_context *context);

/* The new pod preempts those with a lower priority than this. */
int64_t lowest_priority_kept(const struct scheduling_context *context);
/* `other` is still there when the new pod comes. */
bool pod_stays(const struct scheduling_context *context, const struct pod_info *other);
/* Whether the new pod must reckon with `other`. */
bool pod_takes_room(const struct scheduling_context *context, const struct pod_info *other);
