#include "cmd/nsaudit/model/well_known.h"

#include <string.h>

const struct well_known *well_known_find(const char *kind, const char *name)
{
    static const struct well_known objects[] = {
        {"ServiceAccount", "default"},
        {"ConfigMap", "kube-root-ca.crt"},
        {"ConfigMap", "openshift-service-ca.crt"},
        {"ConfigMap", "istio-ca-root-cert"},
        {"Service", "kubernetes", "default", true},
        {"Role", "extension-apiserver-authentication-reader", KUBE_SYSTEM, true},
        {"Role", "system::leader-locking-kube-scheduler", KUBE_SYSTEM, true},
        {"Role", "system::leader-locking-kube-controller-manager", KUBE_SYSTEM, true},
        {"ConfigMap", "extension-apiserver-authentication", KUBE_SYSTEM, true},
        {"ServiceAccount", "horizontal-pod-autoscaler", KUBE_SYSTEM, true},
        {"ServiceAccount", "generic-garbage-collector", KUBE_SYSTEM, true},
        {"Service", "kube-dns", KUBE_SYSTEM},
        {"Service", "coredns", KUBE_SYSTEM},
        {"ServiceAccount", "namespace-controller", KUBE_SYSTEM},
        {"ServiceAccount", "node-controller", KUBE_SYSTEM},
        {"ServiceAccount", "job-controller", KUBE_SYSTEM},
        {"ServiceAccount", "cronjob-controller", KUBE_SYSTEM},
        {"ServiceAccount", "deployment-controller", KUBE_SYSTEM},
        {"ServiceAccount", "replicaset-controller", KUBE_SYSTEM},
        {"ServiceAccount", "statefulset-controller", KUBE_SYSTEM},
        {"ServiceAccount", "daemon-set-controller", KUBE_SYSTEM},
        {"ServiceAccount", "persistent-volume-binder", KUBE_SYSTEM},
    };
    FOR_EACH_IN (object, objects)
        if (text_equal(object->name, name) && text_equal(object->kind, kind))
            return object;
    return NULL;
}

bool well_known_is_at(const char *kind, const char *name, const char *namespace)
{
    const struct well_known *known = well_known_find(kind, name);
    return known && text_equal(text_or(known->namespace, namespace), namespace);
}

bool is_in_every_namespace(const char *kind, const char *name)
{
    const struct well_known *known = well_known_find(kind, name);
    return known && !known->namespace;
}

bool only_authenticates(const char *role)
{
    return TEXT_IS(role, "ClusterRole/system:auth-delegator",
                   "Role/extension-apiserver-authentication-reader");
}

bool is_system_namespace(const char *name)
{
    return TEXT_IS(name, KUBE_SYSTEM, "kube-public", "kube-node-lease");
}

bool is_in_every_cluster(const char *namespace)
{
    return is_system_namespace(namespace) || text_equal(namespace, "default");
}

bool looks_like_namespace(const char *name)
{
    if (TEXT_IS(name, "default", "kube-public", "monitoring"))
        return true;
    /* Only an internationalised top-level domain has a hyphen. */
    return text_contains(name, "-") && !text_starts_with(name, "xn--");
}

bool looks_like_suffix(const char *name)
{
    return strlen(name) <= strlen("com") ||
           TEXT_IS(name, "cloud", "cluster", "conf", "consul", "corp", "docker", "example",
                   "global", "home", "html", "info", "internal", "invalid", "json", "local",
                   "localdomain", "localhost", "mesh", "online", "private", "service", "site",
                   "sock", "tech", "test", "toml", "yaml");
}

bool looks_like_placeholder(const char *name)
{
    if (text_is_empty(name))
        return false;
    bool is_all_capitals = !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-")];
    return is_all_capitals || strpbrk(name, "${<%_");
}

bool serves_outside_names(const char *name)
{
    return TEXT_IS(name, "Ingress", "Gateway", "Route", "VirtualService", "ServiceEntry", "ingress",
                   "route");
}

bool selects_control_plane(const struct reference *reference)
{
    if (!strings_contain(&reference->namespaces, KUBE_SYSTEM) &&
        !strings_contain(&reference->namespaces, "default"))
        return false;
    FOR_EACH (requirement, reference->selector)
        FOR_EACH (value, &requirement->values)
            if (TEXT_IS(requirement->key, "k8s-app", "component", "provider") &&
                TEXT_IS(*value, "kube-dns", "kube-proxy", "kubelet", "etcd", "kube-apiserver",
                        "kube-scheduler", "kube-controller-manager", "kubernetes"))
                return true;
    return false;
}

bool fronts_control_plane(const struct object *object)
{
    return TEXT_IS(object->id.kind, "Service", "Endpoints", "EndpointSlice") &&
           text_equal(object->id.namespace, KUBE_SYSTEM) && !object->links.neighbours.count;
}

bool is_collected_elsewhere(const struct object *object)
{
    return TEXT_IS(object->id.kind, "ServiceMonitor", "PodMonitor", "Probe", "PrometheusRule",
                   "VMServiceScrape", "VMPodScrape", "VMRule", "GrafanaDashboard") ||
           labels_get(&object->labels, "grafana_dashboard") ||
           labels_get(&object->labels, "grafana_datasource");
}

bool is_common_program(const char *name)
{
    return text_starts_with(name, "kubectl") || text_starts_with(name, "kube-") ||
           TEXT_IS(name, "manager", "controller", "controller-manager", "operator", "main", "app",
                   "server", "agent", "helm", "curl", "sh", "bash", "python", "node", "java");
}

bool is_generic_name(struct arena *arena, const char *name)
{
    struct strings words = strings_split(arena, name, '-');
    FOR_EACH (word, &words)
        if (!TEXT_IS(*word, "admission", "api", "apiserver", "ca", "cert", "certificate",
                     "controller", "conversion", "manager", "mutating", "operator", "server",
                     "service", "serving", "svc", "tls", "validating", "webhook", "webhooks"))
            return false;
    return true;
}

bool speaks_of_forwarding(struct arena *arena, const char *text)
{
    static const char *const words[] = {"export", "forward", "upstream",  "remote",
                                        "relay",  "federat", "replicaof", "[output]"};
    const char *lower = text_lower(arena, text);
    FOR_EACH_IN (word, words)
        if (text_contains(lower, *word))
            return true;
    return false;
}
