/*
 * The guard is one ValidatingAdmissionPolicy, with its binding, that refuses to delete the CRDs
 * that its expressions list. A selector or resourceNames would let a forced upgrade or a collection
 * delete through.
 */
#pragma once

#include "common/base/error.h"
#include "common/model/resource.h"

#define GUARD_NAME "kubectl-crdorphans-guard"

extern const struct resource GUARD_POLICIES, GUARD_BINDINGS;

struct guard {
    bool is_supported;
    const struct value *policy, *binding; /* the live ones; either may be NULL */
    bool is_enforced;                     /* both are as we write them */
    struct strings crds;
};

/* Fills in the last two fields from the policy and binding. Fails on an edited expression. */
bool guard_parse(struct arena *arena, struct guard *guard, struct error *err);
bool guard_covers(const struct guard *guard, const char *crd);

/* Each gives the object to write, or NULL if the live one is as it should be. */
struct value *guard_new_policy(struct arena *arena, const struct guard *guard,
                               const struct strings *crds);
/*
 * A binding names the policy that it was written for. So whoever creates a policy also writes the
 * binding, and the removal of an earlier guard, which read the binding before, cannot delete it.
 */
struct value *guard_new_binding(struct arena *arena, const struct guard *guard);
