#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define SVC SERVICE("web", AT_HOME)
#define SA ACCOUNT("app", AT_HOME)
#define AUTH_READER "extension-apiserver-authentication-reader"
#define HOOK_FIELD "ValidatingWebhookConfiguration webhooks[0].clientConfig.service.namespace"
#define ARGUMENT "Deployment spec.template.spec.containers[0].args"
#define MOUNTS_KEY "volumes: [{secret: {secretName: key}}]"
#define FRONT(app, ns) CORE("Service", app, ns, "spec: {selector: {app: " app "}}")
#define AGENT                                                                                      \
    FRONT("agent", AT_HOME)                                                                        \
    WORKLOAD("agent", AT_HOME, "envFrom: [{configMapRef: {name: config}}]", "")

/* clang-format off */
static const char *const legitimate[] = {
    SA ROLE_BINDING("kube-system", AUTH_READER, SUBJECT("app", HOME)),
    SA RBAC("Role", "kube-system", "") ROLE_BINDING("kube-system", "rights", SUBJECT("app", HOME)),
    BINDING(SUBJECT("horizontal-pod-autoscaler", "kube-system")),
    SA BINDING(SUBJECT("prometheus", "monitoring")),
    SA BINDING("{kind: Group, name: app, namespace: other}"),
    SVC WEBHOOK("kubernetes", "default"),
    SERVICE("kube-dns", AT_HOME) CONFIG(AT_HOME, "dns: kube-dns.kube-system.svc"),
    SVC CONFIG(AT_HOME, "a: 'web.$(POD_NAMESPACE).svc', b: 'https://web.com', c: /etc/web.default"),
    SVC CONFIG(AT_HOME, "README.md: see web.default.svc, a: \"# web.default.svc\\nb: 1\""),
    SVC WORKLOAD("app", AT_HOME, "env: [{name: NO_PROXY, value: web.other.svc}], image: other/web", ""),
    SVC WORKLOAD("app", AT_HOME, "args: [--leader-election-namespace=kube-system, --dir=other/web]", ""),
    SVC WORKLOAD("app", AT_HOME, "env: [{name: DD_SERVICE, value: web.eu-west}, {name: A_SECRET, value: other/web}]", ""),
    SVC CONFIG(AT_HOME, "a: 'http://api-service:80/web', b: 'path: kube-system/web', c: 'the service default/web'"),
    SECRET("key", AT_HOME) WORKLOAD("app", AT_HOME, "env: [{name: A_SECRET, value: x9z/key}], args: [--secret=a-b/c]", ""),
    SVC WORKLOAD("app", AT_HOME, "env: [{name: OTEL_SERVICE_NAME, value: web}, {name: OTEL_SERVICE_NAMESPACE, value: default}]", ""),
    SVC WORKLOAD("app", AT_HOME, "args: [--namespace=default, --service=web, --lock-namespace=default, --lock-name=web]", ""),
    SVC CORE("Ingress", "web", AT_HOME, "spec: {rules: [{host: web.monitoring}], tls: [{hosts: [web.monitoring]}]}"),
    SVC CUSTOM("Dashboard", AT_HOME, "ingress: {hostname: web.monitoring}"),
    SVC CORE("Secret", "url", AT_HOME, "stringData: {url: web.other.svc}"),
    CORE("Service", "web", AT_HOME, "spec: {externalName: web.other.svc}") CONFIG(AT_HOME, "a: web.other.svc"),
    WORKLOAD("app", AT_HOME, "", "") CORE("Service", "etcd", "kube-system", "spec: {selector: {component: etcd}}"),
    WORKLOAD("app", AT_HOME, "", "") CUSTOM("PodMonitor", "monitoring", "selector: {matchLabels: {app: app}}, namespaceSelector: {any: true}"),
    WORKLOAD("app", AT_HOME, "", "") CUSTOM("PodMonitor", "monitoring", "selector: {matchLabels: {app: app}}, namespaceSelector: {matchNames: [a, home]}"),
    ACCOUNT("app", "fixed") WORKLOAD("app", "fixed", "", "serviceAccountName: app") BINDING(SUBJECT("app", "fixed")),
    SA CORE("Namespace", "own", AT_HOME, "") CONFIG("own", ""),
    SA ACCOUNT("app", "own") CORE("Namespace", "own", AT_HOME, "") BINDING(SUBJECT("app", "own")),
    CONFIG(AT_HOME, "") CUSTOM("ClusterPolicy", "ignored", "generate: {kind: ConfigMap, name: config, namespace: other}"),
    CONFIG(AT_HOME, "") CUSTOM("ClusterPolicy", "ignored", "mutate: {patchStrategicMerge: {kind: ConfigMap, name: config, namespace: other}}"),
    CONFIG(AT_HOME, "") CUSTOM("Copy", AT_HOME, "source: {kind: ConfigMap, name: config, namespace: other}"),
    OBJECT("networking.istio.io/v1", "Gateway", "gate", AT_HOME, "") CUSTOM("HTTPRoute", AT_HOME, "parentRefs: [{name: gate, namespace: other}]"),
    SVC CORE("CustomResourceDefinition", "a", AT_HOME, "spec: {versions: [{schema: {openAPIV3Schema: {default: web.other.svc}}}]}"),
};

