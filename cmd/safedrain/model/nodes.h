/* The cluster as the scheduler sees it. It is kept small, since it holds every pod. */
#pragma once

#include "cmd/safedrain/model/pod.h"
#include "cmd/safedrain/model/resource_list.h"
#include "common/base/map.h"
#include "common/model/selector.h"

/* A required term of pod affinity or anti-affinity. */
struct pod_term {
    struct selector selector, namespace_selector;
    struct strings namespaces;
    const char *topology_key;
};

struct pod_terms {
    VEC(struct pod_term);
};

struct host_port {
    int64_t number;
    const char *protocol, *address;
};

/* A pod, as far as it takes room or repels others. */
struct pod_info {
    const char *namespace, *name;
    struct labels labels;
    struct resource_list requests;
    struct resource_list disks; /* by CSI driver; only those that are yet to be attached */
    struct {
        VEC(struct host_port);
    } ports;
    struct pod_terms anti_affinity;
    int64_t priority;
    bool terminating;
    /* Identifies its workload, if a drain moves the pod. Its node is then drained or cordoned. */
    const void *leaves_with;
    struct node_info *node; /* NULL while it is on none */
};

struct pod_infos {
    VEC(struct pod_info *);
};

struct taint {
    const char *key, *value, *effect;
};

struct node_info {
    const char *name;
    size_t index; /* in cluster_nodes.nodes */
    struct labels labels;
    struct resource_list allocatable;
    struct resource_list disks, disk_limits; /* by CSI driver */
    struct {
        VEC(struct taint);
    } taints; /* those that keep pods away */
    struct pod_infos pods;
    size_t own_count; /* the first pods are really there; a forecast adds the others */
    struct resource_list requested; /* by the pods that are really there */
    bool cordoned, drained;

    /* Also of the pods that are really there. With these, a search skips a full node at once. */
    bool has_terminating_pod;
    int64_t lowest_priority;
    int64_t spare[COUNT_OF(usual_resources)]; /* never negative */
};

struct node_infos {
    VEC(struct node_info *);
};

/* The pods that one custom resource controls, on all nodes or on none. */
struct census {
    int64_t active, ready;
    int64_t highest_ordinal;
};

/* Lets the user end a long plan. The plan is then worthless, so its maker must ask too. */
struct interrupt {
    bool (*has_come)(const void *context); /* may be NULL */
    const void *context;
};

struct cluster_nodes {
    struct arena *arena;
    struct node_infos nodes;
    struct map by_name;
    struct map namespace_labels; /* of struct labels; empty if they could not be read */
    struct map censuses;         /* by the UID of a custom controller */
    bool autoscaled;

    struct pod_index *pods;   /* those that are really there */
    struct pod_index *placed; /* those that a forecast has added; NULL outside of one */
    struct map *pools;        /* see judge/scheduler/pool.h */
    struct interrupt interrupt;
};

struct cluster_nodes cluster_nodes_new(struct arena *arena);
bool cluster_is_interrupted(const struct cluster_nodes *cluster);

/* Its Ready condition is False or Unknown. Both accept NULL. */
bool node_is_down(const struct value *node);
/* It has the taint that says that the machine is off. */
bool node_is_out_of_service(const struct value *node);

/* Objects may come in any order. */
void cluster_nodes_add_node(struct cluster_nodes *cluster, const struct value *object);
void cluster_nodes_add_csi_node(struct cluster_nodes *cluster, const struct value *csi_node);
void cluster_nodes_add_pod(struct cluster_nodes *cluster, const struct value *pod);
void cluster_nodes_add_namespace(struct cluster_nodes *cluster, const struct value *namespace);
/* Adds the pod to the census of its controller. */
void cluster_nodes_count_pod(struct cluster_nodes *cluster, const struct value *pod);
/* As cluster_nodes_add_pod, and it keeps `pod` itself. */
void cluster_nodes_put_pod(struct cluster_nodes *cluster, const char *node_name,
                           struct pod_info *pod);
/* For a pod that is really there, outside of a forecast. With NULL for `node`, it just goes. */
void cluster_nodes_move_pod(struct cluster_nodes *cluster, struct pod_info *pod,
                            struct node_info *node);
/* NULL if it is not there. */
struct pod_info *cluster_nodes_find_pod(const struct cluster_nodes *cluster, const struct pod *pod);

struct pod_info pod_info_from(struct arena *arena, const struct value *pod);
/* `kind` is "podAffinity" or "podAntiAffinity". */
struct pod_terms pod_terms_from(struct arena *arena, const struct value *pod, const char *kind);
/* The labelSelector of a term or constraint of `pod`, narrowed by its matchLabelKeys. */
struct selector term_selector(struct arena *arena, const struct value *term,
                              const struct value *pod);
