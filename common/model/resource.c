#include "common/model/resource.h"

#include "common/base/escape.h"

#include <string.h>

#define RBAC "rbac.authorization.k8s.io"
#define ADMISSION "admissionregistration.k8s.io"

const struct resource NODES = {"", "v1", "nodes", "Node", false};
const struct resource NAMESPACES = {"", "v1", "namespaces", "Namespace", false};
const struct resource PODS = {"", "v1", "pods", "Pod", true};
const struct resource SERVICES = {"", "v1", "services", "Service", true};
const struct resource ENDPOINT_SLICES = {"discovery.k8s.io", "v1", "endpointslices",
                                         "EndpointSlice", true};
const struct resource SECRETS = {"", "v1", "secrets", "Secret", true};
const struct resource CONFIG_MAPS = {"", "v1", "configmaps", "ConfigMap", true};
const struct resource SERVICE_ACCOUNTS = {"", "v1", "serviceaccounts", "ServiceAccount", true};
const struct resource EVENTS = {"", "v1", "events", "Event", true};
const struct resource RESOURCE_QUOTAS = {"", "v1", "resourcequotas", "ResourceQuota", true};
const struct resource VOLUMES = {"", "v1", "persistentvolumes", "PersistentVolume", false};
const struct resource VOLUME_CLAIMS = {"", "v1", "persistentvolumeclaims", "PersistentVolumeClaim",
                                       true};
const struct resource DEPLOYMENTS = {"apps", "v1", "deployments", "Deployment", true};
const struct resource REPLICA_SETS = {"apps", "v1", "replicasets", "ReplicaSet", true};
const struct resource STATEFUL_SETS = {"apps", "v1", "statefulsets", "StatefulSet", true};
const struct resource DAEMON_SETS = {"apps", "v1", "daemonsets", "DaemonSet", true};
const struct resource JOBS = {"batch", "v1", "jobs", "Job", true};
const struct resource DISRUPTION_BUDGETS = {"policy", "v1", "poddisruptionbudgets",
                                            "PodDisruptionBudget", true};
const struct resource LEASES = {"coordination.k8s.io", "v1", "leases", "Lease", true};
const struct resource ROLES = {RBAC, "v1", "roles", "Role", true};
const struct resource ROLE_BINDINGS = {RBAC, "v1", "rolebindings", "RoleBinding", true};
const struct resource CLUSTER_ROLES = {RBAC, "v1", "clusterroles", "ClusterRole", false};
const struct resource CLUSTER_ROLE_BINDINGS = {RBAC, "v1", "clusterrolebindings",
                                               "ClusterRoleBinding", false};
const struct resource CRDS = {"apiextensions.k8s.io", "v1", "customresourcedefinitions",
                              "CustomResourceDefinition", false};
const struct resource API_SERVICES = {"apiregistration.k8s.io", "v1", "apiservices", "APIService",
                                      false};
const struct resource MUTATING_WEBHOOKS = {ADMISSION, "v1", "mutatingwebhookconfigurations",
                                           "MutatingWebhookConfiguration", false};
const struct resource VALIDATING_WEBHOOKS = {ADMISSION, "v1", "validatingwebhookconfigurations",
                                             "ValidatingWebhookConfiguration", false};

struct resource resource_copy(struct arena *arena, const struct resource *resource)
{
    return (struct resource){text_copy(arena, resource->group), text_copy(arena, resource->version),
                             text_copy(arena, resource->plural), text_copy(arena, resource->kind),
                             resource->namespaced};
}

const char *resource_api_version(struct arena *arena, const struct resource *resource)
{
    return object_key(arena, resource->group, resource->version);
}

const char *resource_name(struct arena *arena, const struct resource *resource)
{
    return text_format(arena, "%s%s%s", resource->plural, *resource->group ? "." : "",
                       resource->group);
}

const char *api_version_group(struct arena *arena, const char *api_version)
{
    return text_contains(api_version, "/") ? text_before(arena, api_version, "/") : "";
}

const char *api_version_version(const char *api_version)
{
    return text_or(text_after(api_version, "/"), api_version);
}

static bool add_segment(struct buf *path, const char *segment)
{
    if (!segment || TEXT_IS(segment, "", ".", "..") || strpbrk(segment, "/%"))
        return false;
    buf_add_char(path, '/');
    buf_add_url_part(path, segment);
    return true;
}

static bool add_collection(struct buf *path, const struct resource *resource, const char *namespace)
{
    bool is_core = text_is_empty(resource->group);
    buf_add(path, is_core ? "/api" : "/apis");
    return (is_core || add_segment(path, resource->group)) &&
           add_segment(path, resource->version) &&
           (!resource->namespaced || !namespace ||
            (add_segment(path, "namespaces") && add_segment(path, namespace))) &&
           add_segment(path, resource->plural);
}

const char *collection_path(struct arena *arena, const struct resource *resource,
                            const char *namespace, const char *suffix)
{
    struct buf path = buf_new(arena);
    if (!add_collection(&path, resource, namespace))
        return NULL;
    buf_add(&path, text_or(suffix, ""));
    return buf_text(&path);
}

const char *object_path(struct arena *arena, const struct resource *resource, const char *namespace,
                        const char *name, const char *suffix)
{
    struct buf path = buf_new(arena);
    if (!add_collection(&path, resource, text_or(namespace, "")) || !add_segment(&path, name))
        return NULL;
    buf_add(&path, text_or(suffix, ""));
    return buf_text(&path);
}

struct object_ref resource_ref(struct arena *arena, const struct resource *resource,
                               const char *namespace, const char *name)
{
    return (struct object_ref){
        resource_api_version(arena, resource), text_copy(arena, resource->kind),
        text_copy(arena, resource->namespaced ? namespace : NULL), text_copy(arena, name)};
}

struct object_ref object_ref_of(struct arena *arena, const struct resource *resource,
                                const struct value *object)
{
    struct object_ref ref = {value_text(object, "apiVersion"), value_text(object, "kind"),
                             value_text(object, "metadata.namespace"),
                             value_text(object, "metadata.name")};
    return resource ? resource_ref(arena, resource, ref.namespace, ref.name)
                    : object_ref_copy(arena, ref);
}

const char *object_key(struct arena *arena, const char *namespace, const char *name)
{
    if (text_is_empty(namespace))
        return text_copy(arena, text_or(name, ""));
    return text_format(arena, "%s/%s", namespace, text_or(name, ""));
}

const char *object_label(const struct value *object, const char *key)
{
    return value_scalar(value_get(value_at(object, "metadata.labels"), key));
}

const char *object_annotation(const struct value *object, const char *key)
{
    return value_scalar(value_get(value_at(object, "metadata.annotations"), key));
}

const struct value *object_condition(const struct value *object, const char *type)
{
    return value_find(value_at(object, "status.conditions"), "type", type);
}

bool object_condition_is_true(const struct value *object, const char *type)
{
    return text_equal(value_text(object_condition(object, type), "status"), "True");
}

bool object_is_terminating(const struct value *object)
{
    return value_at(object, "metadata.deletionTimestamp") != NULL;
}
