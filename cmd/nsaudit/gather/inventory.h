/* The charts, kustomizations and manifests of a repository, as they are written. */
#pragma once

#include "cmd/nsaudit/gather/kustomization.h"
#include "common/data/manifest.h"

struct manifest_file {
    struct documents documents;
    const char *failure; /* why it cannot be read, or NULL */
};

/* Each map's keys are paths in the tree. */
struct inventory {
    struct arena *arena;
    const struct tree *tree;
    struct kustomization_reader reader;

    struct map charts;          /* neither libraries, nor parts of another chart */
    struct map kustomizations;  /* the directories, but not those of components */
    struct map manifests;       /* to `struct manifest_file`; none is in a chart */
    struct documents documents; /* of all those files */
    struct strings other_files; /* YAML and JSON that is none of these */
    struct map included;        /* what some kustomization names */
};

struct inventory *inventory_take(struct arena *arena, const struct tree *tree);

bool inventory_is_chart(const struct inventory *inventory, const char *directory);
bool inventory_is_kustomization(const struct inventory *inventory, const char *directory);
/* Whether a chart's templates may make Flux or Argo CD objects. */
bool chart_may_deliver(const struct inventory *inventory, const char *chart);