static const struct {
    const char *yaml, *verdicts;
} judged[] = {
    {SA ROLE_BINDING(AT_HOME, AUTH_READER, SUBJECT("app", HOME)), "error well-known-namespace RoleBinding metadata.namespace"},
    {CONFIG(AT_HOME, "api: kubernetes.home.svc"), "error well-known-namespace ConfigMap data.api"},
    {SVC WEBHOOK("webhook-service", "system"), "error missing-service " HOOK_FIELD},
    {WEBHOOK("webhook-service", "system"), "warning missing-service " HOOK_FIELD},
    {SVC WEBHOOK("web", "''"), "error empty-namespace " HOOK_FIELD},
    {SA BINDING(SUBJECT("app", "")), "error empty-namespace ClusterRoleBinding subjects[0].namespace"},
    {SA BINDING("{kind: ServiceAccount, name: app}"), "warning empty-namespace ClusterRoleBinding subjects[0].namespace"},
    {CORE("APIService", "it, annotations: {cert-manager.io/inject-ca-from: cert}", AT_HOME, ""),
     "error empty-namespace APIService metadata.annotations.cert-manager.io/inject-ca-from"},
    {SECRET("key", "away") WORKLOAD("app", AT_HOME, "", "volumes: [{csi: {nodePublishSecretRef: {name: key}}}]"),
     "error pinned-namespace Secret metadata.namespace"},
    {SVC CUSTOM("HTTPRoute", AT_HOME, "rules: [{backendRefs: [{filters: [{requestMirror: {backendRef: {name: web, namespace: other}}}]}]}]"),
     "warning suspect-reference HTTPRoute spec.rules[0].backendRefs[0].filters[0].requestMirror.backendRef.namespace"},
    {SVC CONFIG(AT_HOME, "a: web..svc"), "error empty-namespace ConfigMap data.a"},
    {SVC CONFIG(AT_HOME, "a: 'http://web.web:80'"), "error wrong-namespace ConfigMap data.a"},
    {SVC CONFIG(AT_HOME, "a: 'host: web.web-system'"), "error wrong-namespace ConfigMap data.a"},
    {SVC CONFIG(AT_HOME, "PEER_HOSTS: 'web,web.default'"), "error wrong-namespace ConfigMap data.PEER_HOSTS"},
    {SVC WORKLOAD("app", AT_HOME, "env: [{name: PUBLISH_SERVICE, value: other/web}]", ""),
     "warning suspect-reference Deployment spec.template.spec.containers[0].env[0].value"},
    {SVC CONFIG(AT_HOME, "a: 'publishedService: kube-system/web'"), "warning suspect-reference ConfigMap data.a"},
    {SVC WORKLOAD("app", AT_HOME, "args: ['run -v --backend-service=other/web -x']", ""), "error wrong-namespace " ARGUMENT "[0]"},
    {SVC WORKLOAD("app", AT_HOME, "args: [--publish-service, other/web]", ""), "error wrong-namespace " ARGUMENT "[1]"},
    {SVC WORKLOAD("app", AT_HOME, "args: [--host, web.default]", ""), "error wrong-namespace " ARGUMENT "[1]"},
    {SVC WORKLOAD("app", AT_HOME, "args: [--hook-service-name=web, --hook-namespace, default]", ""), "warning suspect-reference " ARGUMENT "[2]"},
    {CONFIG(AT_HOME, "") WORKLOAD("app", AT_HOME, "env: [{name: CONFIG_MAP_NAMESPACE, value: default}, {name: CONFIG_MAP, value: config}]", ""),
     "warning suspect-reference Deployment spec.template.spec.containers[0].env[0].value"},
    {SECRET("key", AT_HOME) CUSTOM("Store", AT_HOME, "tls_secret_name: kube-system/key"), "warning suspect-reference Store spec.tls_secret_name"},
    {SA CONFIG("other", ""), "warning foreign-namespace ConfigMap metadata.namespace"},
    {SVC WEBHOOK("web", "'${NAMESPACE}'"), "warning suspect-reference " HOOK_FIELD},
    {SVC WEBHOOK("web", "CHANGE-ME"), "warning suspect-reference " HOOK_FIELD},
    {SVC WEBHOOK("web", "<namespace>"), "warning suspect-reference " HOOK_FIELD},
    {SVC WEBHOOK("web", "Home"), "error wrong-namespace " HOOK_FIELD},
    {SERVICE("web", "'${NAMESPACE}'") WEBHOOK("web", HOME), "warning suspect-reference " HOOK_FIELD},
    {SA BINDING(SUBJECT("app", HOME) ", " SUBJECT("app", "other")), "warning suspect-reference ClusterRoleBinding subjects[1].namespace"},
    {SVC CONFIG(AT_HOME, "peers: web.home.svc web.other.svc"), "warning suspect-reference ConfigMap data.peers"},
    {SVC CONFIG(AT_HOME, "peers: web-0.web.home.svc web-1.web.other.svc"), "error wrong-namespace ConfigMap data.peers"},
    {SECRET("key", AT_HOME) CUSTOM("Store", AT_HOME, "tokenSecretRef: {name: key, namespace: other}"),
     "warning suspect-reference Store spec.tokenSecretRef.namespace"},
    {WORKLOAD("app", AT_HOME, "", "") BINDING(SUBJECT("default", "default")), "warning suspect-reference ClusterRoleBinding subjects[0].namespace"},
    {CORE("Service", "x-web-admin, labels: {app.kubernetes.io/instance: x}", AT_HOME, "") CONFIG(AT_HOME, "a: web-admin.other.svc"),
     "warning suspect-reference ConfigMap data.a"},
    {SVC CONFIG(AT_HOME, "a: web.other.svc.example.com"), "warning suspect-reference ConfigMap data.a"},
    {SVC CONFIG(AT_HOME, "a: web.eu.svc.clusterset.local, b: web.home.svc.clusterset.local"), "warning suspect-reference ConfigMap data.a"},
    {SVC CONFIG(AT_HOME, "a: web.other.svc.corp.example, b: web.home.svc.corp.example"), "error wrong-namespace ConfigMap data.a"},
    {SVC CONFIG(AT_HOME, "a: web.other.svc.cluster.local."), "error wrong-namespace ConfigMap data.a"},
    {SVC CONFIG(AT_HOME, "a: 'web.other.svc.$(DOMAIN)'"), "error wrong-namespace ConfigMap data.a"},
    {CONFIG(AT_HOME, "api: kubernetes.eu.svc.example.com"), ""},
    {FRONT("agent", AT_HOME) WORKLOAD("agent", AT_HOME, "args: [--export=agent.central.svc]", ""),
     "warning suspect-reference Deployment spec.template.spec.containers[0].args[0]"},
    {AGENT CONFIG(AT_HOME, "a: 'forward agent.central.svc'"),
     "warning suspect-reference ConfigMap data.a"},
    {FRONT("agent", AT_HOME) WORKLOAD("agent", AT_HOME, "", "") WORKLOAD("app", AT_HOME, "args: [--export=agent.central.svc]", ""),
     "error wrong-namespace Deployment spec.template.spec.containers[0].args[0]"},
    {AGENT CONFIG(AT_HOME, "a: \"exporters:\\n  otlp:\\n\\n    endpoint: agent.central.svc\""), "warning suspect-reference ConfigMap data.a"},
    {AGENT CONFIG(AT_HOME, "a: \"exporters:\\n  log: 1\\n# for exporters\\naddress: agent.away.svc\""), "error wrong-namespace ConfigMap data.a"},
    /* A workload with a Secret of its own, which the files do not hold. */
    {WORKLOAD("web", AT_HOME, "", MOUNTS_KEY) SECRET("key", AT_HOME) WORKLOAD("billing", "billing", "", MOUNTS_KEY),
     "warning suspect-reference Deployment spec.template.spec.volumes[0].secret.secretName; warning foreign-namespace Deployment metadata.namespace"},
    /* Another tenant's account must not get these rights. */
    {SA RBAC("RoleBinding", AT_HOME, "subjects: [" SUBJECT("app", HOME) "]") RBAC("RoleBinding", "tenant", "subjects: [" SUBJECT("app", "tenant") "]"),
     "warning suspect-reference RoleBinding subjects[0].namespace"},
    /* The Service must stay with the pods that it selects. */
    {CORE("Service", "cni, labels: {app: cni}", "kube-system", "spec: {selector: {app: cni}}") CUSTOM("ServiceMonitor", AT_HOME, "selector: {matchLabels: {app: cni}}"),
     "error pinned-namespace ServiceMonitor metadata.namespace"},
    {ACCOUNT("app", "away") WORKLOAD("app", "fixed", "", "serviceAccountName: app") FRONT("app", "fixed"),
     "error pinned-namespace ServiceAccount metadata.namespace"},
    /* The account stays with its workload, so it is the binding that is wrong. */
    {ACCOUNT("app", "fixed") WORKLOAD("app", "fixed", "", "serviceAccountName: app") BINDING(SUBJECT("app", HOME)),
     "error wrong-namespace ClusterRoleBinding subjects[0].namespace"},
};
/* clang-format on */

