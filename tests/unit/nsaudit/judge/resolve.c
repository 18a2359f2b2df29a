#include "cmd/nsaudit/model/model.h"
#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define SVC SERVICE("web", UNSET)
#define SA ACCOUNT("app", UNSET)
#define AUTH_READER "extension-apiserver-authentication-reader"
#define HOOK_FIELD "ValidatingWebhookConfiguration webhooks[0].clientConfig.service.namespace"
#define ARGUMENT "Deployment spec.template.spec.containers[0].args"
#define MOUNTS_KEY "volumes: [{secret: {secretName: key}}]"
#define FRONT(app, ns) CORE("Service", app, ns, "spec: {selector: {app: " app "}}")
#define AGENT                                                                                      \
    FRONT("agent", UNSET)                                                                          \
    WORKLOAD("agent", UNSET, "envFrom: [{configMapRef: {name: config}}]", "")

/* clang-format off */
static const char *const legitimate[] = {
    SA ROLE_BINDING("kube-system", AUTH_READER, SUBJECT("app", OURS)),
    SA RBAC("Role", "kube-system", "") ROLE_BINDING("kube-system", "access", SUBJECT("app", OURS)),
    BINDING(SUBJECT("horizontal-pod-autoscaler", "kube-system")),
    SA BINDING(SUBJECT("prometheus", "monitoring")),
    SA BINDING("{kind: Group, name: app, namespace: other}"),
    SVC WEBHOOK("kubernetes", "default"),
    SERVICE("kube-dns", UNSET) CONFIG(UNSET, "dns: kube-dns.kube-system.svc"),
    SVC CONFIG(UNSET, "a: 'web.$(POD_NAMESPACE).svc', b: 'https://web.com', c: /etc/web.default"),
    SVC CONFIG(UNSET, "README.md: see web.default.svc, a: \"# web.default.svc\\nb: 1\""),
    SVC WORKLOAD("app", UNSET, "env: [{name: NO_PROXY, value: web.other.svc}], image: other/web", ""),
    SVC WORKLOAD("app", UNSET, "args: [--leader-election-namespace=kube-system, --dir=other/web]", ""),
    SVC WORKLOAD("app", UNSET, "env: [{name: DD_SERVICE, value: web.eu-west}, {name: A_SECRET, value: other/web}]", ""),
    SVC CONFIG(UNSET, "a: 'http://api-service:80/web', b: 'path: kube-system/web', c: 'the service default/web'"),
    SECRET("key", UNSET) WORKLOAD("app", UNSET, "env: [{name: A_SECRET, value: x9z/key}], args: [--secret=a-b/c]", ""),
    SVC WORKLOAD("app", UNSET, "env: [{name: OTEL_SERVICE_NAME, value: web}, {name: OTEL_SERVICE_NAMESPACE, value: default}]", ""),
    SVC WORKLOAD("app", UNSET, "args: [--namespace=default, --service=web, --lock-namespace=default, --lock-name=web]", ""),
    SVC CORE("Ingress", "web", UNSET, "spec: {rules: [{host: web.monitoring}], tls: [{hosts: [web.monitoring]}]}"),
    SVC CUSTOM("Dashboard", UNSET, "ingress: {hostname: web.monitoring}"),
    SVC CORE("Secret", "url", UNSET, "stringData: {url: web.other.svc}"),
    CORE("Service", "web", UNSET, "spec: {externalName: web.other.svc}") CONFIG(UNSET, "a: web.other.svc"),
    WORKLOAD("app", UNSET, "", "") CORE("Service", "etcd", "kube-system", "spec: {selector: {component: etcd}}"),
    WORKLOAD("app", UNSET, "", "") CUSTOM("PodMonitor", "monitoring", "selector: {matchLabels: {app: app}}, namespaceSelector: {any: true}"),
    WORKLOAD("app", UNSET, "", "") CUSTOM("PodMonitor", "monitoring", "selector: {matchLabels: {app: app}}, namespaceSelector: {matchNames: [a, ours]}"),
    CORE("Namespace", "fixed", UNSET, "") ACCOUNT("app", "fixed") WORKLOAD("app", "fixed", "", "serviceAccountName: app") BINDING(SUBJECT("app", "fixed")),
    SA CORE("Namespace", "own", UNSET, "") CONFIG("own", ""),
    SA ACCOUNT("app", "own") CORE("Namespace", "own", UNSET, "") BINDING(SUBJECT("app", "own")),
    CONFIG(UNSET, "") CUSTOM("ClusterPolicy", "ignored", "generate: {kind: ConfigMap, name: config, namespace: other}"),
    CONFIG(UNSET, "") CUSTOM("ClusterPolicy", "ignored", "mutate: {patchStrategicMerge: {kind: ConfigMap, name: config, namespace: other}}"),
    CONFIG(UNSET, "") CUSTOM("Copy", UNSET, "source: {kind: ConfigMap, name: config, namespace: other}"),
    OBJECT("networking.istio.io/v1", "Gateway", "gate", UNSET, "") CUSTOM("HTTPRoute", UNSET, "parentRefs: [{name: gate, namespace: other}]"),
    SVC CORE("CustomResourceDefinition", "a", UNSET, "spec: {versions: [{schema: {openAPIV3Schema: {default: web.other.svc}}}]}"),
};

