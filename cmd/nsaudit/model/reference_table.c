#include "cmd/nsaudit/model/reference_table.h"

#include <ctype.h>
#include <string.h>

#define CRD "CustomResourceDefinition"
#define WEBHOOKS "MutatingWebhookConfiguration ValidatingWebhookConfiguration"
#define POLICIES "ValidatingAdmissionPolicy MutatingAdmissionPolicy"
#define POLICY_BINDINGS "ValidatingAdmissionPolicyBinding MutatingAdmissionPolicyBinding"
#define ROUTES "HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute"
#define GATEWAY "Gateway.gateway.networking.k8s.io"
#define CALL (REQUIRED | CALLED | FIXABLE)
#define SUBJECT (FIXED_KIND | GRANTS | ONE_OF_MANY | FIXABLE)
#define FLUX .group_suffix = "toolkit.fluxcd.io"
#define FLUX_SOURCES "GitRepository OCIRepository HelmRepository Bucket"
#define ESO .group_suffix = "external-secrets.io"
#define STORES "SecretStore ClusterSecretStore"
#define CROSSING (LENIENT | MAY_CROSS)

static const char NO_CONVERSION[] = "converting between its versions will fail";
static const char NO_ADMISSION[] = "every call to this webhook will fail";
static const char NO_PERMISSIONS[] = "the account will not get these permissions";
static const char NO_START[] = "its pods will not start";
static const char NO_MOUNT[] = "the volume cannot be provisioned or mounted";
static const char NO_TRAFFIC[] = "its traffic will reach no backend";
static const char NO_TLS[] = "it will not serve the correct certificate";
static const char NO_ISSUE[] = "the certificate will not be issued";
static const char BAD_NAME[] = "clients of that Service will reject the certificate";
static const char NO_CA[] = "no CA will be injected and calls will fail on TLS";
static const char NO_METRICS[] = "nothing will be scraped";
static const char NO_PARAMETERS[] = "its parameters will not be found";
static const char NO_SCALING[] = "nothing will be scaled";
static const char NO_ROUTE[] = "the route will not be attached";
static const char NO_MIRROR[] = "requests will not be mirrored";
static const char NO_AUTH[] = "requests through it will fail to authenticate";
static const char NO_SOURCE[] = "Flux will have nothing to install";
static const char NO_RECONCILE[] = "Flux will not reconcile it";
static const char NO_DEPENDENCY[] = "Flux will wait for it for ever";
static const char NO_EVENTS[] = "no events will pass between the two";
static const char NO_SYNC[] = "the Secret will not be synced";
static const char NO_STORE[] = "the store will not become ready";

