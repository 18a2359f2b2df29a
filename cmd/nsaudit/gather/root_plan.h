/* Works out what a root is made from, and whether it can be rendered without fetching. */
#pragma once

#include "cmd/nsaudit/gather/inventory.h"
#include "cmd/nsaudit/model/repository.h"

/* For a chart or a kustomization that nothing installs. `namespace` may be NULL. */
struct found_root *plan_directory(struct inventory *inventory, const char *path,
                                  const char *namespace);
/* For manifests that nothing installs. */
struct found_root *plan_files(struct inventory *inventory, const char *path,
                              const struct strings *files, const char *namespace);
/* `path` is the delivery's directory in the tree, or NULL if it is in another repository. */
struct found_root *plan_delivery(struct inventory *inventory, const struct delivery *delivery,
                                 const char *path);