Test(verdict, legitimate_references_are_quiet)
{
    struct arena *arena = arena_new();
    FOR_EACH_IN (yaml, legitimate) {
        const char *verdicts = verdicts_on(arena, from_chart(arena, *yaml));
        cr_expect(!*verdicts, "%s in\n%s", verdicts, *yaml);
    }
    arena_free(arena);
}

Test(verdict, each_rule_gives_its_code_and_severity)
{
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, judged) {
        const char *verdicts = verdicts_on(arena, row->yaml);
        cr_expect(text_equal(verdicts, row->verdicts), "%s in\n%s", verdicts, row->yaml);
    }
    arena_free(arena);
}

Test(verdict, a_namesake_in_another_application_is_an_error_only_within_one_chart)
{
    struct arena *arena = arena_new();
    const char *two_applications = WORKLOAD("shop", "shop", "", MOUNTS_KEY) SECRET("key", "shop")
        WORKLOAD("blog", "blog", "", MOUNTS_KEY) FRONT("blog", "blog");
    cr_expect_str_eq(verdicts_on(arena, two_applications),
                     "warning suspect-reference Deployment "
                     "spec.template.spec.volumes[0].secret.secretName");
    cr_expect_str_eq(verdicts_on(arena, from_chart(arena, two_applications)),
                     "error pinned-namespace Deployment metadata.namespace");
    arena_free(arena);
}