/* clang-format off */
const struct reference_rule reference_rules[] = {
    /* What the API server calls. */
    {CRD, "spec.conversion.webhook.clientConfig.service", FORM_OBJECT, "Service", CALL, NO_CONVERSION},
    {CRD, "spec.conversion.webhookClientConfig.service", FORM_OBJECT, "Service", CALL, NO_CONVERSION},
    {CRD, "spec.conversion.webhook.clientConfig.url", FORM_HOST, NULL, 0, NO_CONVERSION},
    {CRD, "spec.conversion.webhookClientConfig.url", FORM_HOST, NULL, 0, NO_CONVERSION},
    {WEBHOOKS, "webhooks[].clientConfig.service", FORM_OBJECT, "Service", CALL, NO_ADMISSION},
    {WEBHOOKS, "webhooks[].clientConfig.url", FORM_HOST, NULL, 0, NO_ADMISSION},
    {"APIService", "spec.service", FORM_OBJECT, "Service", CALL,
     "this API will be down and namespaces will hang on deletion"},

    /* Accounts and permissions. */
    {"ClusterRoleBinding", "subjects[]", FORM_OBJECT, "ServiceAccount", SUBJECT | REQUIRED, NO_PERMISSIONS},
    {"RoleBinding", "subjects[]", FORM_OBJECT, "ServiceAccount", SUBJECT, NO_PERMISSIONS},
    {"RoleBinding", "roleRef", FORM_OBJECT, "Role", FIXED_KIND, "the binding will grant nothing"},
    {"FlowSchema", "spec.rules[].subjects[].serviceAccount", FORM_OBJECT, "ServiceAccount",
     REQUIRED | ONE_OF_MANY, "the account's requests will not get this priority"},

    /* Other built-in kinds. */
    {POLICY_BINDINGS, "spec.paramRef", FORM_OBJECT, NULL, 0, NO_PARAMETERS},
    {"IngressClass", "spec.parameters", FORM_OBJECT, NULL, 0, NO_PARAMETERS},
    {"PersistentVolume", "spec.claimRef", FORM_OBJECT, "PersistentVolumeClaim", 0,
     "the claim will never bind to this volume"},
    {"PersistentVolume", "spec.*.*ecretRef", FORM_OBJECT, "Secret", 0, NO_MOUNT},
    {"PersistentVolume", "spec.azureFile", FORM_OBJECT, "Secret", 0, NO_MOUNT,
     "secretName", "secretNamespace"},
    {"PersistentVolumeClaim", "spec.dataSourceRef", FORM_OBJECT, NULL, 0, NO_MOUNT},
    {"Service", "spec.selector", FORM_LABELS, "Pod", 0, "the Service will have no endpoints"},
    {"Service", "spec.externalName", FORM_HOST, NULL, 0, "this alias will not resolve"},
    {"PodDisruptionBudget", "spec.selector", FORM_LABEL_SELECTOR, "Pod", 0,
     "the budget will protect nothing"},
    {"NetworkPolicy", "spec.podSelector", FORM_LABEL_SELECTOR, "Pod", 0,
     "the policy will apply to nothing"},
    {"StatefulSet", "spec.serviceName", FORM_NAME, "Service", 0, "its pods will have no DNS names"},
    {"HorizontalPodAutoscaler", "spec.scaleTargetRef", FORM_OBJECT, NULL, 0, NO_SCALING},
    {"Ingress", "spec.defaultBackend.service.name", FORM_NAME, "Service", 0, NO_TRAFFIC},
    {"Ingress", "spec.backend.serviceName", FORM_NAME, "Service", 0, NO_TRAFFIC},
    {"Ingress", "spec.rules[].http.paths[].backend.service.name", FORM_NAME, "Service", 0, NO_TRAFFIC},
    {"Ingress", "spec.rules[].http.paths[].backend.serviceName", FORM_NAME, "Service", 0, NO_TRAFFIC},
    {"Ingress", "spec.tls[].secretName", FORM_NAME, "Secret", 0, NO_TLS},

    /* Pods. */
    {ANY_POD, "serviceAccountName", FORM_NAME, "ServiceAccount", 0, "its pods will not be created"},
    {ANY_POD, "serviceAccount", FORM_NAME, "ServiceAccount", 0, "its pods will not be created"},
    {ANY_POD, "imagePullSecrets[]", FORM_OBJECT, "Secret", OPTIONAL, "private images cannot be pulled"},
    {ANY_POD, "*ontainers[].env[].valueFrom.secretKeyRef", FORM_OBJECT, "Secret", 0, NO_START},
    {ANY_POD, "*ontainers[].env[].valueFrom.configMapKeyRef", FORM_OBJECT, "ConfigMap", 0, NO_START},
    {ANY_POD, "*ontainers[].envFrom[].secretRef", FORM_OBJECT, "Secret", 0, NO_START},
    {ANY_POD, "*ontainers[].envFrom[].configMapRef", FORM_OBJECT, "ConfigMap", 0, NO_START},
    {ANY_POD, "volumes[].secret", FORM_OBJECT, "Secret", 0, NO_START, "secretName"},
    {ANY_POD, "volumes[].configMap", FORM_OBJECT, "ConfigMap", 0, NO_START},
    {ANY_POD, "volumes[].projected.sources[].secret", FORM_OBJECT, "Secret", 0, NO_START},
    {ANY_POD, "volumes[].projected.sources[].configMap", FORM_OBJECT, "ConfigMap", 0, NO_START},
    {ANY_POD, "volumes[].*.*ecretRef", FORM_OBJECT, "Secret", 0, NO_START},
    {ANY_POD, "volumes[].persistentVolumeClaim.claimName", FORM_NAME, "PersistentVolumeClaim", 0, NO_START},

    /* Fields that name a namespace and nothing in it. */
    {ANY_POD, "affinity.*.required*[].namespaces[]", FORM_NAMESPACE},
    {ANY_POD, "affinity.*.preferred*[].podAffinityTerm.namespaces[]", FORM_NAMESPACE},
    {ANY_POD, "affinity.*.required*[].namespaceSelector", FORM_NAMESPACE_SELECTOR},
    {ANY_POD, "affinity.*.preferred*[].podAffinityTerm.namespaceSelector", FORM_NAMESPACE_SELECTOR},
    {"NetworkPolicy", "spec.*gress[].*[].namespaceSelector", FORM_NAMESPACE_SELECTOR},
    {WEBHOOKS, "webhooks[].namespaceSelector", FORM_NAMESPACE_SELECTOR},
    {POLICIES, "spec.matchConstraints.namespaceSelector", FORM_NAMESPACE_SELECTOR},
    {POLICY_BINDINGS, "spec.matchResources.namespaceSelector", FORM_NAMESPACE_SELECTOR},
    {"ReferenceGrant", "spec.from[].namespace", FORM_NAMESPACE},
    {"OperatorGroup", "spec.targetNamespaces[]", FORM_NAMESPACE},

    /* cert-manager. */
    {"Certificate", "spec.dnsNames[]", FORM_HOST, NULL, ONE_OF_MANY, BAD_NAME},
    {"Certificate", "spec.commonName", FORM_HOST, NULL, ONE_OF_MANY, BAD_NAME},
    {"Certificate", "spec.issuerRef", FORM_OBJECT, "Issuer", 0, NO_ISSUE},
    {"Issuer", "spec.ca.secretName", FORM_NAME, "Secret", 0, "it will issue no certificates"},

    /* Prometheus Operator, and VictoriaMetrics' copies of its kinds. */
    {"ServiceMonitor VMServiceScrape", "spec", FORM_MONITOR, "Service", FIXABLE, NO_METRICS},
    {"PodMonitor VMPodScrape", "spec", FORM_MONITOR, "Pod", FIXABLE, NO_METRICS},
    {"Prometheus", "spec.alerting.alertmanagers[]", FORM_OBJECT, "Service", ONE_OF_MANY,
     "alerts will not be delivered"},
    {"Prometheus PrometheusAgent Alertmanager ThanosRuler", "spec.serviceAccountName", FORM_NAME,
     "ServiceAccount", 0, "its pods will not be created"},

    /* Gateway API. */
    {ROUTES, "spec.parentRefs[]", FORM_OBJECT, GATEWAY, 0, NO_ROUTE},
    {ROUTES, "spec.rules[].backendRefs[]", FORM_OBJECT, "Service", ONE_OF_MANY, NO_TRAFFIC},
    {ROUTES, "spec.rules[].filters[].requestMirror.backendRef", FORM_OBJECT, "Service", OPTIONAL, NO_MIRROR},
    {ROUTES, "spec.rules[].backendRefs[].filters[].requestMirror.backendRef", FORM_OBJECT, "Service",
     OPTIONAL, NO_MIRROR},
    {"Gateway", "spec.listeners[].tls.certificateRefs[]", FORM_OBJECT, "Secret", 0, NO_TLS},
    {"GatewayClass", "spec.parametersRef", FORM_OBJECT, NULL, 0, NO_PARAMETERS},

    /* Istio. Its principals are found as free text. */
    {"VirtualService", "spec.gateways[]", FORM_PATH, "Gateway.networking.istio.io", ONE_OF_MANY, NO_ROUTE},
    {"VirtualService", "spec.*[].match[].gateways[]", FORM_PATH, "Gateway.networking.istio.io",
     ONE_OF_MANY, NO_ROUTE},
    {"VirtualService", "spec.*[].route[].destination.host", FORM_HOST, NULL, 0, NO_TRAFFIC},
    {"DestinationRule", "spec.host", FORM_HOST, NULL, 0, "the rule will apply to nothing"},

    /* Flux. */
    {"HelmRelease", "spec.chart.spec.sourceRef", FORM_OBJECT, "HelmRepository", CROSSING, NO_SOURCE, FLUX},
    {"HelmRelease", "spec.chartRef", FORM_OBJECT, "OCIRepository", CROSSING, NO_SOURCE, FLUX},
    {"HelmRelease", "spec.dependsOn[]", FORM_OBJECT, "HelmRelease", CROSSING, NO_DEPENDENCY, FLUX},
    {"HelmRelease", "spec.valuesFrom[]", FORM_OBJECT, "ConfigMap", LENIENT, NO_RECONCILE, FLUX},
    {"Kustomization ImageUpdateAutomation", "spec.sourceRef", FORM_OBJECT, "GitRepository", CROSSING,
     NO_SOURCE, FLUX},
    {"Kustomization", "spec.dependsOn[]", FORM_OBJECT, "Kustomization", CROSSING, NO_DEPENDENCY, FLUX},
    {"Kustomization", "spec.postBuild.substituteFrom[]", FORM_OBJECT, "ConfigMap", LENIENT, NO_RECONCILE, FLUX},
    {"Kustomization HelmRelease", "spec.*.secretRef", FORM_OBJECT, "Secret", LENIENT, NO_RECONCILE, FLUX},
    {"Kustomization HelmRelease ImageRepository " FLUX_SOURCES, "spec.serviceAccountName", FORM_NAME,
     "ServiceAccount", LENIENT, NO_RECONCILE, FLUX},
    {"HelmChart", "spec.sourceRef", FORM_OBJECT, "HelmRepository", LENIENT, NO_SOURCE, FLUX},
    {"ImageRepository Provider Receiver " FLUX_SOURCES, "spec.**.*ecretRef", FORM_OBJECT, "Secret", LENIENT,
     NO_RECONCILE, FLUX},
    {"GitRepository", "spec.include[].repository", FORM_OBJECT, "GitRepository", LENIENT, NO_RECONCILE, FLUX},
    {"ArtifactGenerator", "spec.sources[]", FORM_OBJECT, "GitRepository", CROSSING, NO_SOURCE,
     .group_suffix = "fluxcd.io"},
    {"ImagePolicy", "spec.imageRepositoryRef", FORM_OBJECT, "ImageRepository", CROSSING, NO_RECONCILE, FLUX},
    {"Alert", "spec.providerRef", FORM_OBJECT, "Provider.notification.toolkit.fluxcd.io", LENIENT,
     "its alerts will not be sent", FLUX},
    {"Alert", "spec.eventSources[]", FORM_OBJECT, NULL, CROSSING | ONE_OF_MANY, NO_EVENTS, FLUX},
    {"Receiver", "spec.resources[]", FORM_OBJECT, NULL, CROSSING | ONE_OF_MANY, NO_EVENTS, FLUX},

    /* Routes in the values of a chart that is not opened. */
    {"HelmRelease", "spec.values.**.parentRefs[]", FORM_OBJECT, GATEWAY, LENIENT | IN_VALUES, NO_ROUTE, FLUX},
    {"Application", "spec.source.helm.valuesObject.**.parentRefs[]", FORM_OBJECT, GATEWAY,
     LENIENT | IN_VALUES, NO_ROUTE, .group_suffix = "argoproj.io"},

    /* Flagger. */
    {"Canary", "spec.analysis.metrics[].templateRef", FORM_OBJECT, "MetricTemplate", CROSSING,
     "its analysis will fail", .group_suffix = "flagger.app"},
    {"Canary", "spec.analysis.alerts[].providerRef", FORM_OBJECT, "AlertProvider", CROSSING,
     "its alerts will not be sent", .group_suffix = "flagger.app"},

    /* External Secrets. */
    {"ExternalSecret", "spec.secretStoreRef", FORM_OBJECT, "SecretStore", LENIENT, NO_SYNC, ESO},
    {"ExternalSecret", "spec.data*[].sourceRef.storeRef", FORM_OBJECT, "SecretStore", LENIENT, NO_SYNC, ESO},
    {"ExternalSecret", "spec.data*[].sourceRef.generatorRef", FORM_OBJECT, NULL, LENIENT, NO_SYNC, ESO},
    {"ExternalSecret", "spec.target.template.templateFrom[].configMap", FORM_OBJECT, "ConfigMap", LENIENT,
     NO_SYNC, ESO},
    {"ExternalSecret", "spec.target.template.templateFrom[].secret", FORM_OBJECT, "Secret", LENIENT, NO_SYNC, ESO},
    {"PushSecret", "spec.secretStoreRefs[]", FORM_OBJECT, "SecretStore", LENIENT, NO_SYNC, ESO},
    {"PushSecret", "spec.selector.secret", FORM_OBJECT, "Secret", LENIENT, NO_SYNC, ESO},
    {STORES, "spec.provider.**.*ecretRef", FORM_OBJECT, "Secret", LENIENT, NO_STORE, ESO},
    {STORES, "spec.provider.**.secretRef.*", FORM_OBJECT, "Secret", LENIENT, NO_STORE, ESO},
    {STORES, "spec.provider.**.serviceAccountRef", FORM_OBJECT, "ServiceAccount", LENIENT, NO_STORE, ESO},

    /* Other projects. */
    {"Subscription", "spec", FORM_OBJECT, "CatalogSource", 0, "the operator will not be installed",
     "source", "sourceNamespace"},
    {"ExtensionConfig", "spec.clientConfig.service", FORM_OBJECT, "Service", REQUIRED | FIXABLE,
     "every call to this extension will fail"},
    {"ScaledObject", "spec.scaleTargetRef", FORM_OBJECT, "Deployment", 0, NO_SCALING},
    {"VerticalPodAutoscaler", "spec.targetRef", FORM_OBJECT, NULL, 0, NO_SCALING},
    {0},
};

