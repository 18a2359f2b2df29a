/* Manifests that are installed together: a chart, a kustomization or plain files. */
#pragma once

#include "common/data/manifest.h"

/* No chart would hard-code this namespace. */
#define MADE_UP_NAMESPACE "nsaudit-anywhere"

struct root {
    const char *chart, *kustomization; /* a path; both are NULL for plain files */
    const char *release;               /* of a chart; NULL for the chart's own name */
    struct strings arguments;          /* what else the renderer was given */
    const char *namespace;             /* where an object without a namespace lands */
    bool namespace_is_inferred;

    struct documents documents;

    /* The rest is set only in the audit of a repository. */

    const char *boundary; /* the real path of the repository; nothing outside it is read */
    /* Files and directories that Flux or Argo CD builds with `kustomization`, which may then lack a
     * kustomization file. */
    struct strings resources;
    /* The file of the Flux or Argo CD object that sets the namespace of every object, or NULL. */
    const char *namespace_forced_by;
};

struct roots {
    VEC(struct root *);
};
