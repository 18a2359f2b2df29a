/*
 * The replacements that a drain owes, as stored on the node. An empty node says nothing of the
 * pods that an earlier run evicted, so each run writes them down before it evicts.
 */
#pragma once

#include "cmd/safedrain/model/pod.h"

/* What is owed to one workload. */
struct owed {
    struct owner_ref owner;
    const char *namespace;
    const char *workload_key; /* stored as "family" */
    int64_t available;        /* so many pods settle it, or all if the workload now wants fewer */
    struct strings pods;      /* the UIDs of the pods that are to be replaced */
    bool is_inherited;        /* from an earlier run */
};

struct owed_list {
    VEC(struct owed);
};

/* Finds nothing if the node was uncordoned since. Returns false if the record is unreadable. */
bool owed_parse(struct arena *arena, const struct value *node, struct owed_list *list);
/* The same for a node that was read without its managedFields. An unreadable record owes nothing.
 */
struct owed_list owed_by_other(struct arena *arena, const struct value *node);
/* The record, bound to the cordon of `node`, or with NULL to our own cordon. */
const char *owed_format(struct arena *arena, const struct owed_list *list, const struct value *node,
                        millis wall);

/* The pod's owner has not yet had reason to create its replacement. */
bool replacement_is_to_come(const struct pod *pod, bool is_stateful);
