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

/* Warns of each hook that `helm uninstall` would run. */
void check_uninstall_hooks(struct arena *arena, const struct helm_release *release,
                           struct findings *findings);
