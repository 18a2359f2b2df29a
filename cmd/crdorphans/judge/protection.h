/* Putting protection on a set of CRDs, and taking it off: the guard, live marks, Helm's record. */
#pragma once

#include "cmd/crdorphans/gather/releases.h"
#include "cmd/crdorphans/model/crds.h"
#include "cmd/crdorphans/model/guard.h"
#include "cmd/crdorphans/plan.h"

struct protection {
    struct run *run;
    struct cluster *cluster;
    struct findings *findings;
    bool lifts;     /* unprotect */
    millis timeout; /* for the guard to take effect */
    struct crd_list *crd_list;
    struct crd_entries crds;
    struct strings names; /* of `crds`; when lifting, also of guarded CRDs that are gone */
    struct guard guard;
    struct release_crds release_crds;
};

/* Reads the CRDs and the guard. Each of these reports its own failure. */
bool protection_open(struct protection *protection);
void protection_choose(struct protection *protection, struct crd_entry *crd);
/*
 * The CRDs in the release's latest record, and those whose annotations name it. Only these show
 * what is its own after an uninstall, or after a failed upgrade to a chart without them.
 */
bool protection_choose_release(struct protection *protection, const char *name,
                               struct named_release *named);
/* Reads who holds the chosen CRDs, adds findings for what it cannot cover, and plans the rest. */
void protection_plan(struct protection *protection, struct plan *plan);
/* Returns once the server behaves as planned. */
bool protection_apply(struct protection *protection);
/* Only the waiting, for a plan that is empty. It writes nothing. */
bool protection_await(struct protection *protection);
