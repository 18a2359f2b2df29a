/* Listing a repository, and finding paths in it. */
#pragma once

#include "cmd/nsaudit/model/tree.h"
#include "common/base/error.h"

/* Each of `excludes` is a glob for a path or for its last part. */
bool tree_list(struct arena *arena, const char *top, const struct strings *excludes,
               struct tree *tree, struct error *err);
/* A path of the tree, as it is opened and shown. */
const char *tree_open_path(struct arena *arena, const struct tree *tree, const char *path);

struct resolved_path {
    const char *path; /* NULL if nothing is there, or if it is outside */
    bool is_outside;
};

/* Where `path` leads from a directory of the tree, through any ".." and symbolic links. */
struct resolved_path tree_resolve(struct arena *arena, const struct tree *tree, const char *from,
                                  const char *path);
/* A link that leads a walk of the directory out of the tree or in a circle, or NULL. */
const char *tree_stray_link(struct arena *arena, const struct tree *tree, const char *directory);
