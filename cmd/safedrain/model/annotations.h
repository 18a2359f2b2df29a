/*
 * The records that a drain stores, each as JSON in an annotation, and the patches that write them.
 * Every later safedrain must read version 1, which docs/reference/safedrain.md describes.
 */
#pragma once

#include "common/data/value.h"

#define CORDON_MARK "safedrain.cordon"
#define OWED_RECORD "safedrain.owed"
#define SURGE_RECORD "safedrain.surge"
#define FIELD_MANAGER "kubectl-safedrain"
#define AS_OUR_MANAGER "?fieldManager=" FIELD_MANAGER
#define HASH_LABEL "pod-template-hash"
#define CORDON_TAINT "node.kubernetes.io/unschedulable"

/* NULL unless it is a record of our version. */
const struct value *record_parse(struct arena *arena, const char *text);
struct value *record_new(struct arena *arena, millis wall);

struct surge_record {
    bool readable; /* otherwise the rest is unset */
    const char *hash, *replica_set, *replica_set_uid, *deployment;
    int64_t replicas;
};

/* NULL unless a surge is open: the pod has a record, and lacks the label. */
struct surge_record *surge_record_from(struct arena *arena, const struct value *pod);

/* Merge patches that hold the pod's UID as a precondition, and may arrive twice. */
struct value *surge_patch(struct arena *arena, const char *pod_uid,
                          const struct surge_record *record, millis wall);
struct value *surge_revert_patch(struct arena *arena, const char *pod_uid,
                                 const struct surge_record *record);

/* A merge patch that sets the record of owed.h, or with NULL removes it. */
struct value *owed_patch(struct arena *arena, const char *record);

enum cordon_state {
    CORDON_NONE,
    CORDON_OURS,
    CORDON_FOREIGN,
    CORDON_UNSURE, /* our write got no answer */
};

/* Needs the node's managedFields: our mark survives `kubectl uncordon` and a later cordon. */
enum cordon_state cordon_state_of(const struct value *node);
