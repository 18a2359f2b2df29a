/* Tells namespaced kinds from cluster-wide kinds. */
#include "cmd/nsaudit/model/model.h"
#include "common/model/built_in.h"

#include <ctype.h>

void types_add_crd(struct discovery *types, const struct value *crd)
{
    struct resource *type = NEW(types->arena, struct resource);
    *type = (struct resource){
        .group = value_text(crd, "spec.group"),
        .plural = value_text(crd, "spec.names.plural"),
        .kind = value_text(crd, "spec.names.kind"),
        .namespaced = !text_equal(value_text(crd, "spec.scope"), "Cluster"),
    };
    if (type->kind)
        discovery_add(types, type);
}

/*
 * The last resort, for a custom kind whose CRD we cannot see. A chart often uses a ClusterIssuer
 * without shipping its CRD, and taking that for namespaced would make a healthy chart fail.
 */
static bool is_named_like_cluster_wide(const char *kind)
{
    const char *rest = text_after(kind, "Cluster");
    if (rest && isupper((unsigned char)*rest))
        return true;
    return text_ends_with(kind, "Class") ||
           TEXT_IS(kind, "SecurityContextConstraints", "ExtensionConfig");
}

static bool has_namespaced_type(const struct discovery *types, const char *kind)
{
    FOR_EACH (type, &types->resources)
        if ((*type)->namespaced && text_equal((*type)->kind, kind))
            return true;
    return false;
}

/* For a kind whose group is not given, or has no such type that we know of. */
static enum kind_scope scope_by_kind_alone(const struct discovery *types, const char *group,
                                           const char *kind)
{
    /* Longhorn has a namespaced Node, but a Node of no known group means Kubernetes' own. */
    enum kind_scope scope = built_in_scope("", kind);
    if (scope != KIND_SCOPE_UNKNOWN)
        return scope;
    if (group_is_built_in(group))
        scope = built_in_scope(NULL, kind);
    /* Cluster API has a namespaced IPAddress, and so a reference may mean either. */
    if (scope == KIND_SCOPE_CLUSTER && !group && has_namespaced_type(types, kind))
        return KIND_SCOPE_UNKNOWN;
    if (scope != KIND_SCOPE_UNKNOWN)
        return scope;
    if (is_target_of_rule(kind))
        return KIND_SCOPE_NAMESPACED;
    return discovery_scope(types, NULL, kind);
}

bool kind_is_cluster_wide(const struct discovery *types, const char *group, const char *kind)
{
    if (!kind)
        return false;
    const struct resource *type = group ? discovery_find_kind(types, group, NULL, kind) : NULL;
    if (type)
        return !type->namespaced;
    enum kind_scope scope = scope_by_kind_alone(types, group, kind);
    if (scope == KIND_SCOPE_UNKNOWN)
        return is_named_like_cluster_wide(kind);
    return scope == KIND_SCOPE_CLUSTER;
}
