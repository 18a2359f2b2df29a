/* All that was read for one plan. gather/preflight.c fills it, and the judges look things up. */
#pragma once

#include "cmd/safedrain/model/nodes.h"
#include "cmd/safedrain/model/owed.h"
#include "common/model/pod_template.h"
#include "common/model/snapshot.h"

/* A pod on a node that is being drained. */
struct node_pod {
    const struct pod *pod;
    const struct value *object;
};

/* A pod whose replacement has yet to take its room, or that replacement while it has no node. */
struct owed_pod {
    const struct pod *pod;
    const struct value *object;
    const struct other_drain *drain; /* NULL for our own */
};

/* A cordoned node that is not ours, and has a record of owed replacements. */
struct other_drain {
    const char *node;
    struct owed_list owed;
};

struct cluster_state {
    struct arena *arena;
    millis wall;
    struct values nodes; /* that are being drained */
    struct {
        VEC(struct node_pod);
    } node_pods;
    struct snapshot snapshot; /* owners, claims, budgets, dry runs and the like */

    /* Of the whole cluster. */
    struct cluster_nodes cluster;
    const struct read_result *cluster_failure; /* NULL if all nodes and pods were read */
    struct pods unready, surged;

    /* The room that drains under way count on. */
    struct {
        VEC(struct other_drain *);
    } other_drains;
    struct map owed_workloads; /* by workload key: the other_drain, or NULL for our own */
    struct {
        VEC(struct owed_pod);
    } owed_pods;

    /* What the judges work out from the snapshot, and keep in its arena for the next plan. */
    struct map budgets; /* by namespace */
    struct operator_index *operators;
};

struct cluster_state *cluster_state_new(struct arena *arena, millis wall);
struct pod *cluster_state_add_node_pod(struct cluster_state *state, const struct value *object);
/* The same for an object that lasts as long as the state's arena, and needs no copy. */
struct pod *cluster_state_take_node_pod(struct cluster_state *state, const struct value *object);
void cluster_state_sort_node_pods(struct cluster_state *state);
/* For every node of the cluster, after `nodes` is set; and then for every pod. */
void cluster_state_add_node(struct cluster_state *state, const struct value *node);
void cluster_state_add_pod(struct cluster_state *state, const struct value *pod);
/* All that cluster_state_add_pod does, except that the pod takes no room. */
void cluster_state_note_pod(struct cluster_state *state, const struct value *pod);
/* For a pod without a node. cluster_state_add_pod calls it. */
void cluster_state_add_unbound_pod(struct cluster_state *state, const struct value *object);
/* For every pod on the node of another drain. */
void cluster_state_add_other_pod(struct cluster_state *state, const struct value *object);
/* For a node that is to be drained after all. It makes new lists, and leaves the old ones whole. */
void cluster_state_forget_drain_of(struct cluster_state *state, const char *node);

/* Where the snapshot keeps an owner, whose resource may not be known. */
struct read_key owner_key(const struct owner_ref *owner, const char *namespace);
/* Where it keeps the dry run of a replacement; see replacement.origin. */
struct read_key dry_run_key(const char *origin);
/* "list on pods", if the read failed for lack of that permission; or NULL. */
const char *missing_permission(struct arena *arena, const struct read_result *result);

enum owner_state {
    OWNER_UNKNOWN,
    OWNER_PRESENT,
    OWNER_GONE, /* or being deleted, or another object has its name now */
};

struct owner {
    const struct owner_ref *ref;
    enum owner_state state;
    const struct read_result *result;
    const struct value *object; /* only if it is present */
};

struct owner cluster_state_owner(const struct cluster_state *state, const struct owner_ref *ref,
                                 const char *namespace);
/* The Deployment of a ReplicaSet's pod; `ref` is NULL if it has none. */
struct owner cluster_state_deployment(const struct cluster_state *state, const struct pod *pod);
/* The name of the volume that is bound to a claim, or NULL. */
const char *cluster_state_volume_name(const struct cluster_state *state, const char *namespace,
                                      const char *claim);
