/* Helm's releases, and which CRDs they hold. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"
#include "common/kube/helm.h"

/* A CRD in the manifest that `helm uninstall` would go by. */
struct release_crd {
    const char *crd;
    const struct helm_revision *revision;
    bool kept, kept_by_us;
};

struct release_crds {
    VEC(struct release_crd);
};

/*
 * Reads every release, since one can hold a CRD whose annotations name another. Adds a finding for
 * what it could not read. Where it may not list all namespaces, it tries `fallback`, if not NULL.
 */
struct release_crds release_crds_load(struct cluster *cluster, const char *fallback,
                                      struct findings *findings);

struct named_release {
    const struct helm_revision *revision;
    struct helm_release *release;
    bool is_absent;
};

enum revision_choice {
    AS_UNINSTALL_DOES,
    AS_UPGRADE_DOES
};

/* From the run's namespace. Reports its own failure, except an absence where that `is_allowed`. */
bool release_load(struct run *run, struct cluster *cluster, const char *name,
                  enum revision_choice choice, bool absence_is_allowed,
                  struct named_release *named);

/* "NAMESPACE/NAME". */
const char *revision_key(struct arena *arena, const struct helm_revision *revision);
struct object_ref revision_ref(struct arena *arena, const struct helm_revision *revision);
bool revision_is_pending(const struct helm_revision *revision);
/* Only its history is left, so there is nothing that it could delete. */
bool revision_is_uninstalled(const struct helm_revision *revision);
