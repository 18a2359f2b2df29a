#include "cmd/crdwait/model/samples.h"

#include "common/data/json.h"

#include <string.h>

/* These are JSON, with ' in place of ". The pod meets the restricted Pod Security Standard. */
#define LABELS "{'app': 'crdwait-probe'}"
#define SELECTOR "{'matchLabels': " LABELS "}"
#define POD_SPEC(more)                                                                             \
    "'spec': {" more "'containers': [{'name': 'probe', 'image': 'example.com/probe:1', "           \
    "'resources': {'limits': {'cpu': '100m', 'memory': '64Mi'}}, "                                 \
    "'securityContext': {'runAsNonRoot': true, 'allowPrivilegeEscalation': false, "                \
    "'capabilities': {'drop': ['ALL']}, 'seccompProfile': {'type': 'RuntimeDefault'}}}]}"
#define TEMPLATE(more) "'template': {'metadata': {'labels': " LABELS "}, " POD_SPEC(more) "}"
#define WORKLOAD_SPEC "'spec': {'selector': " SELECTOR ", " TEMPLATE("") "}"
#define JOB_SPEC "'spec': {" TEMPLATE("'restartPolicy': 'Never', ") "}"
#define CLAIM_SIZE "{'storage': '1Gi'}"
#define BINDING                                                                                    \
    "'roleRef': {'apiGroup': 'rbac.authorization.k8s.io', 'kind': 'ClusterRole', 'name': 'view'}"
#define RBAC "rbac.authorization.k8s.io"

/* Those that depend least on other objects come first. */
static const struct sample {
    const char *group, *kind, *members;
} samples[] = {
    {"", "ConfigMap", "'data': {'probe': 'true'}"},
    {"apps", "Deployment", WORKLOAD_SPEC},
    {"", "Pod", POD_SPEC("")},
    {"", "Service", "'spec': {'selector': " LABELS ", 'ports': [{'port': 80}]}"},
    {"networking.k8s.io", "Ingress",
     "'spec': {'rules': [{'host': 'crdwait-probe.example.com', 'http': {'paths': [{'path': '/', "
     "'pathType': 'Prefix', 'backend': {'service': {'name': 'probe', 'port': {'number': "
     "80}}}}]}}]}"},
    {"", "Namespace", ""},
    {"", "Secret", "'stringData': {'probe': 'true'}"},
    {"", "ServiceAccount", ""},
    {"apps", "StatefulSet", WORKLOAD_SPEC},
    {"apps", "DaemonSet", WORKLOAD_SPEC},
    {"apps", "ReplicaSet", WORKLOAD_SPEC},
    {"batch", "Job", JOB_SPEC},
    {"batch", "CronJob", "'spec': {'schedule': '0 0 * * *', 'jobTemplate': {" JOB_SPEC "}}"},
    {"", "PersistentVolumeClaim",
     "'spec': {'accessModes': ['ReadWriteOnce'], 'resources': {'requests': " CLAIM_SIZE "}}"},
    {"", "PersistentVolume",
     "'spec': {'accessModes': ['ReadWriteOnce'], 'capacity': " CLAIM_SIZE
     ", 'csi': {'driver': 'probe.example.com', 'volumeHandle': 'probe'}}"},
    {"", "Node", ""},
    {"networking.k8s.io", "NetworkPolicy", "'spec': {'podSelector': " SELECTOR "}"},
    {"networking.k8s.io", "IngressClass", "'spec': {'controller': 'example.com/probe'}"},
    {"policy", "PodDisruptionBudget", "'spec': {'maxUnavailable': 1, 'selector': " SELECTOR "}"},
    {"autoscaling", "HorizontalPodAutoscaler",
     "'spec': {'maxReplicas': 2, 'scaleTargetRef': {'apiVersion': 'apps/v1', 'kind': 'Deployment', "
     "'name': 'probe'}}"},
    {"storage.k8s.io", "StorageClass", "'provisioner': 'probe.example.com'"},
    {RBAC, "Role", ""},
    {RBAC, "ClusterRole", ""},
    {RBAC, "RoleBinding", BINDING},
    {RBAC, "ClusterRoleBinding", BINDING},
};

size_t sample_rank(const struct resource *resource)
{
    FOR_EACH_IN (row, samples)
        if (text_equal(row->kind, resource->kind) && text_equal(row->group, resource->group))
            return (size_t)(row - samples);
    return NO_SAMPLE;
}

static struct value *parse_members(struct arena *arena, const char *members)
{
    char *json = text_copy(arena, text_format(arena, "{%s}", members));
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json_or_null(arena, json);
}

struct value *sample_object(struct arena *arena, const struct resource *resource, const char *name)
{
    size_t rank = sample_rank(resource);
    struct value *object = parse_members(arena, rank == NO_SAMPLE ? "" : samples[rank].members);
    value_put_text(arena, object, "apiVersion", resource_api_version(arena, resource));
    value_put_text(arena, object, "kind", resource->kind);
    value_put_text(arena, value_ensure(arena, object, "metadata"), "name", name);
    return object;
}
