#include "tests/unit/crdwait/judge/apply/bundles.h"

#define CONFIG "MutatingWebhookConfiguration/"
#define WIDGETS TYPE("widgets", "Widget") RESOURCE_OF("Widget", "w", "")
#define ISSUER                                                                                     \
    TYPE("certificates", "Certificate")                                                            \
    SERVER("ca", "") CONTROLS("ca", "certificates") GUARD("ca", "example.com", "certificates", "")
#define CERTIFICATE RESOURCE_OF("Certificate", "tls", "secretName: tls, issuerRef: {name: root}")
#define SETTINGS IN_OP("v1", "ConfigMap", "settings", "")

/* "A < B": B is in a later wave. "A ready B", "A started B", "A free B": what B needs of A. */
static void expect_rule(const char *about, const struct bundle *bundle, const char *rule)
{
    struct strings words = strings_split(scratch(), rule, ' ');
    const struct step *first = step_named(bundle, words.items[0]);
    const struct step *second = step_named(bundle, words.items[2]);
    if (text_equal(words.items[1], "<")) {
        cr_expect(first->wave < second->wave, "%s: not %s", about, rule);
        return;
    }
    static const char *const names[] = {"free", "applied", "started", "ready"};
    size_t most = 0;
    FOR_EACH (need, &second->needs)
        if (need->step == first)
            most = MAX(most, (size_t)need->until + 1);
    expect_text(text_format(scratch(), "%s: %s", about, rule), names[most], words.items[1]);
}