const struct reference_rule annotation_rules[] = {
    {NULL, "cert-manager.io/inject-ca-from", FORM_PATH, "Certificate", REQUIRED | FIXABLE | INJECTS_CA, NO_CA},
    {NULL, "cert-manager.io/inject-ca-from-secret", FORM_PATH, "Secret", REQUIRED | FIXABLE | INJECTS_CA, NO_CA},
    {NULL, "certmanager.k8s.io/inject-ca-from", FORM_PATH, "Certificate", REQUIRED | FIXABLE | INJECTS_CA, NO_CA},
    {NULL, "cert-manager.io/issuer", FORM_NAME, "Issuer", 0, NO_ISSUE},
    {NULL, "nginx.ingress.kubernetes.io/auth-secret", FORM_PATH, "Secret", 0, NO_AUTH},
    {NULL, "nginx.ingress.kubernetes.io/auth-tls-secret", FORM_PATH, "Secret", 0, NO_AUTH},
    {NULL, "nginx.ingress.kubernetes.io/proxy-ssl-secret", FORM_PATH, "Secret", 0, NO_AUTH},
    {0},
};
/* clang-format on */

bool rule_applies_to(const struct reference_rule *rule, const char *group, const char *kind)
{
    if (rule->group_suffix && !text_ends_with(group, rule->group_suffix))
        return false;
    size_t length = strlen(kind);
    if (!length)
        return false;
    for (const char *at = strstr(rule->kinds, kind); at; at = strstr(at + 1, kind)) {
        bool starts_word = at == rule->kinds || at[-1] == ' ';
        bool ends_word = at[length] == '\0' || at[length] == ' ';
        if (starts_word && ends_word)
            return true;
    }
    return false;
}

