/* Matching a drain against the pods as they are now: what is up, and what replaces what. */
#pragma once

#include "cmd/safedrain/model/progress.h"

/* Sets each pod's `live` and each workload's `members`, from all the pods that concern the plan. */
void replicas_update(struct drain_progress *progress, const struct pods *pods, millis now);
/* Gives each pod that has begun to move its replacement, if one is available. */
void replicas_match(const struct drain_progress *progress, struct workload_progress *workload,
                    millis now);

/* How long an owner that does not say how many pods it wants is given to make a pod. */
millis replicas_guess_timeout(const struct drain_config *config);
/* The pod is available, or has done its work where the owner does not keep pods running. */
bool replica_is_up(const struct workload_plan *workload, const struct pod *pod, millis now);

struct replica_counts {
    int64_t available; /* and not about to go */
    int64_t warming;   /* Ready, but for less than minReadySeconds */
    int64_t down;      /* short of the desired number, but for pods that need no replacement */
    int64_t down_by_drain;
    int64_t surging;
};

/* As if `except`, which may be NULL, had not begun to move. */
struct replica_counts replicas_count(const struct workload_progress *workload,
                                     const struct pod_progress *except, millis now);
/* A new pod of the workload on a drained node, or NULL. */
const struct pod *replicas_returned_pod(const struct drain_plan *plan,
                                        const struct workload_progress *workload);
/* The member that best explains why the workload is short, or NULL. New pods come first. */
const struct pod *replicas_unavailable_pod(const struct workload_progress *workload, millis now);
/* The pod was not there at the start, and is nobody's replacement yet. */
bool replica_is_new(const struct workload_progress *workload, const struct pod *pod);
