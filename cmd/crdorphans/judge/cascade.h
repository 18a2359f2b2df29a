/* What follows from a deletion, by the rules of the garbage collector and other controllers. */
#pragma once

#include "cmd/crdorphans/model/owner_graph.h"

/* In rising order. */
enum fate {
    FATE_UNTOUCHED,
    FATE_STAYS,
    FATE_AT_RISK, /* an operator's finalizer, or a race, may delete it */
    FATE_DELETED,
};

struct cascade_nodes {
    VEC(struct cascade_node *);
};

struct cascade_node {
    const struct object *object;
    enum fate fate;
    const char *reason;          /* NULL where its place in the tree says it all */
    struct cascade_node *parent; /* what decided its fate; NULL for where the deletion starts */
    struct cascade_nodes children;
    /* For each fate, how many of its first owners are known to allow a worse one. */
    size_t owners_past[FATE_DELETED];
    bool operated; /* it is a custom resource, or descends from one */
    /* Its DELETE names a propagation policy, which overrides an orphan finalizer. */
    bool has_explicit_policy;
    bool is_deleted_by_hook; /* or may be, which no keep annotation prevents */
};

/* Set the first two, add the objects that the deletion names, and then run it. */
struct cascade {
    struct arena *arena;
    const struct owner_graph *graph;
    bool ignores_inventories; /* so that it reaches only what operators run, and not Flux itself */
    bool skips_hooks;         /* as Helm does with --no-hooks */
    bool keeps_secrets;       /* as retire does, which detaches them from their owners first */
    bool keeps_volumes;       /* the same for volumes, which retire also sets to Retain */
    struct map idle_types;    /* a set of resource_name: nothing prunes their inventories */
    struct map by_uid;        /* every node */
    struct cascade_nodes roots, pending;
    struct cascade_nodes half_emptied; /* namespaces whose owned objects are still to be deleted */
};

/* All three accept NULL. */
struct cascade_node *cascade_delete(struct cascade *cascade, const struct object *object,
                                    const char *reason);
struct cascade_node *cascade_endanger(struct cascade *cascade, const struct object *object,
                                      const char *reason);
void cascade_keep(struct cascade *cascade, const struct object *object, const char *reason);
void cascade_run(struct cascade *cascade);
/* All three steps, for the deletion of one object, which may be NULL. */
struct cascade cascade_from(struct arena *arena, const struct owner_graph *graph,
                            const struct object *object);

enum fate cascade_fate(const struct cascade *cascade, const char *uid);
/* Whether one of the two keeps_ fields says that the object outlives its owners. */
bool cascade_detaches(const struct cascade *cascade, const struct object *object);
/* "deleted", "at-risk" or "stays". */
const char *fate_name(enum fate fate);

/* tally.c */

/* Counts objects by kind, and adds up the sizes of volumes. A zeroed one is empty. */
struct tally {
    struct map by_kind;
    size_t count;
    int64_t size;
};

void tally_add(struct arena *arena, struct tally *tally, const struct object *object);
struct tally cascade_tally(struct arena *arena, const struct cascade *cascade, enum fate fate);
/* "1 StatefulSet, 3 Pods, 3 PersistentVolumes (300Gi)". */
const char *tally_format(struct arena *arena, const struct tally *tally);

/* What of a deletion no controller makes again: volumes, claims and custom resources. */
struct stake {
    int64_t size; /* of the volumes, as a quantity */
    size_t volumes, claims, resources;
};

void stake_add(struct stake *stake, const struct cascade_node *node);
/* Of all that is deleted or at risk. */
struct stake cascade_stake(const struct cascade *cascade);
bool stake_is_empty(struct stake stake);
/* Positive if `a` is the greater. */
int stake_compare(struct stake a, struct stake b);
/* The weightiest part: "400Gi", "2 claims" or "3 custom resources". */
const char *stake_format(struct arena *arena, struct stake stake);

/* "1 Druid", "2 NetworkPolicies". */
const char *kind_count(struct arena *arena, const struct kind *kind, size_t count);
