/* Resource types, their URLs, and what every object has. */
#pragma once

#include "common/base/finding.h"
#include "common/data/value.h"

struct resource {
    const char *group; /* "" for the core group */
    const char *version, *plural, *kind;
    bool namespaced;

    /* Known only from discovery. */
    const char *singular;
    struct strings short_names, verbs, subresources;
    bool preferred; /* the first version of its group that serves it */
};

/* Each built-in type that the plugins name is at v1. */
#define RESOURCE(group_name, plural_name, kind_name, is_namespaced)                                \
    {                                                                                              \
        .group = (group_name), .version = "v1", .plural = (plural_name), .kind = (kind_name),      \
        .namespaced = (is_namespaced)                                                              \
    }

extern const struct resource NODES, NAMESPACES, PODS, SERVICES, ENDPOINT_SLICES, SECRETS,
    CONFIG_MAPS, EVENTS, RESOURCE_QUOTAS, VOLUMES, VOLUME_CLAIMS, DEPLOYMENTS, REPLICA_SETS,
    STATEFUL_SETS, DAEMON_SETS, JOBS, DISRUPTION_BUDGETS, LEASES, ROLES, ROLE_BINDINGS,
    CLUSTER_ROLES, CLUSTER_ROLE_BINDINGS, CRDS, API_SERVICES, MUTATING_WEBHOOKS,
    VALIDATING_WEBHOOKS, CSI_NODES, NETWORK_POLICIES, VOLUME_ATTACHMENTS;

/* What is needed to reach the type; not what only discovery knows. */
struct resource resource_copy(struct arena *arena, const struct resource *resource);
/* "apps/v1", or "v1". */
const char *resource_api_version(struct arena *arena, const struct resource *resource);
/* "deployments.apps", or "pods". */
const char *resource_name(struct arena *arena, const struct resource *resource);
const char *api_version_group(struct arena *arena, const char *api_version);
const char *api_version_version(const char *api_version);

/*
 * Escaped URL paths. `namespace` is ignored for a cluster-wide type, and NULL means all of them.
 * `suffix` is our own text, such as "/status" or "?dryRun=All", or NULL. A name that would lead
 * elsewhere (empty, "..", or with a slash) gives NULL, which kube_send answers with a 400.
 */
const char *collection_path(struct arena *arena, const struct resource *resource,
                            const char *namespace, const char *suffix);
const char *object_path(struct arena *arena, const struct resource *resource, const char *namespace,
                        const char *name, const char *suffix);

struct object_ref resource_ref(struct arena *arena, const struct resource *resource,
                               const char *namespace, const char *name);
/* Items of a list may lack a kind, so pass their `resource`; NULL reads it from the object. */
struct object_ref object_ref_of(struct arena *arena, const struct resource *resource,
                                const struct value *object);
/* "namespace/name", or "name": a key for maps. */
const char *object_key(struct arena *arena, const char *namespace, const char *name);

const char *object_label(const struct value *object, const char *key);
const char *object_annotation(const struct value *object, const char *key);
/* The entry of status.conditions with this type, or NULL. */
const struct value *object_condition(const struct value *object, const char *type);
bool object_condition_is_true(const struct value *object, const char *type);
bool object_is_terminating(const struct value *object);
