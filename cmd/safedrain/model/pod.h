/* What a drain needs to know of a pod while it follows it. */
#pragma once

#include "cmd/safedrain/model/annotations.h"
#include "common/model/resource.h"
#include "common/model/selector.h"

struct owner_ref {
    const char *api_version, *group, *kind, *name;
    const char *uid; /* NULL for whatever has the name now */
    bool controls;
};

struct owner_refs {
    VEC(struct owner_ref);
};

struct pod {
    const char *namespace, *name, *uid, *node;
    struct labels labels;
    struct owner_refs owners;
    /* The same for all pods of one controller, or of all revisions of one Deployment; or NULL. */
    const char *family;
    const struct surge_record *surge;

    bool pending, unschedulable, finished, succeeded;
    bool ready;         /* its condition, which it may keep while it terminates */
    millis ready_since; /* wall time */
    const char *problem;
    bool crashed;

    millis deleted_at; /* wall time of the end of its grace period; 0 unless it is terminating */
    bool grace_is_zero;
    struct strings finalizers;

    /* When it became ready, by our own clock, so that a skewed one cannot cut a wait short. */
    millis seen_ready_at;
};

struct pods {
    VEC(const struct pod *);
};

struct pod *pod_from(struct arena *arena, const struct value *object);
struct object_ref pod_ref(const struct pod *pod);
/* It would count as available with this minReadySeconds. */
bool pod_is_available(const struct pod *pod, millis min_ready, millis now);
/* Whether --skip-wait-for-delete-timeout passes over it. */
bool pod_is_past_waiting(const struct pod *pod, int64_t seconds, millis wall);
/* The number at the end of its name, or -1. */
int64_t pod_ordinal(const struct pod *pod);

struct owner_refs owner_refs_from(struct arena *arena, const struct value *object);
/* NULL if none controls. */
const struct owner_ref *owner_refs_controller(const struct owner_refs *owners);
/* Accepts NULL. */
bool owner_is(const struct owner_ref *owner, const char *kind, const char *group);
struct object_ref owner_object(const struct owner_ref *owner, const char *namespace);
/* "deployment/web -n shop" */
const char *workload_title(struct arena *arena, struct object_ref workload);
