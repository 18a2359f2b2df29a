/* What --apply reads once, before its first write. Both functions step the loop. */
#pragma once

#include "cmd/crdwait/model/bundle.h"
#include "common/kube/request.h"

/* helm_crds.c. Those of `crds` that --apply=crds may apply. `input` is all of the render. */
struct documents without_crds_of_helm(struct arena *arena, struct client *client,
                                      const struct documents *input, const struct documents *crds,
                                      struct findings *findings);

/* crd_changes.c. Reports each CRD of the bundle that would hide fields of stored objects. */
void check_crd_changes(struct arena *arena, struct client *client, const struct steps *crds,
                       const struct apply_flags *flags, struct findings *findings);
