/* Helm's releases, and which CRDs they hold. */
#pragma once

#include "common/model/helm.h"

/* A CRD in the manifest that `helm uninstall` would go by. */
struct release_crd {
    const char *crd;
    const struct helm_revision *revision;
    bool kept, kept_by_us;
};

struct release_crds {
    VEC(struct release_crd);
};

/* An object in a stored manifest. */
struct release_resource {
    const struct helm_revision *revision;
    struct object_ref object;
};

struct release_resources {
    VEC(struct release_resource);
};

/* The release that --release names. */
struct named_release {
    const struct helm_revision *revision; /* NULL if it is absent, or comes from --manifest */
    struct helm_release *release;         /* NULL if it is absent */
    const char *absence;                  /* says that there is no such release, or NULL */
};

/* Adds the CRDs among the objects of a revision's manifest. It copies what it keeps. */
void release_crds_add(struct arena *arena, struct release_crds *release_crds,
                      const struct helm_revision *revision, const struct documents *objects);
/* The same for the objects that have one of these apiVersions. */
void release_resources_add(struct arena *arena, struct release_resources *resources,
                           const struct helm_revision *revision, const struct documents *objects,
                           const struct strings *api_versions);
