/*
 * Objects that say what their controller deletes along with them, with no owner reference: Flux's
 * Kustomization and HelmRelease, and Argo CD's Application.
 */
#pragma once

#include "common/model/resource.h"

#define FLUX_HELM_GROUP "helm.toolkit.fluxcd.io"
#define FLUX_HELM_KIND "HelmRelease"

enum gitops_tool {
    GITOPS_KUSTOMIZATION,
    GITOPS_HELM_RELEASE,
    GITOPS_APPLICATION
};

struct inventory_entry {
    const char *group, *kind, *namespace, *name;
    bool is_uncertain; /* a hook may delete it */
};

/* What goes when one such object is deleted. */
struct inventory {
    VEC(struct inventory_entry);
    enum gitops_tool tool;
    const char *key; /* "NAMESPACE/NAME" of the object that it is of */

    /* A HelmRelease only names its release. Its entries come from Helm's record. */
    const char *release_namespace, *release_name;
    const char *failure; /* why that record could not be read, or NULL */
};

/* What a listed object says to the tool that would delete it. */
struct gitops_marks {
    const char *kustomization; /* "NAMESPACE/NAME" of the one that applied it last, or NULL */
    bool flux_keeps, argo_keeps;
};

bool type_has_inventory(const struct resource *type);
/* NULL if deleting the object deletes nothing in this cluster. */
struct inventory *inventory_from(struct arena *arena, const struct resource *type,
                                 const struct value *object);
/* NULL if it has none. */
struct gitops_marks *gitops_marks_from(struct arena *arena, const struct value *object);
/* Why the tool leaves a listed object of this kind alone, or NULL. `marks` may be NULL. */
const char *inventory_spares(const struct inventory *inventory, const char *kind,
                             const struct gitops_marks *marks);
/* "Flux prunes it with its Kustomization". */
const char *inventory_reason(const struct inventory *inventory);

/* "NAMESPACE/NAME" of the record of a HelmRelease's release; NULL if it is in another cluster. */
const char *flux_release_key(struct arena *arena, const struct value *helm_release);
