#include "tests/unit/crdwait/fixture.h"

#include "cmd/crdwait/judge/service_trace.h"

#define REPLIES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define DENIED_BY(name) "400 admission webhook \"" name "\" denied the request: no"
#define CALL_FAILED(name, why)                                                                     \
    "500 Internal error occurred: failed calling webhook \"" name "\": " why

Test(verdict, names_the_first_stage_that_fails)
{
    static const struct {
        const char *typed, *live, *codes;
    } cases[] = {
        {"widgets.example.com", "", "crd-missing"},
        {"widgets.example.com", WIDGET_CRD_WITH("]", ""), "crd-not-established"},
        {"Widget",
         WIDGET_CRD_WITH("]", "{type: NamesAccepted, status: 'False', reason: KindConflict}"),
         "name-conflict"},
        {"widgets.v2.example.com", WIDGET_CRD, "version-not-served"},
        {"Widget.v2.example.com", WIDGET_CRD, "version-not-served"},
        {"widget", WIDGET_CRD, "no-controller"},
    };
    FOR_EACH_IN (row, cases) {
        struct world world = {.spec.stage = STAGE_READY, .live = row->live};
        struct error err;
        cr_assert(spec_add_name(scratch(), &world.spec, row->typed, &err));
        struct verdict verdict = judge_world(&world);
        expect_text(row->typed, codes_of(&verdict), row->codes);
    }
}

Test(verdict, grades_each_hook_by_how_far_the_dry_run_got)
{
    const struct {
        const char *reply, *grades; /* of m1, m2, v1, v2; at a url, unproved is unchecked */
    } cases[] = {
        {"201", "proved|proved|proved|proved"},
        {"409 widgets.example.com \"w\" already exists", "proved|proved|proved|proved"},
        {"403 w is forbidden: exceeded quota: none, requested: 1", "proved|proved|proved|proved"},
        {"422 Widget \"w\" is invalid: spec: Required value", "proved|proved|unchecked|unchecked"},
        {"422 w is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no",
         "proved|proved|unchecked|unchecked"},
        {DENIED_BY("m1"), "proved|unchecked|unchecked|unchecked"},
        {DENIED_BY("v2"), "proved|proved|unchecked|proved"},
        {CALL_FAILED("m2", "EOF"), "proved|down|unchecked|unchecked"},
        {"400 strict decoding error: unknown field", "unchecked|unchecked|unchecked|unchecked"},
        {"404 namespaces \"shop\" not found", "unchecked|unchecked|unchecked|unchecked"},
    };
    FOR_EACH_IN (row, cases) {
        struct world world = {
            .spec.stage = STAGE_ADMITTED,
            .live = WIDGET_CRD HOOK("Validating", "v1", "") HOOK("Mutating", "m2", "")
                HOOK("Mutating", "m1", "") HOOK("Validating", "v2", ""),
            .replies = REPLIES(row->reply),
        };
        struct verdict verdict = judge_world(&world);
        struct strings grades = {0};
        FOR_EACH (hook, &verdict.plan.hooks)
            VEC_ADD(scratch(), &grades, grade_names[hook->grade]);
        expect_text(row->reply, joined(grades), row->grades);
    }
}

Test(verdict, a_pass_proves_only_a_hook_that_had_to_answer)
{
    static const char *const worlds[] = {
        WIDGET_CRD HOOK("Mutating", "m", "failurePolicy: Ignore"),
        WIDGET_CRD HOOK("Mutating", "m", "matchConditions: [{}]"),
        WIDGET_CRD HOOK("Mutating", "m", "namespaceSelector: {matchLabels: {unreadable: x}}"),
    };
    FOR_EACH_IN (live, worlds) {
        struct verdict verdict =
            judge_world(&(struct world){.spec.stage = STAGE_ADMITTED, .live = *live});
        expect_text(*live, codes_of(&verdict), "webhook-unchecked");
    }
}

Test(verdict, plans_a_probe_for_each_hook_that_the_first_would_miss)
{
#define ON(operation, version)                                                                     \
    "rules: [{apiGroups: ['*'], apiVersions: [" version                                            \
    "], resources: [widgets], operations: [" operation "]}]"
#define TWO_VERSIONS WIDGET_CRD_WITH(", {name: v2, served: true}]", ESTABLISHED)
    static const struct {
        const char *live, *probes;
    } cases[] = {
        {WIDGET_CRD HOOK("Mutating", "m", ""), "made-up v1"},
        {WIDGET_CRD HOOK("Mutating", "m", "objectSelector: {matchLabels: {a: b}}"),
         "made-up v1|made-up v1 a=b"},
        {WIDGET_CRD HOOK("Mutating", "m", ON("UPDATE", "v1")), "made-up v1|stored v1"},
        {TWO_VERSIONS HOOK("Mutating", "m", ON("CREATE", "v2")), "made-up v1"},
        {TWO_VERSIONS HOOK("Mutating", "m", "matchPolicy: Exact, " ON("CREATE", "v2")),
         "made-up v1|made-up v2"},
        {WIDGET_CRD_WITH(", {name: v2, served: true}], conversion: {strategy: Webhook}",
                         ESTABLISHED),
         "made-up v1|made-up v2|read v2"},
    };
    static const char *const kinds[] = {"sample", "made-up", "stored", "read"};
    FOR_EACH_IN (row, cases) {
        struct verdict verdict =
            judge_world(&(struct world){.spec.stage = STAGE_ADMITTED, .live = row->live});
        struct buf probes = buf_new(scratch());
        FOR_EACH (probe, &verdict.plan) {
            buf_separate(&probes, "|");
            buf_format(&probes, "%s %s", kinds[probe->kind], probe->attributes.version);
            FOR_EACH (label, &probe->attributes.labels)
                buf_format(&probes, " %s=%s", label->key, label->value);
        }
        expect_text(row->live, buf_text(&probes), row->probes);
    }
}

