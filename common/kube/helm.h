/*
 * Helm's own record of a release, which Helm 3 and 4 keep in one Secret or ConfigMap per revision.
 * The SQL and memory drivers leave nothing in the cluster, so finding none proves nothing.
 * A release holds rendered Secrets and values: never print one.
 */
#pragma once

#include "common/data/manifest.h"
#include "common/kube/list.h"

/* What the labels of a stored revision say. */
struct helm_revision {
    const char *name, *namespace; /* the namespace is the one that stores it */
    int64_t number;
    const char *status;             /* "deployed", "failed", "pending-upgrade", ... */
    const struct resource *storage; /* &SECRETS or &CONFIG_MAPS */
    const char *storage_name;
};

struct helm_history {
    VEC(struct helm_revision);
    struct arena *arena;
    struct listing *secrets, *config_maps; /* how each driver's list ended */
};

struct helm_hook {
    struct strings events; /* "pre-delete", ... */
    struct documents objects;
};

enum helm_part {
    HELM_MANIFEST = 1,
    HELM_HOOKS = 2,
    HELM_CRD_FILES = 4,
};

struct helm_release {
    const char *name;
    const char *namespace; /* where its objects go; with Flux, not always where it is stored */
    const char *chart;     /* "druid-operator-0.3.7" */
    const char *manifest;  /* as `helm get manifest` prints it */

    struct documents objects; /* HELM_MANIFEST; those without a namespace go to `namespace` */
    struct {
        VEC(struct helm_hook);
    } hooks;               /* HELM_HOOKS */
    struct documents crds; /* HELM_CRD_FILES: the chart's crds/. Helm stores none of a subchart's */
};

/* Lists only metadata; wait with kube_wait. `namespace` and `name` may be NULL for all. */
struct helm_history *helm_history_start(struct arena *arena, struct client *client,
                                        const char *namespace, const char *name);
/* The highest revision with this status, or with any if it is NULL. NULL if there is none. */
const struct helm_revision *helm_latest(const struct helm_history *history, const char *namespace,
                                        const char *name, const char *status);
/*
 * The history of one release, which has at least one revision. It steps the loop. On failure,
 * `*status` is that of the request that failed, or 404 if there is no such release.
 */
struct helm_history *helm_history_load(struct arena *arena, struct client *client,
                                       const char *namespace, const char *name, int *status,
                                       struct error *err);

/* `stored` is the Secret or ConfigMap, `parts` a set of helm_part, `skip` as in read_options. */
struct helm_release *helm_release_decode(struct arena *arena, const struct value *stored,
                                         unsigned parts, const char *const *skip,
                                         struct error *err);
/* Gets and decodes. It steps the loop. `*status` is the request's, so 200 if the record is bad. */
struct helm_release *helm_release_load(struct arena *arena, struct client *client,
                                       const struct helm_revision *revision, unsigned parts,
                                       const char *const *skip, int *status, struct error *err);
/* A new data.release for `stored`, whose record differs in its manifest and in no other byte. */
const char *helm_release_with_manifest(struct arena *arena, const struct value *stored,
                                       const char *manifest, struct error *err);
