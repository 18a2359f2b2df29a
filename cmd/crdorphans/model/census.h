/* All that list has read. gather/census.c fills it. */
#pragma once

#include "cmd/crdorphans/model/crds.h"
#include "cmd/crdorphans/model/guard.h"
#include "cmd/crdorphans/model/operators.h"
#include "cmd/crdorphans/model/releases.h"

/* What one CRD's resources add up to. */
struct crd_count {
    const struct crd_entry *crd;
    bool is_listed; /* if not, the rest says nothing */
    size_t resources;
    millis written_at; /* wall time of the last write to any of them, or 0 */
    struct finalizer_evidence evidence;
};

struct census {
    struct arena *arena;
    const struct crd_list *crd_list;
    struct crd_counts {
        VEC(struct crd_count);
    } counts; /* of the chosen CRDs */
    const struct operator_index *operators;
    struct guard guard;
    struct release_crds release_crds;
    bool knows_guard, knows_releases, knows_applications;
    millis now; /* wall time */
};
