#include "cmd/crdorphans/judge/deletions.h"
#include "tests/unit/crdorphans/fixture.h"

#define KUSTOMIZATION(spec, id)                                                                    \
    "Kustomization/k: {spec: {" spec "}, status: {inventory: {entries: [{id: '" id "'}]}}}, "
#define MAP(metadata) "ConfigMap/m: {metadata: {" metadata "}}"
#define APPLICATION(finalizers, server)                                                            \
    "Application/k: {metadata: {finalizers: [" finalizers                                          \
    "]}, spec: {destination: {server: '" server "'}}, "                                            \
    "status: {resources: [{kind: ConfigMap, namespace: ns, name: m}, {kind: ConfigMap}, {name: "   \
    "m}, "                                                                                         \
    "{group: apiextensions.k8s.io, kind: CustomResourceDefinition, name: ws.x.io}]}}, "
#define CASCADING "resources-finalizer.argocd.argoproj.io"
#define HERE "https://kubernetes.default.svc"

Test(gitops, a_deletion_follows_what_the_tool_would_prune)
{
    static const char *const cases[][2] = {
        {KUSTOMIZATION("prune: true", "ns_m__ConfigMap") MAP(""), "k=deleted m=deleted"},
        {KUSTOMIZATION("prune: false", "ns_m__ConfigMap") MAP(""), "k=deleted"},
        {KUSTOMIZATION("deletionPolicy: Delete", "ns_m__ConfigMap") MAP(""), "k=deleted m=deleted"},
        {KUSTOMIZATION("prune: true, deletionPolicy: Orphan", "ns_m__ConfigMap") MAP(""),
         "k=deleted"},
        {KUSTOMIZATION("prune: true, suspend: true", "ns_m__ConfigMap") MAP(""), "k=deleted"},
        {KUSTOMIZATION("prune: true, kubeConfig: {a: b}", "ns_m__ConfigMap") MAP(""), "k=deleted"},
        {KUSTOMIZATION("prune: true", "ns_m__ConfigMap")
             MAP("annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"),
         "k=deleted m=stays"},
        {KUSTOMIZATION("prune: true", "ns_m__ConfigMap")
             MAP("labels: {kustomize.toolkit.fluxcd.io/name: other}"),
         "k=deleted m=stays"},
        {KUSTOMIZATION("prune: true",
                       "_a__b_rbac.authorization.k8s.io_ClusterRole") "'ClusterRole/a:b': {}",
         "a:b=deleted k=deleted"},
        {KUSTOMIZATION("prune: true",
                       "_ws.x.io_apiextensions.k8s.io_CustomResourceDefinition") "W/w: {}",
         "k=deleted w=deleted ws.x.io=deleted"},
        {KUSTOMIZATION("prune: true", "nonsense") MAP(""), "k=deleted"},
        {APPLICATION(CASCADING, HERE) MAP(""), "k=deleted m=deleted ws.x.io=stays"},
        {APPLICATION("", HERE) MAP(""), "k=deleted"},
        {APPLICATION(CASCADING, "https://other") MAP(""), "k=deleted"},
    };
    FOR_EACH_IN (row, cases) {
        struct cascade cascade = {.arena = scratch(), .graph = owner_graph_of((*row)[0])};
        cascade_delete(&cascade, map_get(&cascade.graph->by_uid, "k"), NULL);
        expect_text((*row)[0], fates_of(&cascade), (*row)[1]);
    }
}

Test(gitops, a_helm_release_names_the_record_that_flux_would_uninstall)
{
    static const char *const cases[][2] = {
        {"", "ns/h"},
        {"spec: {targetNamespace: t}", "ns/t-h"},
        {"spec: {releaseName: r, storageNamespace: s}", "s/r"},
        {"spec: {releaseName: r}, status: {storageNamespace: s, history: [{name: old}]}", "s/old"},
        {"spec: {kubeConfig: {a: b}}", NULL},
    };
    FOR_EACH_IN (row, cases) {
        const char *yaml =
            text_format(scratch(), "{metadata: {namespace: ns, name: h}, %s}", (*row)[0]);
        expect_text(yaml, flux_release_key(scratch(), from_yaml(yaml)), (*row)[1]);
    }
}
