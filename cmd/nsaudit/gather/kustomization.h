/* What Kustomize would read for a directory, found without running it. */
#pragma once

#include "cmd/nsaudit/model/tree.h"

/* A zeroed one with an arena and a tree is ready. */
struct kustomization_reader {
    struct arena *arena;
    const struct tree *tree;
    struct map inputs; /* each path that has been looked at, to what it names itself */
};

struct kustomize_inputs {
    struct map paths;    /* in the tree */
    const char *remote;  /* a kustomization file that makes Kustomize fetch something, or NULL */
    const char *outside; /* one that leads out of the tree, or NULL */
};

/* Adds a file or directory of the tree, and all that it leads to. */
void kustomize_inputs_add(struct kustomization_reader *reader, const char *path,
                          struct kustomize_inputs *inputs);
