/* How to bring a CRD of the input into the cluster, which depends on who manages that CRD. */
#pragma once

#include "common/data/manifest.h"

/* What the name of a source starts with, if it was not read from a path. */
#define RELEASE_SOURCE "release "
#define KUSTOMIZE_SOURCE "kustomize "

/* A pipe cannot be read again, so no suggested command can name it. */
bool path_is_pipe(const char *path);

enum chart_part {
    CHART_NONE,     /* nothing says that a chart rendered it */
    CHART_CRDS,     /* Helm creates it once, and never upgrades it */
    CHART_TEMPLATES /* Helm owns it, and refuses to take over one that it did not create */
};

enum chart_part chart_part_of(struct arena *arena, const struct document *document);

/* Sets the advice and the command of a crd-missing finding, or of a crd-differs if it `exists`. */
void crd_fix_suggest(struct arena *arena, const struct document *crd, bool exists,
                     struct finding *finding);
