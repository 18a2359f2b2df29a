/* Whether a pod is taken out of its Services before its eviction, and when. */
#pragma once

#include "cmd/safedrain/model/endpoints.h"
#include "cmd/safedrain/model/progress.h"

enum endpoint_role {
    ENDPOINT_NONE,   /* no Service sends it requests, or would if we had not withdrawn it */
    ENDPOINT_SHARED, /* each of its Services has another ready endpoint, which stays */
    ENDPOINT_LAST,
};

/* `slices` are those of the pod's namespace. */
enum endpoint_role endpoint_role_of(const struct drain_progress *progress,
                                    const struct pod_progress *pod,
                                    const struct pod_slices *slices);
bool is_ready_endpoint(const struct pod_progress *pod, const struct pod_slices *slices);

/* As far as the pod and the flags tell. */
bool withdrawal_applies(const struct drain_config *config, const struct pod_progress *pod);
/* For a pod that pacing lets go. `role` is ENDPOINT_NONE if it is not to be withdrawn. */
bool withdrawal_must_wait(const struct drain_progress *progress, const struct pod_progress *pod,
                          enum endpoint_role role, millis now);