Test(verdict, tells_the_faults_of_a_call_apart)
{
    static const struct {
        const char *error, *code;
    } cases[] = {
        {"service \"x\" not found", "webhook-service-missing"},
        {"no service port 9 found for service \"x\"", "webhook-port-wrong"},
        {"no endpoints available for service \"x\"", "webhook-no-endpoints"},
        {"dial tcp 127.0.0.9:443: connect: connection refused", "webhook-refused"},
        {"x509: certificate signed by unknown authority", "webhook-ca-wrong"},
        {"x509: certificate has expired or is not yet valid", "webhook-certificate-expired"},
        {"x509: certificate is valid for a, not b", "webhook-certificate-name"},
        {"context deadline exceeded", "webhook-timeout"},
        {"the server could not find the requested resource", "webhook-failing"},
    };
    FOR_EACH_IN (row, cases)
        expect_text(row->error, call_fault(NULL, NULL, row->error)->code, row->code);
}

Test(verdict, guesses_the_controller_from_rights_that_name_the_group)
{
#define HOLDER(role, rule, status)                                                                 \
    "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: " role "},"    \
    " rules: [" rule "]}\n---\n"                                                                   \
    "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b,"            \
    " namespace: " role "}, roleRef: {kind: ClusterRole, name: " role "},"                         \
    " subjects: [{kind: ServiceAccount, name: default}]}\n---\n"                                   \
    "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, namespace: " role "},"            \
    " status: {" status "}}\n---\n"
#define OPERATOR(rule, status) HOLDER("op", rule, status)
#define WRITER "{apiGroups: [example.com], resources: ['*/status'], verbs: [patch]}"
    static const struct {
        const char *live, *codes;
    } cases[] = {
        {WIDGET_CRD OPERATOR(WRITER, ""), "controller-unavailable"},
        {WIDGET_CRD OPERATOR(WRITER, "availableReplicas: 1"), ""},
        {WIDGET_CRD OPERATOR(WRITER, "availableReplicas: 1, replicas: 2, updatedReplicas: 1"),
         "controller-unavailable"},
        {WIDGET_CRD OPERATOR("{apiGroups: [example.com], resources: [widgets], verbs: [watch]}",
                             ""),
         "controller-unavailable"},
        {WIDGET_CRD OPERATOR("{apiGroups: [example.com], resources: [widgets], verbs: [create]}",
                             ""),
         "no-controller"},
        {WIDGET_CRD OPERATOR(WRITER, "") HOLDER("edit", WRITER, "availableReplicas: 1"),
         "controller-unavailable"},
        {WIDGET_CRD HOLDER("admin", WRITER, ""), "no-controller"},
        {WIDGET_CRD OPERATOR("{apiGroups: ['*'], resources: ['*'], verbs: ['*']}", ""),
         "no-controller"},
    };
    FOR_EACH_IN (row, cases) {
        struct verdict verdict =
            judge_world(&(struct world){.spec.stage = STAGE_READY, .live = row->live});
        expect_text(row->live, codes_of(&verdict), row->codes);
    }
}

#define WIDGET(version)                                                                            \
    "{apiVersion: example.com/" version ", kind: Widget, metadata: {name: w}}\n---\n"

Test(verdict, a_required_hook_must_apply)
{
    static const struct {
        const char *name, *live, *codes;
    } cases[] = {
        {"m", WIDGET_CRD HOOK("Mutating", "m", ""), ""},
        {"m", WIDGET_CRD HOOK("Mutating", "m", "objectSelector: {matchLabels: {a: b}}"),
         "webhook-missing"},
        {"", WIDGET_CRD HOOK("Mutating", "m", "objectSelector: {matchLabels: {a: b}}"),
         "webhook-missing"},
    };
    FOR_EACH_IN (row, cases) {
        struct world world = {
            .spec.stage = STAGE_ADMITTED, .live = row->live, .file = WIDGET("v1")};
        VEC_ADD(scratch(), &world.spec.required_webhooks, row->name);
        struct verdict verdict = judge_world(&world);
        expect_text(row->live, codes_of(&verdict), row->codes);
        FOR_EACH (finding, &verdict.findings)
            cr_expect(text_contains(finding->message, "its selectors"), "%s", finding->message);
    }
}

