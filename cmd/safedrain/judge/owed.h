/*
 * The replacements that a drain owes, as stored on the node. An empty node says nothing of the
 * pods that an earlier run evicted, so each run writes them down before it evicts.
 */
#pragma once

#include "cmd/safedrain/judge/plan.h"

struct debt {
    struct owner_ref owner;
    const char *namespace;
    const char *family;  /* the key by which its pods are known */
    int64_t available;   /* so many pods settle it, or all if the workload now wants fewer */
    struct strings pods; /* the UIDs of those that are to be replaced */
    bool is_inherited;   /* from an earlier run */
};

struct debts {
    VEC(struct debt);
};

/* Finds none if the node was uncordoned since. Returns false if the record is unreadable. */
bool debts_read(struct arena *arena, const struct value *node, struct debts *debts);
/* The record, bound to the cordon of `node`, or with NULL to our own. */
const char *debts_format(struct arena *arena, const struct debts *debts, const struct value *node,
                         millis wall);

/* Keeps what an earlier run took down, and leaves the pods that are still there to `plan`. */
void debts_inherit(struct debts *debts, const struct plan *plan);
/* Adds what `plan` will owe for `node`; needs a census. Returns whether there was any. */
bool debts_incur(struct debts *debts, const struct plan *plan, const char *node);
