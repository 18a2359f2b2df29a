/* Deployments, StatefulSets and DaemonSets: what they run as, and whether they are up. */
#pragma once

#include "common/model/resource.h"
#include "common/model/selector.h"

struct workload {
    const struct resource *resource;
    const char *namespace, *name;
    const char *service_account;
    struct selector selector;
    struct labels pod_labels;
    int64_t desired, available;
    /* As in "is scaled to 0". NULL once a pod is available and no pod of an old revision is left.
     */
    const char *problem;
    const char *creation_failure; /* why its pods cannot be created, or NULL */
};

extern const struct resource *const workload_resources[3];

/* One of workload_resources, by any name that kubectl takes for it, or NULL. */
const struct resource *workload_resource(const char *name);
struct workload workload_from(struct arena *arena, const struct resource *resource,
                              const struct value *object);
struct object_ref workload_ref(struct arena *arena, const struct workload *workload);