bool kind_refers_across(const char *kind)
{
    for (const struct reference_rule *rule = reference_rules; rule->path; rule++) {
        if (rule->form == FORM_NAME || !rule->effect || (rule->traits & LENIENT))
            continue;
        if (rule_applies_to(rule, rule->group_suffix, kind))
            return true;
    }
    return false;
}

bool rules_cover_group(const char *group)
{
    return TEXT_IS(text_or(group, ""), "", "apps", "batch", "autoscaling", "policy", "extensions",
                   "networking.k8s.io", "rbac.authorization.k8s.io", "storage.k8s.io",
                   "admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io",
                   "flowcontrol.apiserver.k8s.io");
}

static bool has_target(const struct reference_rule *rules, const char *kind)
{
    size_t length = strlen(kind);
    for (const struct reference_rule *rule = rules; rule->path; rule++)
        if (text_starts_with(rule->target, kind) && strcspn(rule->target, ".") == length)
            return true;
    return false;
}

bool is_target_of_rule(const char *kind)
{
    return has_target(reference_rules, kind) || has_target(annotation_rules, kind);
}

const struct generated_object *generated_object_of(const char *kind)
{
    static const struct generated_object rows[] = {
        {"Certificate", "Secret", "spec.secretName"},
        {"ExternalSecret", "Secret", "spec.target.name"},
        {"SealedSecret", "Secret"},
        {"ArtifactGenerator", "ExternalArtifact", "spec.artifacts"},
        {"Prometheus", "Service", NULL, "prometheus-operated"},
        {"Alertmanager", "Service", NULL, "alertmanager-operated"},
    };
    FOR_EACH_IN (row, rows)
        if (text_equal(row->maker, kind))
            return row;
    return NULL;
}

