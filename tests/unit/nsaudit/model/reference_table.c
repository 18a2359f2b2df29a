/* Each case is quiet when NS is the install namespace, and has one fault when it is another. */
#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define SVC SERVICE("web", UNSET)
#define KEY SECRET("key", UNSET)
#define SA ACCOUNT("app", UNSET)
#define REF(name) "{name: " name ", namespace: NS}"
#define ANNOTATED(kind, annotation) CORE(kind, "it, annotations: {" annotation "}", UNSET, "")
#define CERTIFICATE(ns, spec)                                                                      \
    OBJECT("cert-manager.io/v1", "Certificate", "cert", ns, "spec: {" spec "}")
#define POD(container, pod) WORKLOAD("app", UNSET, container, pod)
#define SPEC(kind, spec) CORE(kind, "it", UNSET, "spec: {" spec "}")
#define LABELLED_SERVICE CORE("Service", "web, labels: {app: web}", UNSET, "")

struct fault {
    const char *yaml, *place;
};

static void check(const struct fault *fault, const char *code)
{
    struct arena *arena = arena_new();
    const char *healthy = findings_on(arena, replace_all(arena, fault->yaml, "NS", OURS));
    const char *broken = findings_on(arena, replace_all(arena, fault->yaml, "NS", "kube-system"));
    cr_expect(!*healthy, "%s in\n%s", healthy, fault->yaml);
    cr_expect(text_equal(broken, text_format(arena, "error %s %s", code, fault->place)),
              "got '%s', not '%s'", broken, fault->place);
    arena_free(arena);
}

/* clang-format off */
static const struct fault explicit_faults[] = {
    {SVC WEBHOOK("web", "NS"), "ValidatingWebhookConfiguration webhooks[0].clientConfig.service.namespace"},
    {SVC CORE("MutatingWebhookConfiguration", "it", UNSET, "webhooks: [{clientConfig: {url: 'https://web.NS.svc/a'}}]"),
     "MutatingWebhookConfiguration webhooks[0].clientConfig.url"},
    {SVC SPEC("CustomResourceDefinition", "conversion: {webhookClientConfig: {service: " REF("web") "}}"),
     "CustomResourceDefinition spec.conversion.webhookClientConfig.service.namespace"},
    {SVC SPEC("APIService", "service: " REF("web")), "APIService spec.service.namespace"},
    {SA BINDING(SUBJECT("app", "NS")), "ClusterRoleBinding subjects[0].namespace"},
    {SA BINDING("{kind: User, name: 'system:serviceaccount:NS:app'}"), "ClusterRoleBinding subjects[0].name"},
    {SA SPEC("FlowSchema", "rules: [{subjects: [{serviceAccount: " REF("app") "}]}]"),
     "FlowSchema spec.rules[0].subjects[0].serviceAccount.namespace"},
    {KEY SPEC("ValidatingAdmissionPolicy", "paramKind: {kind: Secret}")
     SPEC("ValidatingAdmissionPolicyBinding", "policyName: it, paramRef: " REF("key")),
     "ValidatingAdmissionPolicyBinding spec.paramRef.namespace"},
    {KEY SPEC("IngressClass", "parameters: {kind: Secret, name: key, namespace: NS}"),
     "IngressClass spec.parameters.namespace"},
    {KEY SPEC("PersistentVolume", "csi: {nodeStageSecretRef: " REF("key") "}"),
     "PersistentVolume spec.csi.nodeStageSecretRef.namespace"},
    {SPEC("PersistentVolumeClaim", "") SPEC("PersistentVolume", "claimRef: " REF("it")),
     "PersistentVolume spec.claimRef.namespace"},
    {KEY CORE("StorageClass", "it", UNSET, "parameters: {csi.storage.k8s.io/provisioner-secret-name: key, "
              "csi.storage.k8s.io/provisioner-secret-namespace: NS}"),
     "StorageClass parameters.csi.storage.k8s.io/provisioner-secret-namespace"},
    {CERTIFICATE(UNSET, "") ANNOTATED("APIService", "cert-manager.io/inject-ca-from: NS/cert"),
     "APIService metadata.annotations.cert-manager.io/inject-ca-from"},
    {CERTIFICATE(UNSET, "secretName: ca") ANNOTATED("APIService", "cert-manager.io/inject-ca-from-secret: NS/ca"),
     "APIService metadata.annotations.cert-manager.io/inject-ca-from-secret"},
    {SVC CERTIFICATE(UNSET, "dnsNames: [web.NS.svc, web.ours.svc.cluster.local]"), "Certificate spec.dnsNames[0]"},
    {SVC CERTIFICATE(UNSET, "dnsNames: [web.NS]"), "Certificate spec.dnsNames[0]"},
    {LABELLED_SERVICE CUSTOM("ServiceMonitor", "monitoring", "selector: {matchLabels: {app: web}}, namespaceSelector: {matchNames: [NS]}"),
     "ServiceMonitor spec.namespaceSelector.matchNames[0]"},
    {POD("", "") CUSTOM("PodMonitor", UNSET, "selector: {matchExpressions: [{key: app, operator: In, values: [x, app]}]}, "
                        "namespaceSelector: {matchNames: [NS]}"),
     "PodMonitor spec.namespaceSelector.matchNames[0]"},
    {SVC CUSTOM("Prometheus", UNSET, "alerting: {alertmanagers: [" REF("web") "]}"),
     "Prometheus spec.alerting.alertmanagers[0].namespace"},
    {SVC CUSTOM("HTTPRoute", UNSET, "rules: [{backendRefs: [" REF("web") "]}]"),
     "HTTPRoute spec.rules[0].backendRefs[0].namespace"},
    {OBJECT("gateway.networking.k8s.io/v1", "Gateway", "gate", UNSET, "") CUSTOM("TCPRoute", UNSET, "parentRefs: [" REF("gate") "]"),
     "TCPRoute spec.parentRefs[0].namespace"},
    {KEY CUSTOM("Gateway", UNSET, "listeners: [{tls: {certificateRefs: [" REF("key") "]}}]"),
     "Gateway spec.listeners[0].tls.certificateRefs[0].namespace"},
    {OBJECT("networking.istio.io/v1", "Gateway", "gate", UNSET, "") CUSTOM("VirtualService", UNSET, "gateways: [mesh, NS/gate]"),
     "VirtualService spec.gateways[1]"},
    {SA CUSTOM("AuthorizationPolicy", UNSET, "principals: [cluster.local/ns/NS/sa/app]"),
     "AuthorizationPolicy spec.principals[0]"},
    {KEY ANNOTATED("Ingress", "nginx.ingress.kubernetes.io/auth-secret: NS/key"),
     "Ingress metadata.annotations.nginx.ingress.kubernetes.io/auth-secret"},
    {SVC CONFIG(UNSET, "5432: 'NS/web:5432'"), "ConfigMap data.5432"},
    {CUSTOM("CatalogSource", UNSET, "") CUSTOM("Subscription", UNSET, "source: it, sourceNamespace: NS"),
     "Subscription spec.sourceNamespace"},
    {SVC CUSTOM("ExtensionConfig", UNSET, "clientConfig: {service: " REF("web") "}"),
     "ExtensionConfig spec.clientConfig.service.namespace"},
    {KEY CUSTOM("Unknown", UNSET, "from: {kind: Secret, name: key, namespace: NS}"), "Unknown spec.from.namespace"},
    {SVC POD("env: [{name: URL, value: 'http://web.NS:80'}]", ""),
     "Deployment spec.template.spec.containers[0].env[0].value"},
    {SVC POD("args: [--publish-service, NS/web]", ""), "Deployment spec.template.spec.containers[0].args[1]"},
    {KEY POD("args: [--default-ssl-certificate=NS/key]", ""), "Deployment spec.template.spec.containers[0].args[0]"},
    {SVC CORE("Service", "alias", UNSET, "spec: {externalName: web.NS.svc.cluster.local}"), "Service spec.externalName"},
};

