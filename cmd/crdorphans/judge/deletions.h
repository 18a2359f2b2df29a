/* Which objects a command of helm or kubectl deletes. Each adds them to a cascade. */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"
#include "common/model/helm.h"

/* `namespace` is for the documents that name none. */
void deletions_of_files(struct cascade *cascade, const struct documents *documents,
                        const char *namespace);
/* Uninstall goes by the stored manifest alone. The CRDs in `to_be_kept` count as marked in it. */
void deletions_of_uninstall(struct cascade *cascade, const struct helm_release *release,
                            const struct strings *to_be_kept);
/* Upgrade goes by the live annotation alone. `rendered` is the output of `helm template`. */
void deletions_of_upgrade(struct cascade *cascade, const struct helm_release *release,
                          const struct documents *rendered, struct findings *findings);
/* A rollback is an upgrade to the stored manifest of `target`, with its rollback hooks. */
void deletions_of_rollback(struct cascade *cascade, const struct helm_release *release,
                           const struct helm_release *target, struct findings *findings);

/* hook_deletions.c: what a hook's own commands delete. `files` are all of the chart's objects. */
void deletions_of_hook(struct cascade *cascade, const struct value *hook,
                       const struct documents *files, const char *namespace);

/* Fills a HelmRelease's inventory with what the uninstall of its release would delete. */
void inventory_add_release(struct arena *scratch, const struct owner_graph *graph,
                           const struct helm_release *release, struct inventory *inventory);

/* Warns of each hook that `helm uninstall` would run. */
void check_uninstall_hooks(struct arena *arena, const struct helm_release *release,
                           struct findings *findings);
