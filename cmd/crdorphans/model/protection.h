/* What protect, unprotect and handover have read, and the CRDs that they were asked about. */
#pragma once

#include "cmd/crdorphans/model/crds.h"
#include "cmd/crdorphans/model/guard.h"
#include "cmd/crdorphans/model/owner_graph.h"
#include "cmd/crdorphans/model/releases.h"

struct protection {
    struct arena *arena;
    bool removes;    /* the command is unprotect */
    bool needs_keep; /* an uninstall is to follow, as after a handover */
    struct crd_list *crd_list;
    struct guard guard;

    struct crd_entries crds; /* the chosen ones */
    struct strings names;    /* of `crds`; for unprotect, also of guarded CRDs that are gone */
    struct release_crds release_crds;
    const struct owner_graph *graph; /* only where the guard may be holding back a deletion */
};

void protection_choose_all(struct protection *protection);
bool protection_choose_named(struct protection *protection, const struct strings *typed,
                             struct error *err);
/*
 * The CRDs in the release's latest record, and those whose annotations name it. Only the
 * annotations are left after an uninstall, or after a failed upgrade to a chart without the CRDs.
 * `namespace` is the run's. Fails if there is no trace of the release.
 */
bool protection_choose_release(struct protection *protection, const struct named_release *named,
                               const char *namespace, const char *name, struct error *err);