/* clang-format off */
static const struct {
    const char *about, *bundle, *rules, *live;
} orders[] = {
    {"an operator and its resource",
     WIDGETS SERVER("m", "") CONTROLS("m", "widgets") GUARD("m", "example.com", "widgets", ""),
     "CustomResourceDefinition/widgets.example.com < Role/m|RoleBinding/m < Deployment/m|"
     "Service/m < Deployment/m|Deployment/m applied " CONFIG "m|" CONFIG "m ready Widget/w|"
     "Deployment/m ready Widget/w"},
    {"a controller with no webhook", WIDGETS RUNS("m", "", "") CONTROLS("m", "widgets") RUNS("app", "", ""),
     "Deployment/m ready Widget/w|Deployment/app free Widget/w|Deployment/m < Deployment/app"},
    {"the only Deployment, with no other clue", WIDGETS RUNS("m", "", ""), "Deployment/m ready Widget/w"},
    {"an operator that mounts a certificate",
     ISSUER CERTIFICATE WIDGETS TYPE("issuers", "Issuer") RESOURCE_OF("Issuer", "root", "")
     SERVER("m", MOUNTS("tls", "")) GUARD("m", "'*'", "widgets, issuers, certificates", ""),
     "Deployment/ca ready Certificate/tls|Certificate/tls < Deployment/m|Issuer/root < Certificate/tls|"
     "Issuer/root < " CONFIG "m|Deployment/m ready Widget/w"},
    {"a certificate in the environment",
     ISSUER CERTIFICATE SERVER("m", "initContainers: [{envFrom: [{secretRef: {name: tls}}]}]") GUARD("m", "''", "pods", ""),
     "Certificate/tls < Deployment/m"},
    {"a webhook on its own Deployment", SERVER("m", "") GUARD("m", "apps", "deployments", "") RUNS("app", "", ""),
     "Deployment/m applied " CONFIG "m|Deployment/m ready Deployment/app"},
    {"a webhook on its own pods, and another operator's",
     ISSUER SERVER("m", "") GUARD("m", "''", "pods", "") RUNS("app", "", ""),
     "Deployment/m started " CONFIG "m|Deployment/ca started " CONFIG "m|" CONFIG "m ready Deployment/app"},
    {"a webhook that leaves out its own namespace",
     SERVER("m", "") GUARD("m", "''", "pods", "namespaceSelector: {matchLabels: {inject: 'on'}}"),
     "Deployment/m applied " CONFIG "m"},
    {"a webhook on everything, endpoints too", SERVER("m", "") GUARD("m", "'*'", "'*'", ""),
     "Deployment/m ready " CONFIG "m|Service/m ready " CONFIG "m"},
    {"a ConfigMap that is guarded", SERVER("m", "") GUARD("m", "''", "configmaps", "") SETTINGS,
     "Deployment/m ready ConfigMap/settings"},
    {"a ConfigMap that is guarded, and that the operator names",
     SERVER("m", "initContainers: [{args: [--config=op/settings]}]") GUARD("m", "''", "configmaps", "") SETTINGS,
     "ConfigMap/settings < Deployment/m"},
    {"a ConfigMap beside the operator", SERVER("m", "") GUARD("m", "example.com", "widgets", "") SETTINGS,
     "ConfigMap/settings < Deployment/m"},
    {"a ConfigMap that a registered webhook guards", SERVER("m", "") SETTINGS,
     "ConfigMap/settings free Deployment/m", GUARD("m", "''", "configmaps", "")},
    {"a stub", WIDGETS RUNS("m", "", "") CONTROLS("m", "widgets") STUB("m") RUNS("app", "", ""),
     CONFIG "m < Deployment/m|" CONFIG "m ready Widget/w|" CONFIG "m ready Deployment/app"},
    {"an operator that registers its webhook itself",
     RUNS("m", "", "") MAY("m", "admissionregistration.k8s.io", "mutatingwebhookconfigurations", "create") RUNS("app", "", ""),
     "Deployment/m ready Deployment/app"},
    {"a Job that makes the operator's Secret",
     SERVER("m", MOUNTS("tls", "")) GUARD("m", "''", "pods", "") MAY("certs", "''", "secrets", "create")
     IN_OP("batch/v1", "Job", "certs", "spec: {template: {spec: {serviceAccountName: certs, containers: [{name: main}]}}}")
     IN_OP("batch/v1", "Job", "work", "spec: {template: {spec: {serviceAccountName: work, containers: [{name: main}]}}}"),
     "RoleBinding/certs < Job/certs|Job/certs < Deployment/m|Job/certs started " CONFIG "m|Deployment/m ready Job/work"},
    {"a database that the operator calls",
     SERVER("m", "initContainers: [{args: ['--db=db.op:5432', --mode=app]}]") GUARD("m", "''", "pods", "") SERVER("db", "") SERVER("app", ""),
     "Deployment/db < Deployment/m|Deployment/m ready Deployment/app"},
    {"a conversion webhook",
     CRD_OF("widgets", "example.com", "kind: Widget", "",
            "conversion: {strategy: Webhook, webhook: {clientConfig: {service: {namespace: op, name: m}}}}", "")
     RESOURCE_OF("Widget", "w", "") SERVER("m", "") RUNS("app", "", ""),
     "Deployment/m ready Widget/w"},
    {"a reference", WIDGETS RESOURCE_OF("Widget", "scaler", "targetRef: {kind: Widget, name: w}"),
     "Widget/w < Widget/scaler"},
    {"an operator that mounts its own certificate, but need not",
     TYPE("certificates", "Certificate") CERTIFICATE RUNS("ca", MOUNTS("tls", "optional: true"), "") CONTROLS("ca", "certificates"),
     "Deployment/ca ready Certificate/tls"},
    {"an operator that mounts its own certificate, and has the Secret",
     TYPE("certificates", "Certificate") CERTIFICATE RUNS("ca", MOUNTS("tls", ""), "") CONTROLS("ca", "certificates"),
     "Deployment/ca ready Certificate/tls", IN_OP("v1", "Secret", "tls", "")},
};

