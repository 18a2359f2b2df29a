/* What a new CRD would take from the objects that are stored. */
#pragma once

#include "cmd/crdwait/model/bundle.h"
#include "common/model/crd_change.h"

struct crd_losses {
    struct arena *arena;
    const struct step *step;
    struct crd_change change;
    struct map fields; /* for each, the set of the objects that have it */
    size_t objects_seen;
    const char *problem; /* why the CRD or some objects could not be read, or NULL */
};

/* Sets `change`. `live` needs its schemas and managedFields. */
void crd_losses_compare(struct crd_losses *losses, const struct value *live, const char *manager);
/* `check` may be NULL, to only count the object. */
void crd_losses_add(struct crd_losses *losses, const struct pruning_check *check,
                    const struct value *object);
void check_crd_losses(struct arena *arena, const struct crd_losses *losses,
                      const struct apply_flags *flags, struct findings *findings);
