/*
 * The opt-out annotations that protect puts on a live CRD. One more annotation records what was
 * added and what it replaced, so that unprotect takes away just that.
 */
#pragma once

#include "cmd/crdorphans/model/installers.h"

#define ADDED_ANNOTATION "kubectl-crdorphans.added"

struct opt_outs {
    VEC(const struct opt_out *);
};

/* False if the record is damaged or of a later version. The annotations are then left alone. */
bool keep_annotations_are_readable(struct arena *arena, const struct value *crd);

/* Each returns a merge patch, or NULL if there is nothing to change. */
struct value *keep_annotations_add(struct arena *arena, const struct value *crd,
                                   const struct opt_outs *wanted);
/* With `chart_keeps`, Helm's annotation has since become the chart's own, and stays. */
struct value *keep_annotations_remove(struct arena *arena, const struct value *crd,
                                      bool chart_keeps);
/* Makes Helm take the CRD for one of this release. */
struct value *keep_annotations_hand_over(struct arena *arena, const struct value *crd,
                                         const char *namespace, const char *release);
