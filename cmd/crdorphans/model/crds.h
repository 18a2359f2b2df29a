/* The cluster's CRDs, and which of them the user means. */
#pragma once

#include "cmd/crdorphans/model/installers.h"
#include "common/base/error.h"
#include "common/model/api_types.h"
#include "common/model/crd.h"

/* On a CRD from a rescue's first write to its last. Its value is the backup's id and path. */
#define RESCUE_ANNOTATION "kubectl-crdorphans.rescue"
/* The same for retire, which also puts it on a namespace that it frees. */
#define RETIRE_ANNOTATION "kubectl-crdorphans.retire"

struct crd_entry {
    struct crd crd;       /* without specs, only its metadata and its type's names are filled in */
    struct value *object; /* its labels and annotations, and managedFields that need a repair */
    struct installers installers;
    const char *spec_writer; /* the field manager of its spec, such as "kubectl"; or NULL */
    bool has_owners;
};

struct crd_entries {
    VEC(struct crd_entry *);
};

/* Set the first two, and then add the CRDs. */
struct crd_list {
    struct arena *arena;
    const struct discovery *discovery;
    struct crd_entries all;
    struct map by_name;
    struct map flux_releases; /* a set of flux_release_key */
};

void crd_list_add(struct crd_list *crd_list, const struct value *crd);
/* Makes an Argo CD Application an installer of each CRD that its status lists. */
void crd_list_add_application(struct crd_list *crd_list, const struct value *application);
/* Whether Flux's helm-controller runs this release, which holds the CRD. */
bool crd_list_release_is_flux(const struct crd_list *crd_list, const struct crd_entry *crd,
                              const struct helm_revision *revision);

/*
 * Takes a CRD's name, with or without "crd/", or any name that kubectl takes for its type. If there
 * is no such CRD, `*ambiguous` is false.
 */
struct crd_entry *crd_list_find(const struct crd_list *crd_list, const char *typed, bool *ambiguous,
                                struct error *err);

void crd_entries_add_once(struct arena *arena, struct crd_entries *entries,
                          struct crd_entry *entry);
struct object_ref crd_ref(struct arena *arena, const char *name);
