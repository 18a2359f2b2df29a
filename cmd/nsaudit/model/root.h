/* Manifests that are installed together: a chart, a kustomization or plain files. */
#pragma once

#include "common/base/text.h"

struct root {
    const char *chart, *kustomization; /* a path; both are NULL for plain files */
    const char *release;               /* of a chart; NULL for the chart's own name */
    struct strings arguments;          /* what else the renderer was given */
    const char *namespace;             /* where an object without a namespace lands */
    bool namespace_is_inferred;
    /* Flux or Argo CD installs it there, so the namespace is a fact and not a question. */
    bool namespace_is_declared;
};
