/* Room that no node lists: the nodes that an autoscaler would add, and dynamic devices. */
#pragma once

#include "cmd/safedrain/model/cluster_state.h"

/* Cluster Autoscaler keeps this ConfigMap in its own namespace. */
#define AUTOSCALER_STATUS "cluster-autoscaler-status"

extern const char *const autoscaler_namespaces[2];
extern const struct resource DEVICE_CLASSES;

bool has_autoscaler_status(const struct snapshot *snapshot);
/* Such as "example.com/gpu". */
bool resource_is_extended(const char *resource);
/* Whether a DeviceClass may serve this request of `pod`, on nodes that do not list the resource. */
bool is_served_by_device_class(const struct snapshot *snapshot, const struct value *pod,
                               const char *resource);