static const struct {
    const char *yaml, *findings;
} faulty[] = {
    {SA ROLE_BINDING(UNSET, AUTH_READER, SUBJECT("app", OURS)), "error well-known-namespace RoleBinding metadata.namespace"},
    {CONFIG(UNSET, "api: kubernetes.ours.svc"), "error well-known-namespace ConfigMap data.api"},
    {SVC WEBHOOK("webhook-service", "system"), "error missing-service " HOOK_FIELD},
    {WEBHOOK("webhook-service", "system"), "warning missing-service " HOOK_FIELD},
    {SVC WEBHOOK("web", "''"), "error empty-namespace " HOOK_FIELD},
    {SA BINDING(SUBJECT("app", "")), "error empty-namespace ClusterRoleBinding subjects[0].namespace"},
    {SA BINDING("{kind: ServiceAccount, name: app}"), "warning empty-namespace ClusterRoleBinding subjects[0].namespace"},
    {CORE("APIService", "it, annotations: {cert-manager.io/inject-ca-from: cert}", UNSET, ""),
     "error empty-namespace APIService metadata.annotations.cert-manager.io/inject-ca-from"},
    {SECRET("key", "away") WORKLOAD("app", UNSET, "", "volumes: [{csi: {nodePublishSecretRef: {name: key}}}]"),
     "error pinned-namespace Secret metadata.namespace"},
    {SVC CUSTOM("HTTPRoute", UNSET, "rules: [{backendRefs: [{filters: [{requestMirror: {backendRef: {name: web, namespace: other}}}]}]}]"),
     "warning suspect-reference HTTPRoute spec.rules[0].backendRefs[0].filters[0].requestMirror.backendRef.namespace"},
    {SVC CONFIG(UNSET, "a: web..svc"), "error empty-namespace ConfigMap data.a"},
    {SVC CONFIG(UNSET, "a: 'http://web.web:80'"), "error wrong-namespace ConfigMap data.a"},
    {SVC CONFIG(UNSET, "a: 'host: web.web-system'"), "error wrong-namespace ConfigMap data.a"},
    {SVC CONFIG(UNSET, "PEER_HOSTS: 'web,web.default'"), "error wrong-namespace ConfigMap data.PEER_HOSTS"},
    {SVC WORKLOAD("app", UNSET, "env: [{name: PUBLISH_SERVICE, value: other/web}]", ""),
     "warning suspect-reference Deployment spec.template.spec.containers[0].env[0].value"},
    {SVC CONFIG(UNSET, "a: 'publishedService: kube-system/web'"), "warning suspect-reference ConfigMap data.a"},
    {SVC WORKLOAD("app", UNSET, "args: ['run -v --backend-service=other/web -x']", ""), "error wrong-namespace " ARGUMENT "[0]"},
    {SVC WORKLOAD("app", UNSET, "args: [--publish-service, other/web]", ""), "error wrong-namespace " ARGUMENT "[1]"},
    {SVC WORKLOAD("app", UNSET, "args: [--host, web.default]", ""), "error wrong-namespace " ARGUMENT "[1]"},
    {SVC WORKLOAD("app", UNSET, "args: [--hook-service-name=web, --hook-namespace, default]", ""), "warning suspect-reference " ARGUMENT "[2]"},
    {CONFIG(UNSET, "") WORKLOAD("app", UNSET, "env: [{name: CONFIG_MAP_NAMESPACE, value: default}, {name: CONFIG_MAP, value: config}]", ""),
     "warning suspect-reference Deployment spec.template.spec.containers[0].env[0].value"},
    {SECRET("key", UNSET) CUSTOM("Store", UNSET, "tls_secret_name: kube-system/key"), "warning suspect-reference Store spec.tls_secret_name"},
    {SA CONFIG("other", ""), "warning foreign-namespace ConfigMap metadata.namespace"},
    {SVC WEBHOOK("web", "'${NAMESPACE}'"), "warning suspect-reference " HOOK_FIELD},
    {SVC WEBHOOK("web", "CHANGE-ME"), "warning suspect-reference " HOOK_FIELD},
    {SVC WEBHOOK("web", "<namespace>"), "warning suspect-reference " HOOK_FIELD},
    {SVC WEBHOOK("web", "Ours"), "error wrong-namespace " HOOK_FIELD},
    {SERVICE("web", "'${NAMESPACE}'") WEBHOOK("web", OURS), "warning suspect-reference " HOOK_FIELD},
    {SA BINDING(SUBJECT("app", OURS) ", " SUBJECT("app", "other")), "warning suspect-reference ClusterRoleBinding subjects[1].namespace"},
    {SVC CONFIG(UNSET, "peers: web.ours.svc web.other.svc"), "warning suspect-reference ConfigMap data.peers"},
    {SVC CONFIG(UNSET, "peers: web-0.web.ours.svc web-1.web.other.svc"), "error wrong-namespace ConfigMap data.peers"},
    {SECRET("key", UNSET) CUSTOM("Store", UNSET, "tokenSecretRef: {name: key, namespace: other}"),
     "warning suspect-reference Store spec.tokenSecretRef.namespace"},
    {WORKLOAD("app", UNSET, "", "") BINDING(SUBJECT("default", "default")), "warning suspect-reference ClusterRoleBinding subjects[0].namespace"},
    {CORE("Service", "x-web-admin, labels: {app.kubernetes.io/instance: x}", UNSET, "") CONFIG(UNSET, "a: web-admin.other.svc"),
     "warning suspect-reference ConfigMap data.a"},
    {SVC CONFIG(UNSET, "a: web.other.svc.example.com"), "warning suspect-reference ConfigMap data.a"},
    {SVC CONFIG(UNSET, "a: web.eu.svc.clusterset.local, b: web.ours.svc.clusterset.local"), "warning suspect-reference ConfigMap data.a"},
    {SVC CONFIG(UNSET, "a: web.other.svc.corp.example, b: web.ours.svc.corp.example"), "error wrong-namespace ConfigMap data.a"},
    {SVC CONFIG(UNSET, "a: web.other.svc.cluster.local."), "error wrong-namespace ConfigMap data.a"},
    {SVC CONFIG(UNSET, "a: 'web.other.svc.$(DOMAIN)'"), "error wrong-namespace ConfigMap data.a"},
    {CONFIG(UNSET, "api: kubernetes.eu.svc.example.com"), ""},
    {FRONT("agent", UNSET) WORKLOAD("agent", UNSET, "args: [--export=agent.central.svc]", ""),
     "warning suspect-reference Deployment spec.template.spec.containers[0].args[0]"},
    {AGENT CONFIG(UNSET, "a: 'forward agent.central.svc'"),
     "warning suspect-reference ConfigMap data.a"},
    {FRONT("agent", UNSET) WORKLOAD("agent", UNSET, "", "") WORKLOAD("app", UNSET, "args: [--export=agent.central.svc]", ""),
     "error wrong-namespace Deployment spec.template.spec.containers[0].args[0]"},
    {AGENT CONFIG(UNSET, "a: \"exporters:\\n  otlp:\\n\\n    endpoint: agent.central.svc\""), "warning suspect-reference ConfigMap data.a"},
    {AGENT CONFIG(UNSET, "a: \"exporters:\\n  log: 1\\n# for exporters\\naddress: agent.away.svc\""), "error wrong-namespace ConfigMap data.a"},
    /* A workload with a Secret of its own, which the files do not hold. */
    {WORKLOAD("web", UNSET, "", MOUNTS_KEY) SECRET("key", UNSET) WORKLOAD("billing", "billing", "", MOUNTS_KEY),
     "warning suspect-reference Deployment spec.template.spec.volumes[0].secret.secretName; warning foreign-namespace Deployment metadata.namespace"},
    /* Another tenant's account must not get these permissions. */
    {SA RBAC("RoleBinding", UNSET, "subjects: [" SUBJECT("app", OURS) "]") RBAC("RoleBinding", "tenant", "subjects: [" SUBJECT("app", "tenant") "]"),
     "warning suspect-reference RoleBinding subjects[0].namespace"},
    /* The Service must stay with the pods that it selects. */
    {CORE("Service", "cni, labels: {app: cni}", "kube-system", "spec: {selector: {app: cni}}") CUSTOM("ServiceMonitor", UNSET, "selector: {matchLabels: {app: cni}}"),
     "error pinned-namespace ServiceMonitor metadata.namespace"},
    {ACCOUNT("app", "away") WORKLOAD("app", "fixed", "", "serviceAccountName: app") FRONT("app", "fixed"),
     "error pinned-namespace ServiceAccount metadata.namespace"},
    /* The account stays with its workload, so it is the binding that is wrong. */
    {ACCOUNT("app", "fixed") WORKLOAD("app", "fixed", "", "serviceAccountName: app") BINDING(SUBJECT("app", OURS)),
     "error wrong-namespace ClusterRoleBinding subjects[0].namespace"},
};
/* clang-format on */

