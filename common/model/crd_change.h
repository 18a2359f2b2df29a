/*
 * What replacing a live CRD does to its versions and its stored objects. The schemas say which
 * fields could be lost; only the objects say which would be:
 *
 *     FOR_EACH (check, &change.checks)
 *         for each object, listed at crd_resource(&change.before, check->read_at):
 *             lost = pruned_by_check(arena, check, object);
 */
#pragma once

#include "common/model/crd.h"

/* Objects that are read at one version may have fields that the new schema of another drops. */
struct pruning_check {
    const char *read_at, *pruned_by;
    const struct value *schema;
    const struct value *old_schema; /* if set, what this drops is no doing of the change */
};

/* Least first. */
enum crd_harm {
    HARM_NONE,
    HARM_TIGHTENS,
    HARM_STOPS_SERVING,
    HARM_MAY_PRUNE,
    HARM_DROPS_STORED_VERSION,
};

struct crd_change {
    struct crd before, after;
    struct strings added;          /* versions that come to be served */
    struct strings unserved;       /* versions that stop being served */
    struct strings dropped;        /* versions that leave the CRD */
    struct strings dropped_stored; /* those of them in storedVersions, so the server refuses it */
    struct strings tightened;      /* as in tightened_rules */
    struct strings at_risk;        /* as in pruned_between, over all the checks */
    struct {
        VEC(struct pruning_check);
    } checks;                  /* none if no object can lose a field */
    struct strings unreadable; /* versions that may prune, in which no object can be read yet */
};

/*
 * Both CRDs need their schemas, and must outlive the result. If `wanted` says nothing of
 * conversion, the live one stays, as it does under an apply.
 */
struct crd_change crd_change_of(struct arena *arena, const struct value *live,
                                const struct value *wanted);
/* The fields that this object would lose. */
struct strings pruned_by_check(struct arena *arena, const struct pruning_check *check,
                               const struct value *object);

enum crd_harm crd_change_harm(const struct crd_change *change);
/* Worst first: "stops serving v1alpha2, adds v1beta1". Empty if it does nothing of that kind. */
const char *crd_change_summary(struct arena *arena, const struct crd_change *change);