Test(verdict, the_home_namespace_is_inferred)
{
    static const struct {
        const char *yaml, *home;
    } cases[] = {
        {SVC, "default"},
        {WORKLOAD("app", "shop", "", "") CONFIG("other", "") SECRET("key", "other"), "shop"},
        {SA CONFIG("monitoring", "") BINDING(SUBJECT("app", "shop")), "shop"},
        {ROLE_BINDING(AT_HOME, AUTH_READER, ""), "kube-system"},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases)
        cr_expect_str_eq(inventory_from(arena, row->yaml, NULL)->home, row->home);
    arena_free(arena);
}

Test(verdict, a_guess_that_nothing_supports_makes_no_error)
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
        struct problems problems = problems_find(inventory_from(arena, row->yaml, NULL));
        cr_assert_eq(problems.count, 1, "%s", row->yaml);
        cr_expect_eq(problems.items[0].finding.severity, row->severity, "%s", row->yaml);
    }
    arena_free(arena);
}

Test(verdict, a_reference_to_home_is_not_sent_after_a_stray)
{
    struct arena *arena = arena_new();
    const char *yaml = from_chart(
        arena,
        CUSTOM("PodMonitor", AT_HOME,
               "selector: {matchLabels: {app: db}}, namespaceSelector: {matchNames: [home]}")
            WORKLOAD("db", "away", "", "imagePullSecrets: [{name: outside}]") FRONT("db", AT_HOME));
    cr_expect_str_eq(verdicts_on(arena, yaml),
                     "error pinned-namespace Deployment metadata.namespace");
    cr_expect_str_eq(mend(arena, yaml).sources.items[0]->text, yaml);
    arena_free(arena);
}

