/* Every object in the cluster, cut down to what decides its fate, and linked to its owners. */
#pragma once

#include "cmd/crdorphans/model/gitops.h"
#include "common/base/map.h"
#include "common/model/selector.h"

/* On an object that a restore has begun with, and not finished; model/restore.h has its values. */
#define RESTORE_ANNOTATION "kubectl-crdorphans.restore"
#define FIRST_ORDINAL "spec.ordinals.start"
#define WHEN_SCALED "spec.persistentVolumeClaimRetentionPolicy.whenScaled"

struct objects {
    VEC(struct object *);
};

struct kind {
    struct resource resource; /* at the version that was listed */
    struct strings versions;  /* all that are served */
    bool listed;              /* `objects` is complete */
    struct object *crd;       /* NULL unless it is a custom resource */
    struct objects objects;
    struct map by_key; /* filled on first use */
};

/* How the garbage collector would resolve a reference. */
enum owner_state {
    OWNER_UNKNOWN, /* its kind was not listed */
    OWNER_PRESENT,
    OWNER_ABSENT,       /* also with a wrong UID, name or namespace */
    OWNER_UNSERVED,     /* its kind or version is not served, which keeps the dependent */
    OWNER_OUT_OF_SCOPE, /* namespaced, while the dependent is not; that keeps it too */
};

struct owner {
    const char *api_version, *kind, *name, *uid;
    enum owner_state state;
    struct object *object; /* if present */
};

struct volume {
    const char *claim; /* its object_key */
    bool is_claimed;   /* by one claim, and not only kept for its name */
    bool is_released;  /* that claim is gone */
    const char *reclaim_policy;
    int64_t size; /* as a quantity */
};

struct scaling {
    int64_t first_ordinal;
    bool deletes_claims; /* whenScaled: Delete */
};

struct object {
    struct kind *kind;
    const char *namespace, *name, *uid;
    millis deleted_at;        /* wall time, or 0 */
    millis created_at;        /* only of a CRD, and of what is terminating */
    bool marked_keep;         /* as `helm upgrade` reads the annotation */
    const char *restore_mark; /* its RESTORE_ANNOTATION, or NULL */
    struct strings finalizers;
    struct {
        VEC(struct owner);
    } owners;
    struct objects dependents;
    struct object *alias; /* the same object under another kind, as some aggregated APIs serve it */

    struct strings claim_keys; /* into claims_by_key: what a pod or workload mounts or templates */
    const char *volume_name;   /* of a claim */
    struct volume *volume;     /* of a PersistentVolume */
    struct scaling *scaling;   /* of a StatefulSet */
    struct labels *labels;     /* of a Namespace */
    struct inventory *inventory; /* what its controller deletes with it, or NULL */
    struct gitops_marks *marks;  /* or NULL */
};

/* Set `arena`, add the kinds and then the objects, and link them. */
struct owner_graph {
    struct arena *arena;
    struct map kinds, kinds_by_crd, by_uid, claims_by_key, volumes_by_name;
    struct strings stale_groups; /* whose kinds are unknown */
};

/* Call it for each served version, the preferred one first. */
struct kind *owner_graph_add_kind(struct owner_graph *graph, const struct resource *resource);
void owner_graph_add(struct owner_graph *graph, struct kind *kind, const struct value *item);
void owner_graph_link(struct owner_graph *graph);
/* Whether owner_graph_add reads more of this kind than its metadata. */
bool kind_needs_body(const struct kind *kind);
bool kind_has_pod_template(const struct kind *kind);
/* The garbage collector watches what it can list and delete, except events. */
bool resource_is_collected(const struct resource *resource);
/* Whether a ReplicaSet has no Deployment to say what it mounts. If so, add its body too. */
bool owner_graph_needs_replica_sets(const struct owner_graph *graph);
void owner_graph_add_mounts(struct owner_graph *graph, const struct value *replica_set);

/* Empty if the type is not served. */
const struct objects *owner_graph_objects(const struct owner_graph *graph,
                                          const struct resource *resource);

/* Each gives NULL if there is none. */
struct kind *owner_graph_kind_defined_by(const struct owner_graph *graph, const struct object *crd);
struct kind *owner_graph_kind(const struct owner_graph *graph, const char *group, const char *kind);
struct object *owner_graph_find(const struct owner_graph *graph, const struct resource *resource,
                                const char *namespace, const char *name);
/* The same for an object that a finding names. */
struct object *owner_graph_find_ref(const struct owner_graph *graph, struct object_ref ref);
/*
 * The owner that an entry of ownerReferences leads to from `namespace`, which is NULL for a
 * cluster-wide dependent. NULL if the garbage collector would not find it, whatever has its UID.
 */
struct object *owner_graph_owner(const struct owner_graph *graph, const char *namespace,
                                 const struct value *reference);
/* The claims in `namespace`, or in any if that is NULL, that have a label with this value. */
const struct objects *owner_graph_claims_labelled(const struct owner_graph *graph,
                                                  const char *namespace, const char *value);
bool owner_graph_claim_has_label(const struct owner_graph *graph, const struct object *claim,
                                 const char *value);
/* Whether a set of claim_keys names the claim "NAMESPACE/NAME", which need not exist. */
bool claim_keys_name(struct arena *arena, const struct map *keys, const char *claim);
struct object *owner_graph_volume_of(const struct owner_graph *graph, const struct object *claim);

bool object_is(const struct object *object, const struct resource *resource);
/* It is alive, and every owner that it names is gone, so the garbage collector is to delete it. */
bool object_is_doomed(const struct object *object);
bool object_is_in_terminating_namespace(const struct owner_graph *graph,
                                        const struct object *object);
bool objects_any_terminating(const struct objects *objects);
struct object_ref object_ref(struct arena *arena, const struct object *object);
/* Finalizers that Kubernetes itself removes. They mean nothing on a live object. */
bool finalizer_is_builtin(const char *finalizer);
/* The first finalizer that an operator must remove, or NULL. */
const char *object_operator_finalizer(const struct object *object);
