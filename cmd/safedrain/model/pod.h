/* What a drain needs to know of a pod while it follows it. */
#pragma once

#include "cmd/safedrain/model/annotations.h"
#include "common/base/map.h"
#include "common/model/owner.h"
#include "common/model/selector.h"

struct pod {
    const char *namespace, *name, *uid, *node;
    struct labels labels;
    struct owner_refs owners;
    /* The same for all pods of one controller, or of all revisions of one Deployment; or NULL. */
    const char *workload_key;
    const struct surge_record *surge;

    bool pending, unschedulable, finished, succeeded;
    bool ready;         /* its condition, which it may keep while it terminates */
    millis ready_since; /* wall time */
    bool stranded;      /* it is not Ready, only because its node has stopped reporting */
    bool withdrawn;     /* it is not Ready, only because a drain took it out of its Services */
    const char *problem;
    bool crashed;

    millis deleted_at; /* wall time of the end of its grace period; 0 unless it is terminating */
    bool grace_is_zero;
    struct strings finalizers;

    /* When it became ready, by our own clock, so that a skewed clock cannot cut a wait short. */
    millis seen_ready_at;
};

struct pods {
    VEC(const struct pod *);
};

struct pod *pod_from(struct arena *arena, const struct value *object);
struct object_ref pod_ref(const struct pod *pod);
/* Its Deployment or other controller, as far as the pod alone tells; or else the pod. */
struct object_ref pod_workload_ref(const struct pod *pod);
/* It has not finished, and is not terminating. */
bool pod_is_active(const struct pod *pod);
/* It is Ready, and is not terminating. */
bool pod_serves(const struct pod *pod);
/* It would count as available with this minReadySeconds. */
bool pod_is_available(const struct pod *pod, millis min_ready, millis now);
/* Whether --skip-wait-for-delete-timeout passes over it. */
bool pod_is_past_waiting(const struct pod *pod, int64_t seconds, millis wall);
/* What a map by workload key holds for the pod's workload, or NULL. */
void *pod_find_workload(const struct pod *pod, const struct map *by_workload);

/* "deployment/web -n shop" */
const char *workload_title(struct arena *arena, struct object_ref workload);