Test(verdict, a_source_comment_under_crds_covers_the_documents_after_it)
{
    struct arena *arena = arena_new();
    const struct inventory *inventory = inventory_from(
        arena,
        "# Source: a/charts/b/crds/all.yaml\n{apiVersion: v1, kind: A}\n" SVC
        "---\n# Source: a/templates/crds/one.yaml\n\n---\n{apiVersion: v1, kind: A}\n" SA,
        HOME);
    cr_expect(object_is_under_crds(inventory->objects.items[1]));
    cr_expect_str_eq(inventory->objects.items[2]->template, "a/templates/crds/one.yaml");
    cr_expect_not(object_is_under_crds(inventory->objects.items[2]));
    cr_expect_null(inventory->objects.items[3]->template);
    arena_free(arena);
}

Test(verdict, a_crowd_of_namesakes_is_sampled_without_changing_the_verdict)
{
    static const struct {
        const char *others, *namespace;
    } cases[] = {
        {"", NULL},
        {SERVICE("web", "unused"), "unused"},
        {SERVICE("web", HOME) CONFIG(HOME, "a: web.home.svc"), HOME},
        {SERVICE("web", "unused") SERVICE("web", "idle"), NULL},
    };
    struct arena *arena = arena_new();
    struct buf crowd = buf_new(arena);
    for (int i = 0; i < 100; i++)
        buf_add(&crowd, replace_all(arena, SERVICE("web", "team") CONFIG("team", "a: web.team.svc"),
                                    "team", text_format(arena, "team%d", i)));
    FOR_EACH_IN (row, cases) {
        const char *yaml = text_format(arena, "%s%s%s", buf_text(&crowd), row->others,
                                       CONFIG("client", "a: web.gone.svc"));
        struct problems problems = problems_find(inventory_from(arena, yaml, HOME));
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

Test(verdict, a_second_install_that_took_a_live_binding_is_a_warning)
{
    static const struct {
        const char *yaml;
        size_t warnings;
    } cases[] = {
        {OPERATOR(HOME) OPERATOR("second") BINDING(SUBJECT("app", "second")), 1},
        {OPERATOR(HOME) OPERATOR("second") BINDING(SUBJECT("app", "second"))
             BINDING(SUBJECT("app", HOME)),
         0},
        {OPERATOR(HOME) ACCOUNT("app", "second") BINDING(SUBJECT("app", "second")), 0},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct inventory *inventory = inventory_from(arena, row->yaml, HOME);
        inventory->is_live = true;
        struct problems problems = problems_find(inventory);
        cr_expect_eq(problems.count, row->warnings, "%s", row->yaml);
        FOR_EACH (problem, &problems)
            cr_expect_eq(problem->finding.severity, SEVERITY_WARNING);
    }
    arena_free(arena);
}
