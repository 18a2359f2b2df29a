/* Faults that no single reference shows, each beside the healthy case that is nearest to it. */
#include "cmd/nsaudit/model/model.h"
#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define MOUNTS(ns) WORKLOAD("app", ns, "", "volumes: [{secret: {secretName: key}}]")
#define NAMES(flags)                                                                               \
    WORKLOAD(                                                                                      \
        "app", UNSET,                                                                              \
        "env: [{name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}], args: [" flags \
        "]",                                                                                       \
        "")
#define CA_FROM(ns)                                                                                \
    CORE("APIService", "it, annotations: {cert-manager.io/inject-ca-from-secret: " ns "/key}",     \
         UNSET, "")
#define CA_FIELD " APIService metadata.annotations.cert-manager.io/inject-ca-from-secret"
#define QUERY(labels) SERVICE("web", UNSET) CONFIG(UNSET, "a: 'up{" labels "} == 0'")
#define IN_CONFIG "warning suspect-reference ConfigMap data.a"
#define RULE(name, ns) OBJECT("monitoring.coreos.com/v1", "PrometheusRule", name, ns, "")

/* clang-format off */
static const struct {
    const char *yaml, *findings;
} cases[] = {
    {MOUNTS(UNSET) CA_FROM("vendor"), "error wrong-namespace" CA_FIELD},
    {NAMES("'--ca-secret-namespace=$(NS)', --ca-secret-name=key") CA_FROM("vendor"), "error wrong-namespace" CA_FIELD},
    {NAMES("--ca-secret-namespace=vendor, --ca-secret-name=key") CA_FROM("vendor"), ""},
    {MOUNTS(UNSET) CA_FROM(OURS), ""},
    {MOUNTS(UNSET) MOUNTS("own") CORE("Namespace", "own", UNSET, "") CA_FROM("own"), ""},
    {MOUNTS(UNSET) CUSTOM("Gateway", UNSET, "listeners: [{tls: {certificateRefs: [{name: key, namespace: certs}]}}]"),
     "warning suspect-reference Gateway spec.listeners[0].tls.certificateRefs[0].namespace"},

    {QUERY("job=\"web\",namespace=\"monitoring\""), IN_CONFIG},
    {QUERY("namespace=~\\\"vendor\\\", service = \\\"web\\\""), IN_CONFIG},
    {QUERY("job=\"kube-state-metrics\", deployment=\"app\", namespace=\"vendor\"") MOUNTS(UNSET), IN_CONFIG},
    {QUERY("job=\"web\",namespace=\"ours\""), ""},
    {QUERY("job=\"web\",namespace!=\"vendor\""), ""},
    {QUERY("job=\"web\",namespace=~\"vendor|ours\""), ""},
    {QUERY("job=\"web\",namespace=\"$namespace\""), ""},
    {QUERY("job=\"web\"} + up{namespace=\"vendor\""), ""},
    {QUERY("job=\"kubelet\",namespace=\"vendor\"") SERVICE("kubelet", UNSET), ""},

    {SERVICE("web", UNSET) CONFIG(UNSET, "a: 'http://web.vendor:80'"), IN_CONFIG},
    {SERVICE("web", UNSET) CONFIG(UNSET, "a: 'http://web.local:80 http://web.de'"), ""},

    {RULE("a", UNSET) RULE("b", UNSET) RULE("c", "monitoring"), "warning foreign-namespace PrometheusRule metadata.namespace"},
    {SERVICE("web", UNSET) RULE("b", "monitoring") RULE("c", "monitoring"), ""},
};
/* clang-format on */

Test(evidence, what_is_proved_is_an_error_and_a_new_doubt_passes_strict)
{
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        const struct object_index *index = index_from(arena, from_chart(arena, row->yaml), OURS);
        cr_expect_str_eq(findings_in(index), row->findings, "'%s' in\n%s", findings_in(index),
                         row->yaml);
        cr_expect_eq(fails_strict(index), text_starts_with(row->findings, "error"), "%s",
                     row->yaml);
    }
    arena_free(arena);
}

#define OPERATOR WORKLOAD("app", UNSET, "", "serviceAccountName: app") ACCOUNT("app", UNSET)
#define STRAY_CRD                                                                                  \
    CORE("CustomResourceDefinition", "pools.a.io", UNSET,                                          \
         "spec: {versions: [{name: v2, served: true}], conversion: {webhook: {clientConfig: "      \
         "{service: {name: gone, namespace: system}}}}}")
#define ON_CRD                                                                                     \
    " missing-service CustomResourceDefinition "                                                   \
    "spec.conversion.webhook.clientConfig.service.namespace"