Test(resolve, legitimate_references_are_quiet)
{
    struct arena *arena = arena_new();
    FOR_EACH_IN (yaml, legitimate) {
        const char *findings = findings_on(arena, from_chart(arena, *yaml));
        cr_expect(!*findings, "%s in\n%s", findings, *yaml);
    }
    arena_free(arena);
}

Test(resolve, each_rule_gives_its_code_and_severity)
{
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, faulty) {
        const char *findings = findings_on(arena, row->yaml);
        cr_expect(text_equal(findings, row->findings), "%s in\n%s", findings, row->yaml);
    }
    arena_free(arena);
}

Test(resolve, the_same_name_in_another_application_is_an_error_only_within_one_chart)
{
    struct arena *arena = arena_new();
    const char *two_applications = WORKLOAD("shop", "shop", "", MOUNTS_KEY) SECRET("key", "shop")
        WORKLOAD("blog", "blog", "", MOUNTS_KEY) FRONT("blog", "blog");
    cr_expect_str_eq(findings_on(arena, two_applications),
                     "warning suspect-reference Deployment "
                     "spec.template.spec.volumes[0].secret.secretName");
    cr_expect(
        text_starts_with(findings_on(arena, from_chart(arena, two_applications)),
                         "error pinned-namespace Deployment metadata.namespace; warning foreign"));
    arena_free(arena);
}

