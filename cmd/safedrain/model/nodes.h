/* The cluster as the scheduler sees it. It is kept small, since it holds every pod. */
#pragma once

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
struct occupant {
    const char *namespace, *name;
    struct labels labels;
    struct amounts requests;
    struct amounts disks; /* by CSI driver; only those that are yet to be attached */
    struct {
        VEC(struct host_port);
    } ports;
    struct pod_terms anti_affinity;
    int64_t priority;
    bool terminating;
    const void *leaves_with; /* its workload, if this drain moves it */
};

struct taint {
    const char *key, *value, *effect;
};

struct host {
    const char *name;
    struct labels labels;
    struct amounts allocatable;
    struct amounts disks, disk_limits; /* by CSI driver */
    struct {
        VEC(struct taint);
    } taints; /* those that keep pods away */
    bool cordoned, drained;
    struct {
        VEC(struct occupant *);
    } occupants;
    size_t own_count;         /* the first occupants are its own; a forecast adds the others */
    struct amounts requested; /* by all of its own */
};

struct fleet {
    struct arena *arena;
    struct {
        VEC(struct host *);
    } hosts;
    struct map by_name;
    struct map namespace_labels; /* of struct labels; empty if they could not be read */
    bool autoscaled;
};

/* Objects may come in any order. */
void fleet_add_node(struct fleet *fleet, const struct value *node);
void fleet_add_csi_node(struct fleet *fleet, const struct value *csi_node);
void fleet_add_pod(struct fleet *fleet, const struct value *pod);
void fleet_add_namespace(struct fleet *fleet, const struct value *namespace);
/* NULL if it is not there. */
struct occupant *fleet_find_pod(const struct fleet *fleet, const char *node, const char *namespace,
                                const char *name);

struct occupant occupant_from(struct arena *arena, const struct value *pod);
/* `kind` is "podAffinity" or "podAntiAffinity". */
struct pod_terms pod_terms_from(struct arena *arena, const struct value *pod, const char *kind);
/* The labelSelector of a term or constraint of `pod`, narrowed by its matchLabelKeys. */
struct selector term_selector(struct arena *arena, const struct value *term,
                              const struct value *pod);
