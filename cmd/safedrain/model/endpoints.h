/*
 * A pod's place in its Services, and the patches that take it out and put it back. A pod is
 * withdrawn by clearing its Ready condition. It keeps its labels, so its network policies and its
 * budget still select it; and its kubelet restores the condition within about 10 s.
 */
#pragma once

#include "common/data/value.h"

#define WITHDRAWN_REASON "WithdrawnBySafedrain"

struct pod_endpoint {
    const char *pod_uid;
    bool is_ready;
};

/* The pods of one EndpointSlice. */
struct pod_slice {
    const char *namespace, *service;
    struct {
        VEC(struct pod_endpoint);
    } endpoints;
};

struct pod_slices {
    VEC(const struct pod_slice *);
};

struct pod_slice *pod_slice_from(struct arena *arena, const struct value *object);

bool pod_has_pre_stop_hook(const struct value *pod);
/* We have cleared its Ready condition, and its containers and readiness gates are ready. */
bool pod_is_only_withdrawn(const struct value *pod);

/* A strategic merge patch for pods/status, with the UID as its precondition. */
struct value *withdrawal_patch(struct arena *arena, const char *pod_uid, millis wall);
/* A merge patch for pods/status, for edit_send. NULL unless the pod is only withdrawn. */
struct value *restoration_patch(struct arena *arena, const struct value *pod, millis wall);