static const struct {
    const char *about;
    struct world world;
    const char *codes, *parts;
} refusals[] = {
    {"an operator that needs its own certificate",
     {.file = TYPE("certificates", "Certificate") CERTIFICATE SERVER("ca", MOUNTS("tls", "")) GUARD("ca", "example.com", "certificates", "")},
     "dependency-cycle",
     "deployment/ca -n op needs the Secret 'tls' of certificate.example.com/tls -n op\n"
     "certificate.example.com/tls -n op must pass the webhook 'ca' of deployment/ca -n op"},
    {"two operators that need each other",
     {.file = TYPE("certificates", "Certificate") CERTIFICATE TYPE("sealedsecrets", "SealedSecret") RESOURCE_OF("SealedSecret", "key", "")
              RUNS("ca", MOUNTS("key", ""), "") CONTROLS("ca", "certificates") RUNS("m", MOUNTS("tls", ""), "") CONTROLS("m", "sealedsecrets")},
     "dependency-cycle", "sealedsecret.example.com/key -n op is reconciled by deployment/m|is reconciled by deployment/ca"},
    {"a kind that Kubernetes lacks", {.file = OBJECT("v1", "Configmap", "x", "")}, "version-not-served", "did you mean 'ConfigMap'"},
    {"a version that it has dropped", {.file = OBJECT("apps/v1beta1", "Deployment", "x", "")}, "version-not-served", "it has apps/v1"},
    {"a version that the bundle's CRD lacks", {.file = TYPE("widgets", "Widget") OBJECT("example.com/v2", "Widget", "w", "")},
     "version-not-served", "does not serve version v2"},
    {"a type that an operator may create", {.file = RESOURCE_OF("Gadget", "g", "")}, ""},
    {"a missing namespace", {.file = DOCUMENT("v1", "Secret", "metadata: {name: x, namespace: gone}")},
     "namespace-missing", "fix: kubectl create namespace gone"},
    {"two copies that differ", {.file = SETTINGS SETTINGS IN_OP("v1", "ConfigMap", "settings", "data: {a: b}")}, "object-repeated"},
#define DYING CRD_OF("gadgets", "other.io", "kind: Gadget", "deletionTimestamp: '2026-01-01T00:00:00Z'", "", ESTABLISHED)
    {"a terminating CRD of the bundle", {.file = DYING, .live = DYING}, "crd-terminating", "fix: kubectl crdorphans scan gadgets.other.io"},
    {"its operator alone", {.file = RUNS("m", "", "") MAY("m", "other.io", "gadgets", "watch"), .live = DYING},
     "crd-terminating", "would start deployment/m"},
    {"its operator, whose role is in the cluster", {.file = RUNS("m", "", ""), .live = DYING MAY("m", "other.io", "gadgets", "watch")},
     "crd-terminating", "would start deployment/m"},
    {"another CRD of its group", {.file = CRD_OF("parts", "other.io", "kind: Part", "", "", ""), .live = DYING}, "crd-terminating"},
    {"another operator", {.file = WIDGETS RUNS("m", "", "") CONTROLS("m", "widgets"), .live = DYING}, ""},
    {"CRDs that may not be read", {.file = WIDGETS, .forbidden = "customresourcedefinitions"}, "forbidden", "cannot tell"},
    {"no CRD and no operator to read them for", {.file = SETTINGS, .forbidden = "customresourcedefinitions"}, ""},
};
/* clang-format on */

static const char *with_namespaces(const char *live)
{
    return text_format(scratch(), NAMESPACES_EXIST "%s", text_or(live, ""));
}

Test(apply_needs, orders_a_bundle_the_same_however_it_is_shuffled)
{
    FOR_EACH_IN (row, orders) {
        struct world world = {.file = row->bundle, .live = with_namespaces(row->live)};
        struct planned first = plan_of(&world, 0);
        expect_findings(row->about, &first.findings, "", NULL);
        struct strings rules = strings_split(scratch(), row->rules, '|');
        FOR_EACH (rule, &rules)
            expect_rule(row->about, &first.bundle, *rule);
        for (unsigned seed = 1; seed <= 5; seed++) {
            struct planned other = plan_of(&world, seed);
            expect_text(row->about, names_of(&other.bundle.steps), names_of(&first.bundle.steps));
        }
    }
}

Test(apply_needs, refuses_before_the_first_write)
{
    FOR_EACH_IN (row, refusals) {
        struct world world = row->world;
        world.live = with_namespaces(world.live);
        struct planned planned = plan_of(&world, 0);
        expect_findings(row->about, &planned.findings, row->codes, row->parts);
    }
}
