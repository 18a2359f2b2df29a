/* The cluster's CRDs, and which of them the user means. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "cmd/crdorphans/model/installers.h"
#include "common/model/crd.h"

/* On a CRD from a rescue's first write to its last. Its value is the backup's id and path. */
#define RESCUE_ANNOTATION "kubectl-crdorphans.rescue"

struct definition {
    struct crd crd;       /* without specs, only its metadata, group and plural are filled in */
    struct value *object; /* just its labels and annotations */
    struct installers installers;
};

struct definitions {
    VEC(struct definition *);
};

struct catalogue {
    struct arena *arena;
    struct definitions all;
    struct map by_name;
    const struct listing *listing;
};

/* Returns at once, so that other lists can run beside it. */
struct catalogue *catalogue_start(struct cluster *cluster, bool with_specs);
/* Reports its own failure. */
bool catalogue_await(struct cluster *cluster, const struct catalogue *catalogue);
/* Both, without specs. NULL on failure. */
struct catalogue *catalogue_load(struct cluster *cluster);

/* Adds the Argo CD Applications behind each CRD. Returns the list, or NULL without Argo CD. */
const struct listing *catalogue_ask_argo(struct cluster *cluster, struct catalogue *catalogue);

/*
 * Takes a CRD's name, with or without "crd/", or any name that kubectl takes for its type. If there
 * is no such CRD, `*ambiguous` is false.
 */
struct definition *catalogue_find(const struct catalogue *catalogue,
                                  const struct discovery *discovery, const char *typed,
                                  bool *ambiguous, struct error *err);
/* The CRDs that the run's arguments name. Reports its own failure. */
bool catalogue_choose(struct cluster *cluster, const struct catalogue *catalogue,
                      struct definitions *chosen);

void definitions_add_once(struct arena *arena, struct definitions *definitions,
                          struct definition *definition);
struct object_ref crd_ref(struct arena *arena, const char *name);
/* "NAMESPACE/NAME" of the Helm release that its annotations name, or NULL. */
const char *definition_release(struct arena *arena, const struct definition *definition);
/* Adds a finding if there is a `mark`, the RESCUE_ANNOTATION of a rescue that has not ended. */
void rescue_mark_judge(struct arena *arena, const char *crd, const char *mark,
                       struct findings *findings);
