#include "common/model/resource.h"

#include "common/base/escape.h"

#include <string.h>

#define RBAC "rbac.authorization.k8s.io"
#define ADMISSION "admissionregistration.k8s.io"

const struct resource NODES = RESOURCE("", "nodes", "Node", false);
const struct resource NAMESPACES = RESOURCE("", "namespaces", "Namespace", false);
const struct resource PODS = RESOURCE("", "pods", "Pod", true);
const struct resource SERVICES = RESOURCE("", "services", "Service", true);
const struct resource ENDPOINT_SLICES =
    RESOURCE("discovery.k8s.io", "endpointslices", "EndpointSlice", true);
const struct resource SECRETS = RESOURCE("", "secrets", "Secret", true);
const struct resource CONFIG_MAPS = RESOURCE("", "configmaps", "ConfigMap", true);
const struct resource EVENTS = RESOURCE("", "events", "Event", true);
const struct resource RESOURCE_QUOTAS = RESOURCE("", "resourcequotas", "ResourceQuota", true);
const struct resource VOLUMES = RESOURCE("", "persistentvolumes", "PersistentVolume", false);
const struct resource VOLUME_CLAIMS =
    RESOURCE("", "persistentvolumeclaims", "PersistentVolumeClaim", true);
const struct resource DEPLOYMENTS = RESOURCE("apps", "deployments", "Deployment", true);
const struct resource REPLICA_SETS = RESOURCE("apps", "replicasets", "ReplicaSet", true);
const struct resource STATEFUL_SETS = RESOURCE("apps", "statefulsets", "StatefulSet", true);
const struct resource DAEMON_SETS = RESOURCE("apps", "daemonsets", "DaemonSet", true);
const struct resource JOBS = RESOURCE("batch", "jobs", "Job", true);
const struct resource DISRUPTION_BUDGETS =
    RESOURCE("policy", "poddisruptionbudgets", "PodDisruptionBudget", true);
const struct resource LEASES = RESOURCE("coordination.k8s.io", "leases", "Lease", true);
const struct resource ROLES = RESOURCE(RBAC, "roles", "Role", true);
const struct resource ROLE_BINDINGS = RESOURCE(RBAC, "rolebindings", "RoleBinding", true);
const struct resource CLUSTER_ROLES = RESOURCE(RBAC, "clusterroles", "ClusterRole", false);
const struct resource CLUSTER_ROLE_BINDINGS =
    RESOURCE(RBAC, "clusterrolebindings", "ClusterRoleBinding", false);
const struct resource CRDS = RESOURCE("apiextensions.k8s.io", "customresourcedefinitions",
                                      "CustomResourceDefinition", false);
const struct resource API_SERVICES =
    RESOURCE("apiregistration.k8s.io", "apiservices", "APIService", false);
const struct resource MUTATING_WEBHOOKS =
    RESOURCE(ADMISSION, "mutatingwebhookconfigurations", "MutatingWebhookConfiguration", false);
const struct resource VALIDATING_WEBHOOKS =
    RESOURCE(ADMISSION, "validatingwebhookconfigurations", "ValidatingWebhookConfiguration", false);
const struct resource CSI_NODES = RESOURCE("storage.k8s.io", "csinodes", "CSINode", false);
const struct resource NETWORK_POLICIES =
    RESOURCE("networking.k8s.io", "networkpolicies", "NetworkPolicy", true);
const struct resource VOLUME_ATTACHMENTS =
    RESOURCE("storage.k8s.io", "volumeattachments", "VolumeAttachment", false);

struct resource resource_copy(struct arena *arena, const struct resource *resource)
{
    return (struct resource){
        .group = text_copy(arena, resource->group),
        .version = text_copy(arena, resource->version),
        .plural = text_copy(arena, resource->plural),
        .kind = text_copy(arena, resource->kind),
        .namespaced = resource->namespaced,
    };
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
    if (text_is_empty(resource->group)) {
        buf_add(path, "/api");
    } else {
        buf_add(path, "/apis");
        if (!add_segment(path, resource->group))
            return false;
    }
    if (!add_segment(path, resource->version))
        return false;
    if (resource->namespaced && namespace) {
        buf_add(path, "/namespaces");
        if (!add_segment(path, namespace))
            return false;
    }
    return add_segment(path, resource->plural);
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
    if (!add_collection(&path, resource, text_or(namespace, "")))
        return NULL;
    if (!add_segment(&path, name))
        return NULL;
    buf_add(&path, text_or(suffix, ""));
    return buf_text(&path);
}

struct object_ref resource_ref(struct arena *arena, const struct resource *resource,
                               const char *namespace, const char *name)
{
    return (struct object_ref){
        .api_version = resource_api_version(arena, resource),
        .kind = text_copy(arena, resource->kind),
        .namespace = text_copy(arena, resource->namespaced ? namespace : NULL),
        .name = text_copy(arena, name),
    };
}

struct object_ref object_ref_of(struct arena *arena, const struct resource *resource,
                                const struct value *object)
{
    struct object_ref ref = {
        .api_version = value_text(object, "apiVersion"),
        .kind = value_text(object, "kind"),
        .namespace = value_text(object, "metadata.namespace"),
        .name = value_text(object, "metadata.name"),
    };
    if (resource)
        return resource_ref(arena, resource, ref.namespace, ref.name);
    return object_ref_copy(arena, ref);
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