bool asks_for_copies(const char *annotation)
{
    return TEXT_IS(annotation, "reflector.v1.k8s.emberstack.com/reflection-allowed",
                   "replicator.v1.mittwald.de/replicate-to",
                   "replicator.v1.mittwald.de/replicate-to-matching", "kubed.appscode.com/sync");
}

/* Where `ending` starts in the key, ignoring case and word breaks; SIZE_MAX if it is absent. */
static size_t before_ending(const char *key, size_t length, const char *ending)
{
    for (size_t left = strlen(ending); left; left--, length--) {
        while (length && strchr("-_.", key[length - 1]))
            length--;
        if (!length || tolower((unsigned char)key[length - 1]) != ending[left - 1])
            return SIZE_MAX;
    }
    return length;
}

const char *kind_named_by(const char *key)
{
    static const char *const suffixes[] = {"s", "ref", "name"};
    static const struct {
        const char *ending, *kind;
    } endings[] = {
        {"secret", "Secret"},
        {"secretkey", "Secret"},
        {"sslcertificate", "Secret"},
        {"defaultcertificate", "Secret"},
        {"configmap", "ConfigMap"},
        {"configmapkey", "ConfigMap"},
        {"service", "Service"},
        {"svc", "Service"},
        {"serviceaccount", "ServiceAccount"},
    };
    key = text_or(key, "");
    size_t length = strlen(key);
    FOR_EACH_IN (suffix, suffixes)
        length = MIN(length, before_ending(key, length, *suffix));
    FOR_EACH_IN (row, endings)
        if (before_ending(key, length, row->ending) != SIZE_MAX)
            return row->kind;
    return NULL;
}

bool is_inert_key(const char *key)
{
    return TEXT_IS(key, "labels", "matchLabels", "managedFields", "ownerReferences", "image",
                   "caBundle", "binaryData", "description", "summary", "message", "runbook_url",
                   "example", "examples", "alm-examples", "openAPIV3Schema",
                   "kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original") ||
           text_ends_with(key, "/description") || text_ends_with(key, ".md") ||
           text_starts_with(key, "README");
}

bool is_descriptive_key(const char *key)
{
    return TEXT_IS(key, "metadata", "generate", "mutate", "validate", "source", "destination",
                   "match", "exclude", "patches", "ignoreDifferences", "target", "targets",
                   "labelSelector", "selector");
}
