/* What other tools mean by their labels, annotations and kinds. The reference lists them. */
#pragma once

#include "cmd/safedrain/model/pod.h"

#define SAFE_TO_EVICT "cluster-autoscaler.kubernetes.io/safe-to-evict"
#define SAFE_LOCAL_VOLUMES SAFE_TO_EVICT "-local-volumes"
#define DAEMON_POD "cluster-autoscaler.kubernetes.io/daemonset-pod"
#define DO_NOT_DISRUPT "karpenter.sh/do-not-disrupt"
#define DRAIN_LABEL "cluster.x-k8s.io/drain"
#define KARPENTER_POOL_LABEL "karpenter.sh/nodepool"
/* Admission adds this volume, and the control plane keeps its ConfigMaps in every namespace. */
#define TOKEN_VOLUME_PREFIX "kube-api-access-"

enum owner_behavior {
    OWNER_UNFAMILIAR,
    OWNER_REPLICATES,      /* keeps a stated number of pods */
    OWNER_RECREATES,       /* makes a new pod, whether or not it is the controller */
    OWNER_RUNS_JOB,        /* runs its pods to their end */
    OWNER_RUNS_DAEMONS,    /* has a pod on every node, which stays */
    OWNER_BELONGS_TO_NODE, /* its pods go, and come back with the node */
};

enum owner_behavior owner_behavior_of(const struct owner_ref *owner);
/* An operator acts for it, and not the control plane. Accepts NULL. */
bool owner_is_custom(const struct owner_ref *owner);
/* A label of the pods that operate this kind, where RBAC does not single them out; or NULL. */
const struct label *operator_label_of(const struct owner_ref *owner);
/* A custom resource owns the PodDisruptionBudget, or its labels are those of a known operator. */
bool budget_has_operator(const struct value *budget);

enum node_tie {
    TIE_NONE,
    TIE_BY_STORAGE, /* it belongs to its node only if its volume does */
    TIE_FIRM,
};

/* Whether a storage system expects the pod back only with its node. */
enum node_tie pod_node_tie(const struct pod *pod, const struct value *object);
/* It mounts volumes or runs an agent for the other pods of its node. */
bool pod_helps_its_node(const struct pod *pod, const struct value *object);

enum drain_wish {
    WISH_NONE,
    WISH_SKIP,
    WISH_WAIT_COMPLETED
};

enum drain_wish pod_drain_wish(const struct pod *pod);
bool pod_is_safe_to_evict(const struct value *pod);
/* The annotation by which the pod now asks not to be disrupted, as KEY=VALUE; or NULL. */
const char *pod_protection(struct arena *arena, const struct value *pod, millis wall);
/* A volume's driver may create Secrets when the pod starts. */
bool pod_syncs_secrets(const struct value *pod);
