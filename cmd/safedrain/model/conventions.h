/* What other tools mean by their labels, annotations and kinds. The reference lists them. */
#pragma once

#include "cmd/safedrain/model/pod.h"

#define SAFE_TO_EVICT "cluster-autoscaler.kubernetes.io/safe-to-evict"
#define SAFE_LOCAL_VOLUMES SAFE_TO_EVICT "-local-volumes"
#define DO_NOT_DISRUPT "karpenter.sh/do-not-disrupt"
#define DRAIN_LABEL "cluster.x-k8s.io/drain"
#define KARPENTER_POOL_LABEL "karpenter.sh/nodepool"
#define AUTOSCALER_STATUS "cluster-autoscaler-status" /* a ConfigMap in kube-system */

enum owner_behavior {
    OWNER_UNFAMILIAR,
    OWNER_REPLICATES,      /* keeps spec.replicas pods of spec.template */
    OWNER_RECREATES,       /* makes a new pod, whether or not it is the controller */
    OWNER_RUNS_JOB,        /* runs its pods to their end */
    OWNER_RUNS_DAEMONS,    /* has a pod on every node, which stays */
    OWNER_BELONGS_TO_NODE, /* its pods go, and come back with the node */
};

enum owner_behavior owner_behavior_of(const struct owner_ref *owner);
bool labels_belong_to_node(const struct labels *labels);
bool pod_is_safe_to_evict(const struct value *pod);
/* The annotation by which the pod now asks not to be disrupted, as KEY=VALUE; or NULL. */
const char *pod_protection(struct arena *arena, const struct value *pod, millis wall);