Test(resolve, the_install_namespace_is_inferred)
{
    static const struct {
        const char *yaml, *namespace;
    } cases[] = {
        {SVC, "default"},
        {WORKLOAD("app", "shop", "", "") CONFIG("other", "") SECRET("key", "other"), "shop"},
        {SA CONFIG("monitoring", "") BINDING(SUBJECT("app", "shop")), "shop"},
        {ROLE_BINDING(UNSET, AUTH_READER, ""), "kube-system"},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases)
        cr_expect_str_eq(index_from(arena, row->yaml, NULL)->install_namespace, row->namespace);
    arena_free(arena);
}

Test(resolve, a_guess_that_nothing_supports_makes_no_error)
{
    struct arena *arena = arena_new();
    const char *examples = SA BINDING(SUBJECT("app", "default")) WORKLOAD("game", "game", "", "");
    const struct {
        const char *yaml;
        enum severity severity;
    } cases[] = {
        {examples, SEVERITY_WARNING},
        {from_chart(arena, examples), SEVERITY_ERROR},
        {text_format(arena, "%s%s", examples, SVC WEBHOOK("web", "game")), SEVERITY_ERROR},
    };
    FOR_EACH_IN (row, cases) {
        struct problems problems = problems_find(index_from(arena, row->yaml, NULL));
        cr_assert_eq(problems.count, 1, "%s", row->yaml);
        cr_expect_eq(problems.items[0].finding.severity, row->severity, "%s", row->yaml);
    }
    arena_free(arena);
}

