/*
 * The guard is one ValidatingAdmissionPolicy, with its binding, that refuses to delete the CRDs
 * that its expression lists. A selector or resourceNames would let a forced upgrade or a collection
 * delete through.
 */
#pragma once

#include "cmd/crdorphans/act/edit.h"

#define GUARD_NAME "kubectl-crdorphans-guard"

struct guard {
    bool is_supported;
    bool is_enforced; /* the policy is as we write it, and so is its binding */
    struct strings crds;
};

/* After a failure, `guard` covers nothing. */
bool guard_read(struct cluster *cluster, struct guard *guard, struct failure *failure);
bool guard_covers(const struct guard *guard, const char *crd);

/* Both are safe beside another run of either. The last CRD to go takes the guard with it. */
bool guard_add(struct cluster *cluster, const struct strings *crds, struct failure *failure);
bool guard_remove(struct cluster *cluster, const struct strings *crds, struct failure *failure);
/* Tries dry-run deletes until the guard refuses, or no longer does. Returns why not, or NULL. */
const char *guard_await(struct cluster *cluster, const char *crd, bool refuses, millis deadline);

const char *guard_expression(struct arena *arena, const struct strings *crds);
/* Fails on an expression that is not ours. */
bool guard_expression_parse(struct arena *arena, const char *expression, struct strings *crds);
