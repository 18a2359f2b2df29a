/* What Kustomize would read for a directory, found without running it. */
#pragma once

#include "cmd/nsaudit/model/tree.h"
#include "common/data/value.h"

/* A zeroed one with an arena and a tree is ready. */
struct kustomization_reader {
    struct arena *arena;
    const struct tree *tree;
    struct map inputs; /* each path that has been looked at, to what it names itself */
};

struct kustomize_inputs {
    struct map paths;    /* in the tree */
    const char *remote;  /* a kustomization file that makes Kustomize fetch something, or NULL */
    const char *refusal; /* why Kustomize must not be run on them, or NULL */
    bool must_fetch;     /* something would be fetched even after kustomization_drop_remote */
};

/* Adds a file or directory of the tree, and all that it leads to. */
void kustomize_inputs_add(struct kustomization_reader *reader, const char *path,
                          struct kustomize_inputs *inputs);

/* Takes the remote resources and the charts out of a kustomization, and says if it had any. */
bool kustomization_drop_remote(struct arena *arena, struct value *kustomization);
