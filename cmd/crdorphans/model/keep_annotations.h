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

/* Whether the tool would heed the CRD's annotation as it is now. */
bool keep_annotation_holds(struct arena *arena, const struct value *crd,
                           const struct opt_out *opt_out);
/* Whether the record says that protect once set it. */
bool keep_annotation_was_added(struct arena *arena, const struct value *crd,
                               const struct opt_out *opt_out);
/* Whether Flux's mark belongs to FIRST_PLUGIN_MANAGER, so that Flux is about to drop it. */
bool keep_annotations_are_exposed(const struct value *crd);

/* Each returns a merge patch, or NULL if there is nothing to change. */
struct value *keep_annotations_add(struct arena *arena, const struct value *crd,
                                   const struct opt_outs *wanted);
/* With `chart_keeps`, Helm's annotation has since become the chart's own, and stays. */
struct value *keep_annotations_remove(struct arena *arena, const struct value *crd,
                                      bool chart_keeps);
/* Makes Helm take the CRD for one of this release. */
struct value *keep_annotations_hand_over(struct arena *arena, const struct value *crd,
                                         const char *namespace, const char *release);
