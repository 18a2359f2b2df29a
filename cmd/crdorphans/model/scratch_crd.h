/*
 * The copy of a new CRD on which --prove tries the stored objects. It shares no group, name, short
 * name or category with the original, so no kubectl get, controller or webhook takes it for that.
 */
#pragma once

#include "cmd/crdorphans/model/upgrade.h"

/* On the copy. Its value is the name of the original. */
#define SCRATCH_ANNOTATION "kubectl-crdorphans.copy-of"

/* Objects that are read at one live version are tried at one version of the copy. */
struct trial {
    const char *read_at, *tried_at;
};

struct trials {
    VEC(struct trial);
};

/* None if no object is stored, or none can be read in the shape that the new CRD validates. */
struct trials trials_of(struct arena *arena, const struct crd_upgrade *crd);

/* `id` is lower-case letters and digits that no other copy has. */
struct value *scratch_crd_of(struct arena *arena, const struct crd_upgrade *crd, const char *id);
/* A stored object as one to create in the copy, at `type`. */
struct value *scratch_object_of(struct arena *arena, const struct resource *type,
                                const struct value *stored);
/* The name of the original, or NULL if `object` is not a copy. */
const char *scratch_crd_original(const char *name, const struct value *object);
/* Notes why the copy refused an object. `status` is the body of a 422. */
void crd_upgrade_add_refusal(struct arena *scratch, struct crd_upgrade *crd,
                             const struct value *stored, const struct value *status);
