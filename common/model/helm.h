/*
 * Helm's own record of a release, which Helm 3 and 4 keep in one Secret or ConfigMap per revision.
 * The SQL and memory drivers leave nothing in the cluster, so finding none proves nothing.
 * A release holds rendered Secrets and values: never print one.
 */
#pragma once

#include "common/data/manifest.h"
#include "common/model/resource.h"

#define HELM_RELEASE_NAME_ANNOTATION "meta.helm.sh/release-name"
#define HELM_RELEASE_NAMESPACE_ANNOTATION "meta.helm.sh/release-namespace"
#define HELM_RESOURCE_POLICY_ANNOTATION "helm.sh/resource-policy"
#define HELM_HOOK_ANNOTATION "helm.sh/hook"

/* "NAMESPACE/NAME" of the release that Helm's annotations give as the object's owner, or NULL. */
const char *helm_owner_key(struct arena *arena, const struct value *object);

/* What the labels of a stored revision say. */
struct helm_revision {
    const char *name, *namespace; /* the namespace is the one that stores it */
    int64_t number;
    const char *status;             /* "deployed", "failed", "pending-upgrade", ... */
    const struct resource *storage; /* &SECRETS or &CONFIG_MAPS */
    const char *storage_name;
};

struct helm_revisions {
    VEC(const struct helm_revision *);
};

/* "NAMESPACE/NAME". */
const char *helm_revision_key(struct arena *arena, const struct helm_revision *revision);
/* The Secret or ConfigMap that holds it. */
struct object_ref helm_revision_ref(struct arena *arena, const struct helm_revision *revision);
bool helm_revision_is_pending(const struct helm_revision *revision);
/* Only its history is left, so there is nothing that it could delete. */
bool helm_revision_is_uninstalled(const struct helm_revision *revision);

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

/* `stored` is the Secret or ConfigMap, `parts` a set of helm_part, `skip` as in read_options. */
struct helm_release *helm_release_decode(struct arena *arena, const struct value *stored,
                                         unsigned parts, const char *const *skip,
                                         struct error *err);
/* A new data.release for `stored`, whose record differs in its manifest and in no other byte. */
const char *helm_release_with_manifest(struct arena *arena, const struct value *stored,
                                       const char *manifest, struct error *err);

/* The path in the last "# Source:" comment that starts a line from `from` to `to`; or NULL. */
const char *helm_source_between(struct arena *arena, const char *text, size_t from, size_t to);
/* Whether `helm template --include-crds` took the file at this "# Source:" path from a crds/. */
bool helm_source_is_in_crds(const char *path);
