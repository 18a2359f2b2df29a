/* What one command of kubectl or helm would delete, and what of that matters. */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/model/crds.h"
#include "cmd/crdorphans/model/guard.h"
#include "cmd/crdorphans/model/named_objects.h"
#include "cmd/crdorphans/model/releases.h"

/* The command deletes `crds` and `objects`, or `files`, or is Helm's. */
struct deletion {
    const char *namespace; /* the run's */
    struct crd_entries crds;
    struct named_objects objects;
    struct documents files;
    struct named_release named;
    struct documents upgrade_to;            /* empty for an uninstall */
    const struct helm_release *rollback_to; /* NULL unless it is a rollback */
    bool skips_hooks;
};

/* Follows the deletion through the graph, and adds a finding for each loss. */
struct cascade check_deletion(struct arena *arena, const struct deletion *deletion,
                              const struct owner_graph *graph, struct findings *findings);
/* The names of the CRDs that are deleted or at risk. */
struct strings endangered_crds(const struct cascade *cascade);
/* Notes each CRD whose deletion the guard would refuse. */
void check_guarded(const struct deletion *deletion, const struct guard *guard,
                   const struct cascade *cascade, struct findings *findings);