Test(verdict, an_ignore_hook_counts_if_it_selects_a_label_that_the_file_lacks)
{
    static const char *const cases[][2] = {{"b", "webhook-unchecked"}, {"c", ""}};
    FOR_EACH_IN (row, cases) {
        struct world world = {
            .spec.stage = STAGE_ADMITTED,
            .live = WIDGET_CRD HOOK("Validating", "v",
                                    "failurePolicy: Ignore, objectSelector: {matchLabels: {a: b}}"),
            .file = WIDGET("v1"),
        };
        VEC_ADD(scratch(), &world.final_labels, (struct label){"a", (*row)[0]});
        struct verdict verdict = judge_world(&world);
        expect_text((*row)[0], codes_of(&verdict), (*row)[1]);
    }
}

Test(verdict, a_hook_that_takes_the_users_object_may_choke_on_a_made_up_one)
{
    const struct {
        const char *file, *second_reply;
        enum grade grade;
    } cases[] = {
        {WIDGET("v1"), CALL_FAILED("v", "EOF"), GRADE_PROVED},
        {WIDGET("v1"), CALL_FAILED("v", "connection refused"), GRADE_DOWN},
        {NULL, CALL_FAILED("v", "EOF"), GRADE_DOWN},
    };
    FOR_EACH_IN (row, cases) {
        struct verdict verdict = judge_world(&(struct world){
            .spec.stage = STAGE_ADMITTED,
            .live = WIDGET_CRD_WITH(", {name: v2, served: true}], conversion: {strategy: Webhook}",
                                    ESTABLISHED) HOOK("Validating", "v", ""),
            .file = row->file,
            .replies = REPLIES("201", row->second_reply, "200"),
        });
        cr_expect_eq(verdict.plan.hooks.items[0].grade, row->grade, "%s", row->second_reply);
    }
}

Test(verdict, the_users_object_tries_conversion_where_it_can)
{
    struct verdict verdict = judge_world(&(struct world){
        .spec.stage = STAGE_ADMITTED,
        .live = WIDGET_CRD_WITH(", {name: v2, served: true}, {name: v3, served: true}], "
                                "conversion: {strategy: Webhook}",
                                ESTABLISHED),
        .file = WIDGET("v1") WIDGET("v3"),
    });
    FOR_EACH (probe, &verdict.plan)
        cr_expect_neq(probe->kind, PROBE_SYNTHETIC);
}

Test(verdict, an_aggregated_type_need_not_offer_a_list)
{
    static const char *const cases[][2] = {
        {"405 the server does not allow this method", ""},
        {"404 the server could not find the requested resource", ""},
        {"503 service unavailable", "api-unavailable"},
    };
    FOR_EACH_IN (row, cases) {
        struct verdict verdict = judge_world(&(struct world){
            .spec.stage = STAGE_ADMITTED,
            .live = "{apiVersion: v1, kind: OnlyInDiscovery, spec: {group: example.com, names: "
                    "{kind: Widget, plural: widgets}, versions: [{name: v1, served: true}]}}\n---\n"
                    "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: "
                    "v1.example.com}, spec: {service: {namespace: op, name: api}}}",
            .replies = REPLIES((*row)[0]),
        });
        expect_text((*row)[0], codes_of(&verdict), (*row)[1]);
    }
}

Test(verdict, a_manifests_daemon_set_with_no_node_is_spare_beside_one_that_is_up)
{
#define AGENT(name, status)                                                                        \
    "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: " name                                \
    ", namespace: op}, status: {" status "}}\n---\n"
#define RIGHTS                                                                                     \
    "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: op}, rules: "  \
    "[" WRITER "]}\n---\n"                                                                         \
    "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b, "           \
    "namespace: op},"                                                                              \
    " roleRef: {kind: ClusterRole, name: op}, subjects: [{kind: ServiceAccount, name: "            \
    "default}]}\n---\n"
#define UP "desiredNumberScheduled: 1, numberAvailable: 1"
#define NO_NODE "desiredNumberScheduled: 0"
    static const char *const cases[][2] = {
        {WIDGET_CRD AGENT("linux", UP) AGENT("windows", NO_NODE), ""},
        {WIDGET_CRD AGENT("linux", UP) AGENT("windows", "desiredNumberScheduled: 1"),
         "controller-unavailable"},
        {WIDGET_CRD AGENT("linux", NO_NODE) AGENT("windows", NO_NODE), "controller-unavailable"},
    };
    FOR_EACH_IN (row, cases) {
        struct verdict verdict = judge_world(&(struct world){
            .spec.stage = STAGE_READY,
            .live = (*row)[0],
            .file = WIDGET_CRD RIGHTS AGENT("linux", "") AGENT("windows", ""),
        });
        expect_text((*row)[0], codes_of(&verdict), (*row)[1]);
    }
}