Test(resolve, a_reference_to_the_install_namespace_is_not_sent_after_a_misplaced_target)
{
    struct arena *arena = arena_new();
    const char *yaml = from_chart(
        arena,
        CUSTOM("PodMonitor", UNSET,
               "selector: {matchLabels: {app: db}}, namespaceSelector: {matchNames: [ours]}")
            WORKLOAD("db", "away", "", "imagePullSecrets: [{name: outside}]") FRONT("db", UNSET));
    cr_expect_str_eq(findings_on(arena, yaml),
                     "error pinned-namespace Deployment metadata.namespace");
    cr_expect_str_eq(fix_yaml(arena, yaml).sources.items[0]->text, yaml);
    arena_free(arena);
}

Test(resolve, a_source_comment_without_a_chart_names_no_install)
{
    struct arena *arena = arena_new();
    const struct object_index *index =
        index_from(arena, "# Source: crds/all.yaml\n{apiVersion: v1, kind: A}\n" SVC, OURS);
    FOR_EACH (object, &index->objects) {
        cr_expect(object_is_under_crds(*object));
        cr_expect_null((*object)->install);
    }
    cr_expect_eq(index->objects.count, 2);
    arena_free(arena);
}

Test(resolve, a_source_comment_under_crds_covers_the_documents_after_it)
{
    struct arena *arena = arena_new();
    const struct object_index *index = index_from(
        arena,
        "# Source: a/charts/b/crds/all.yaml\n{apiVersion: v1, kind: A}\n" SVC
        "---\n# Source: a/templates/crds/one.yaml\n\n---\n{apiVersion: v1, kind: A}\n" SA,
        OURS);
    cr_expect(object_is_under_crds(index->objects.items[1]));
    cr_expect_str_eq(index->objects.items[2]->file.template, "a/templates/crds/one.yaml");
    cr_expect_not(object_is_under_crds(index->objects.items[2]));
    cr_expect_null(index->objects.items[3]->file.template);
    arena_free(arena);
}

Test(resolve, many_objects_of_one_name_are_sampled_without_changing_the_finding)
{
    static const struct {
        const char *others, *namespace;
    } cases[] = {
        {"", NULL},
        {SERVICE("web", "unused"), "unused"},
        {SERVICE("web", OURS) CONFIG(OURS, "a: web.ours.svc"), OURS},
        {SERVICE("web", "unused") SERVICE("web", "idle"), NULL},
    };
    struct arena *arena = arena_new();
    struct buf teams = buf_new(arena);
    for (int i = 0; i < 100; i++)
        buf_add(&teams, replace_all(arena, SERVICE("web", "team") CONFIG("team", "a: web.team.svc"),
                                    "team", text_format(arena, "team%d", i)));
    FOR_EACH_IN (row, cases) {
        const char *yaml = text_format(arena, "%s%s%s", buf_text(&teams), row->others,
                                       CONFIG("client", "a: web.gone.svc"));
        struct problems problems = problems_find(index_from(arena, yaml, OURS));
        const struct problem *problem = &problems.items[0];
        cr_expect_str_eq(problem->object->id.namespace, "client");
        cr_expect_eq(problem->finding.severity, *row->others ? SEVERITY_ERROR : SEVERITY_WARNING);
        cr_expect(problem->namespace == row->namespace ||
                      text_equal(problem->namespace, row->namespace),
                  "%s", row->others);
        cr_expect_lt(problem->elsewhere.count, 20);
    }
    arena_free(arena);
}

