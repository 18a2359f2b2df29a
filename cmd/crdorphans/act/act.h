/* The writes of protect, unprotect and handover. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "cmd/crdorphans/judge/handover.h"
#include "cmd/crdorphans/judge/protection.h"

/* guard.c */

/* Both are safe beside another run of either. The last CRD to go takes the guard with it. */
bool guard_add(struct cluster *cluster, const struct strings *crds, struct failure *failure);
bool guard_remove(struct cluster *cluster, const struct strings *crds, struct failure *failure);
/* Tries dry-run deletes until the guard refuses, or no longer does. Returns why not, or NULL. */
const char *guard_await(struct cluster *cluster, const char *crd, bool refuses, millis deadline);

/* protection.c */

/* Carries out the plan, and returns once the server behaves as planned. */
bool protection_apply(struct run *run, struct cluster *cluster, const struct protection_plan *plan,
                      millis timeout, struct findings *findings);
/* Only the waiting, for a plan that is empty. It writes nothing. */
bool protection_await(struct cluster *cluster, const struct protection *protection, millis timeout,
                      struct findings *findings);

/* handover.c */

bool transfers_apply(struct run *run, struct cluster *cluster, const struct handover *handover,
                     const struct transfers *transfers);
