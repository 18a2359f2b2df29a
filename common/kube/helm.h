/* Finds and loads Helm releases. model/helm.h says what they hold. */
#pragma once

#include "common/kube/list.h"
#include "common/model/helm.h"

struct helm_history {
    VEC(struct helm_revision);
    struct arena *arena;
    struct listing *secrets, *config_maps; /* how each driver's list ended */
};

/* Lists only metadata; wait with kube_wait. `namespace` and `name` may be NULL for all. */
struct helm_history *helm_history_start(struct arena *arena, struct client *client,
                                        const char *namespace, const char *name);
/* The highest revision with this status, or with any if it is NULL. NULL if there is none. */
const struct helm_revision *helm_latest(const struct helm_history *history, const char *namespace,
                                        const char *name, const char *status);
/* The highest revision of each release, in each driver's storage. */
struct helm_revisions helm_latest_revisions(struct arena *arena,
                                            const struct helm_history *history);
/*
 * The history of one release, which has at least one revision. It steps the loop. On failure,
 * `*status` is that of the request that failed, or 200 if there is no such release.
 */
struct helm_history *helm_history_load(struct arena *arena, struct client *client,
                                       const char *namespace, const char *name, int *status,
                                       struct error *err);

/* Gets and decodes. It steps the loop. `*status` is the request's, so 200 if the record is bad. */
struct helm_release *helm_release_load(struct arena *arena, struct client *client,
                                       const struct helm_revision *revision, unsigned parts,
                                       const char *const *skip, int *status, struct error *err);
