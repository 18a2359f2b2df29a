#include "common/model/built_in.h"

#define KINDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Each group, with its cluster-wide kinds and its namespaced kinds. */
static const struct built_in_group {
    const char *name;
    const char *const *cluster_kinds, *const *namespaced_kinds;
} built_in_groups[] = {
    {"", KINDS("ComponentStatus", "Namespace", "Node", "PersistentVolume"),
     KINDS("ConfigMap", "Endpoints", "Event", "LimitRange", "PersistentVolumeClaim", "Pod",
           "PodTemplate", "ReplicationController", "ResourceQuota", "Secret", "Service",
           "ServiceAccount")},
    {"admissionregistration.k8s.io",
     KINDS("MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
           "MutatingWebhookConfiguration", "ValidatingAdmissionPolicy",
           "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration")},
    {"apiextensions.k8s.io", KINDS("CustomResourceDefinition")},
    {"apiregistration.k8s.io", KINDS("APIService")},
    {"apps", NULL,
     KINDS("ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet")},
    {"authentication.k8s.io", KINDS("SelfSubjectReview", "TokenReview")},
    {"authorization.k8s.io",
     KINDS("SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"),
     KINDS("LocalSubjectAccessReview")},
    {"autoscaling", NULL, KINDS("HorizontalPodAutoscaler")},
    {"batch", NULL, KINDS("CronJob", "Job")},
    {"certificates.k8s.io", KINDS("CertificateSigningRequest", "ClusterTrustBundle"),
     KINDS("PodCertificateRequest")},
    {"coordination.k8s.io", NULL, KINDS("Lease", "LeaseCandidate")},
    {"discovery.k8s.io", NULL, KINDS("EndpointSlice")},
    {"events.k8s.io", NULL, KINDS("Event")},
    {"extensions", KINDS("PodSecurityPolicy")},
    {"flowcontrol.apiserver.k8s.io", KINDS("FlowSchema", "PriorityLevelConfiguration")},
    {"internal.apiserver.k8s.io", KINDS("StorageVersion")},
    {"networking.k8s.io", KINDS("IngressClass", "IPAddress", "ServiceCIDR"),
     KINDS("Ingress", "NetworkPolicy")},
    {"node.k8s.io", KINDS("RuntimeClass")},
    {"policy", KINDS("PodSecurityPolicy"), KINDS("PodDisruptionBudget")},
    {"rbac.authorization.k8s.io", KINDS("ClusterRole", "ClusterRoleBinding"),
     KINDS("Role", "RoleBinding")},
    {"resource.k8s.io", KINDS("DeviceClass", "DeviceTaintRule", "ResourceClass", "ResourceSlice"),
     KINDS("ResourceClaim", "ResourceClaimTemplate")},
    {"scheduling.k8s.io", KINDS("PriorityClass")},
    {"storage.k8s.io",
     KINDS("CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"),
     KINDS("CSIStorageCapacity")},
    {"storagemigration.k8s.io", KINDS("StorageVersionMigration")},
};

bool group_is_built_in(const char *group)
{
    FOR_EACH_IN (row, built_in_groups)
        if (text_equal(row->name, group))
            return true;
    return false;
}

enum kind_scope built_in_scope(const char *group, const char *kind)
{
    FOR_EACH_IN (row, built_in_groups) {
        if (group && !text_equal(row->name, group))
            continue;
        if (row->cluster_kinds && text_is_one_of(kind, row->cluster_kinds))
            return KIND_SCOPE_CLUSTER;
        if (row->namespaced_kinds && text_is_one_of(kind, row->namespaced_kinds))
            return KIND_SCOPE_NAMESPACED;
    }
    return KIND_SCOPE_UNKNOWN;
}

enum kind_scope discovery_scope(const struct discovery *discovery, const char *group,
                                const char *kind)
{
    enum kind_scope found = KIND_SCOPE_UNKNOWN;
    if (!discovery)
        return found;
    FOR_EACH (each, &discovery->resources) {
        const struct resource *resource = *each;
        if (!text_equal(resource->kind, kind))
            continue;
        if (group && !text_equal(resource->group, group))
            continue;
        enum kind_scope scope = resource->namespaced ? KIND_SCOPE_NAMESPACED : KIND_SCOPE_CLUSTER;
        if (found != KIND_SCOPE_UNKNOWN && found != scope)
            return KIND_SCOPE_UNKNOWN;
        found = scope;
    }
    return found;
}

bool document_is(const struct document *document, const struct resource *resource)
{
    if (!text_equal(value_text(document->object, "kind"), resource->kind))
        return false;
    const char *api_version = value_text(document->object, "apiVersion");
    size_t group_length = text_contains(api_version, "/") ? strcspn(api_version, "/") : 0;
    return group_length == strlen(resource->group) &&
           text_starts_with(api_version, resource->group);
}

const char *document_crd_name(const struct document *document)
{
    return document_is(document, &CRDS) ? value_text(document->object, "metadata.name") : NULL;
}