static const struct fault implicit_faults[] = {
    {ACCOUNT("app", "NS") POD("", "serviceAccount: app") BINDING(SUBJECT("app", "NS")), "ServiceAccount"},
    {ACCOUNT("app", "NS") BINDING(SUBJECT("app", OURS)), "ServiceAccount"},
    {SA WORKLOAD("app", "NS", "", "serviceAccountName: app"), "Deployment"},
    {SECRET("key", "NS") POD("env: [{valueFrom: {secretKeyRef: {name: key}}}]", ""), "Secret"},
    {SECRET("key", "NS") POD("", "volumes: [{projected: {sources: [{secret: {name: key}}]}}]"), "Secret"},
    {CONFIG("NS", "") POD("", "initContainers: [{envFrom: [{configMapRef: {name: config}}]}]"), "ConfigMap"},
    {CERTIFICATE("NS", "secretName: key") POD("", "volumes: [{secret: {secretName: key}}]"), "Certificate"},
    {CUSTOM("Issuer", "NS", "") CERTIFICATE(UNSET, "issuerRef: {name: it}"), "Issuer"},
    {SA RBAC("Role", "NS", "") ROLE_BINDING(UNSET, "access", SUBJECT("app", OURS)), "Role"},
    {SERVICE("web", "NS") SPEC("Ingress", "backend: {serviceName: web}"), "Service"},
    {SERVICE("web", "NS") SPEC("StatefulSet", "serviceName: web"), "Service"},
    {SERVICE("web", "NS") WEBHOOK("web", OURS), "Service"},
    {POD("", "") CORE("Service", "web", "NS", "spec: {selector: {app: app}}"), "Service"},
    {POD("", "") CUSTOM("PodDisruptionBudget", "NS", "selector: {matchLabels: {app: app}}"), "PodDisruptionBudget"},
    {POD("", "") CUSTOM("NetworkPolicy", "NS", "podSelector: {matchLabels: {app: app}}"), "NetworkPolicy"},
    {POD("", "") CUSTOM("HorizontalPodAutoscaler", "NS", "scaleTargetRef: {kind: Deployment, name: app}"), "HorizontalPodAutoscaler"},
    {LABELLED_SERVICE CUSTOM("ServiceMonitor", "NS", "selector: {matchLabels: {app: web}}"), "ServiceMonitor"},
};
/* clang-format on */

Test(reference_table, a_reference_to_the_wrong_namespace_is_blamed)
{
    FOR_EACH_IN (fault, explicit_faults)
        check(fault, "wrong-namespace");
}

Test(reference_table, the_end_that_left_the_install_namespace_is_blamed)
{
    struct arena *arena = arena_new();
    FOR_EACH_IN (fault, implicit_faults)
        check(
            &(struct fault){fault->yaml, text_format(arena, "%s metadata.namespace", fault->place)},
            "pinned-namespace");
    arena_free(arena);
}