#define OPERATOR(ns) ACCOUNT("app", ns) WORKLOAD("app", ns, "", "serviceAccountName: app")

Test(resolve, a_second_install_that_took_a_live_binding_is_a_warning)
{
    static const struct {
        const char *yaml;
        size_t warnings;
    } cases[] = {
        {OPERATOR(OURS) OPERATOR("second") BINDING(SUBJECT("app", "second")), 1},
        {OPERATOR(OURS) OPERATOR("second") BINDING(SUBJECT("app", "second"))
             BINDING(SUBJECT("app", OURS)),
         0},
        {OPERATOR(OURS) ACCOUNT("app", "second") BINDING(SUBJECT("app", "second")), 0},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct object_index *index = index_from(arena, row->yaml, OURS);
        index->is_live = true;
        struct problems problems = problems_find(index);
        cr_expect_eq(problems.count, row->warnings, "%s", row->yaml);
        FOR_EACH (problem, &problems)
            cr_expect_eq(problem->finding.severity, SEVERITY_WARNING);
    }
    arena_free(arena);
}

#define SUBJECT_FIELD "ClusterRoleBinding subjects[0].namespace"

Test(resolve, a_live_reference_counts_if_either_end_is_in_scope)
{
    /* clang-format off */
    static const struct {
        const char *yaml, *findings;
    } cases[] = {
        {SA BINDING(SUBJECT("app", "old")), "error wrong-namespace " SUBJECT_FIELD},
        {ACCOUNT("app", "other") BINDING(SUBJECT("app", "old")), ""},
        {SA ACCOUNT("app", "other") BINDING(SUBJECT("app", "old")), "warning suspect-reference " SUBJECT_FIELD},
        {SVC WEBHOOK("web", "old"), "error wrong-namespace " HOOK_FIELD},
        {WEBHOOK("web", "old"), ""},
        {SECRET("key", "other") WORKLOAD("app", OURS, "", MOUNTS_KEY),
         "warning missing-target Deployment spec.template.spec.volumes[0].secret.secretName"},
        {WORKLOAD("app", OURS, "", MOUNTS_KEY), ""},
    };
    /* clang-format on */
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        const char *findings = findings_in(live_index_from(arena, row->yaml));
        cr_expect(text_equal(findings, row->findings), "'%s' in\n%s", findings, row->yaml);
    }
    arena_free(arena);
}

Test(resolve, a_template_is_an_error_under_crds_since_helm_never_fills_it_in)
{
    static const struct {
        const char *path, *findings;
    } cases[] = {
        {"chart/crds/a.yaml", "error wrong-namespace " HOOK_FIELD},
        {"chart/templates/a.yaml", "warning suspect-reference " HOOK_FIELD},
        {"chart/templates/crds/a.yaml", "warning suspect-reference " HOOK_FIELD},
    };
    struct arena *arena = arena_new();
    const char *yaml = SVC WEBHOOK("web", "'{{ .Release.Namespace }}'");
    FOR_EACH_IN (row, cases) {
        struct documents documents = documents_from(arena, row->path, yaml);
        const char *findings = findings_in(index_of_documents(arena, &documents, OURS));
        cr_expect_str_eq(findings, row->findings, "%s", row->path);
    }
    arena_free(arena);
}
