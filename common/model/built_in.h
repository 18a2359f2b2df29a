/* The groups and kinds of Kubernetes itself, for when there is no server to ask. */
#pragma once

#include "common/data/manifest.h"
#include "common/model/api_types.h"

/* By name, since a CRD's group may be under k8s.io too. NULL is the core group. */
bool group_is_built_in(const char *group);

enum kind_scope {
    KIND_SCOPE_UNKNOWN,
    KIND_SCOPE_NAMESPACED,
    KIND_SCOPE_CLUSTER
};

/* In both, `group` is NULL where only the kind is known. */
enum kind_scope built_in_scope(const char *group, const char *kind);
/* Accepts NULL. Unknown if the kind is not served, or if groups that serve it differ. */
enum kind_scope discovery_scope(const struct discovery *discovery, const char *group,
                                const char *kind);

/* At any version. */
bool document_is(const struct document *document, const struct resource *resource);
/* NULL unless the document is a CRD. */
const char *document_crd_name(const struct document *document);