Test(evidence, a_live_audit_reaches_the_crds_that_its_operator_serves)
{
    /* clang-format off */
    static const struct {
        const char *yaml, *findings;
    } served[] = {
        {SERVICE("app-webhook", UNSET) CLUSTER_GRANT(RULES("a.io", "pools", "'*'")), "error" ON_CRD},
        {CLUSTER_GRANT(RULES("a.io", "pools, pools/status", "watch, update")), "warning" ON_CRD},
        {SERVICE("app-webhook", UNSET) CLUSTER_GRANT(RULES("a.io", "pools", "get, watch")), ""},
        {SERVICE("app-webhook", UNSET) CLUSTER_GRANT(RULES("'*'", "'*'", "'*'")), ""},
    };
    /* clang-format on */
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, served) {
        const char *yaml = text_format(arena, "%s%s", OPERATOR STRAY_CRD, row->yaml);
        cr_expect_str_eq(findings_in(live_index_from(arena, yaml)), row->findings, "%s", yaml);
    }
    arena_free(arena);
}

#define FLUX(kind, ns, spec) OBJECT("x.toolkit.fluxcd.io/v1", kind, "it", ns, "spec: {" spec "}")
#define ESO(kind, ns, spec) OBJECT("external-secrets.io/v1", kind, "it", ns, "spec: {" spec "}")

Test(evidence, flux_and_external_secrets_look_where_they_are_told_or_else_at_home)
{
    /* clang-format off */
    static const struct {
        const char *yaml, *finding;
    } references[] = {
        {FLUX("HelmRepository", "NS", "") FLUX("HelmRelease", OURS, "chart: {spec: {sourceRef: {kind: HelmRepository, name: it}}}"), "HelmRelease spec.chart.spec.sourceRef.name"},
        {FLUX("GitRepository", OURS, "") FLUX("Kustomization", OURS, "sourceRef: {kind: GitRepository, name: it, namespace: NS}"), "Kustomization spec.sourceRef.namespace"},
        {FLUX("OCIRepository", "NS", "") FLUX("HelmRelease", OURS, "chartRef: {kind: OCIRepository, name: it}"), "HelmRelease spec.chartRef.name"},
        {FLUX("ArtifactGenerator", "NS", "artifacts: [{name: a}, {name: b}]") FLUX("Kustomization", OURS, "sourceRef: {kind: ExternalArtifact, name: b}"), "Kustomization spec.sourceRef.name"},
        {OBJECT("gateway.networking.k8s.io/v1", "Gateway", "it", OURS, "") CORE("Namespace", "apps", UNSET, "") FLUX("HelmRelease", "apps", "values: {route: {parentRefs: [{name: it, namespace: NS}, {name: it}]}}"),
         "HelmRelease spec.values.route.parentRefs[0].namespace"},
        {OBJECT("flagger.app/v1", "MetricTemplate", "it", "NS", "") OBJECT("flagger.app/v1", "Canary", "it", OURS, "spec: {analysis: {metrics: [{templateRef: {name: it}}]}}"),
         "Canary spec.analysis.metrics[0].templateRef.name"},
        {CONFIG("NS", "") FLUX("Kustomization", OURS, "postBuild: {substituteFrom: [{kind: ConfigMap, name: config}]}"), "Kustomization spec.postBuild.substituteFrom[0].name"},
        {SECRET("key", "NS") FLUX("GitRepository", OURS, "secretRef: {name: key}"), "GitRepository spec.secretRef.name"},
        {ESO("SecretStore", "NS", "") ESO("ExternalSecret", OURS, "secretStoreRef: {name: it}"), "ExternalSecret spec.secretStoreRef.name"},
        {SECRET("key", OURS) ESO("ClusterSecretStore", UNSET, "provider: {vault: {auth: {tokenSecretRef: {name: key, namespace: NS}}}}"),
         "ClusterSecretStore spec.provider.vault.auth.tokenSecretRef.namespace"},
    };
    /* clang-format on */
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, references) {
        cr_expect_str_eq(findings_on(arena, replace_all(arena, row->yaml, "NS", OURS)), "");
        const char *found = findings_on(arena, replace_all(arena, row->yaml, "NS", "other"));
        cr_expect(text_contains(found, row->finding), "'%s' in\n%s", found, row->yaml);
    }
    arena_free(arena);
}

Test(evidence, only_in_a_repository_does_a_reference_without_a_kind_go_by_its_name)
{
    struct arena *arena = arena_new();
    const char *yaml =
        CUSTOM("Pool", OURS, "") CUSTOM("Claim", OURS, "poolRef: {name: it, namespace: other}");
    struct root root = {.namespace = OURS, .documents = documents_from(arena, TEST_FILE, yaml)};
    struct roots roots = {0};
    VEC_ADD(arena, &roots, &root);
    cr_expect_str_eq(findings_in(index_of_roots(arena, &roots)),
                     "warning suspect-reference Claim spec.poolRef.namespace");
    cr_expect_str_eq(findings_on(arena, yaml), "");
    arena_free(arena);
}
