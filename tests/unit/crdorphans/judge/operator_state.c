#include "cmd/crdorphans/judge/operator_state.h"
#include "tests/unit/crdorphans/fixture.h"

#define RULE(group, resource, verb)                                                                \
    "{apiGroups: ['" group "'], resources: ['" resource "'], verbs: [" verb "]}"
#define WRITES RULE("x.io", "ws", "patch")
#define WATCHES RULE("x.io", "ws", "watch")
#define SINGLETON "{apiGroups: [x.io], resources: [ws], resourceNames: [main], verbs: [update]}"
#define ADMIN RULE("*", "*", "'*'")
#define OWNED_BY(api, kind) "ownerReferences: [{apiVersion: " api "/v1, kind: " kind "}]"
#define WROTE(manager, field)                                                                      \
    "[{manager: " manager ", time: '2025-01-01T12:00:00Z', fieldsV1: " field "}]"
#define STATUS "{'f:status': {}}"
#define FINALIZER "{'f:metadata': {'f:finalizers': {}}}"

/* One role, its binding, and a workload named op. What a row leaves out is that of an operator. */
struct setup {
    const char *state, *rule, *role, *subject, *metadata, *image, *managed_fields, *group;
    const struct resource *workload;
    const char *plural, *reason;
    bool is_stopped, is_removed, is_partly_read;
};

static struct operator_verdict verdict_of(const struct setup *setup)
{
    struct arena *arena = scratch();
    struct operator_index index = {.arena = arena, .is_whole = !setup->is_partly_read};
    const char *role = text_or(setup->role, "r");
    operator_index_add(
        &index, &CLUSTER_ROLES,
        from_yaml(text_format(arena, "{metadata: {name: %s}, rules: [%s]}", role, setup->rule)));
    operator_index_add(
        &index, &CLUSTER_ROLE_BINDINGS,
        from_yaml(
            text_format(arena, "{roleRef: {name: %s}, subjects: [{%s}]}", role,
                        text_or(setup->subject, "kind: ServiceAccount, namespace: ns, name: op"))));
    const char *template = text_format(
        arena, "template: {spec: {serviceAccountName: op, containers: [{image: '%s'}]}}",
        text_or(setup->image, "op"));
    if (!setup->is_removed)
        operator_index_add(
            &index, setup->workload ? setup->workload : &DEPLOYMENTS,
            from_yaml(text_format(arena,
                                  "{metadata: {name: op, namespace: ns, %s}, spec: {replicas: %d, "
                                  "%s, jobTemplate: {spec: {%s}}}}",
                                  text_or(setup->metadata, ""), setup->is_stopped ? 0 : 1, template,
                                  template)));
    struct finalizer_evidence evidence = {0};
    finalizer_evidence_add(arena, &evidence, NULL, from_yaml(text_or(setup->managed_fields, "[]")));
    struct resource type =
        RESOURCE(text_or(setup->group, "x.io"), text_or(setup->plural, "ws"), "W", true);
    return judge_operator(&index, &type, &evidence, NULL);
}

Test(operator_state, none_is_found_only_if_nothing_has_a_claim)
{
    static const struct setup cases[] = {
        {"running", WRITES},
        {"running", RULE("x.io", "ws/status", "update")},
        {"running", WATCHES, .reason = "only reads"},
        {"running", SINGLETON, .managed_fields = WROTE("op", FINALIZER)},
        {"running", ADMIN, .image = "argocd", .group = "argoproj.io", .plural = "applications"},
        {"running", WRITES, .is_partly_read = true},
        {"running", ADMIN, .managed_fields = WROTE("op", STATUS)},
        {"running", ADMIN, .managed_fields = WROTE("op", FINALIZER)},
        {"running", ADMIN, .image = "velero/velero:v1", .group = "velero.io"},
        {"stopped", WRITES, .is_stopped = true},
        {"stopped", WATCHES, .is_stopped = true},
        {"unknown", WRITES, .is_stopped = true, .is_partly_read = true},
        {"unknown", WRITES, .is_removed = true, .is_partly_read = true},
        {"unknown", WRITES, .workload = &CRON_JOBS},
        {"unknown", WRITES, .metadata = OWNED_BY("x.io", "Sibling")},
        {"unknown", WRITES, .role = "edit"},
        {"unknown", WATCHES, .managed_fields = WROTE("manager", FINALIZER)},
        {"unknown", SINGLETON},
        {"unknown", ADMIN},
        {"unknown", ADMIN, .is_stopped = true},
        {"unknown", ADMIN, .image = "example.com/not-argocd"},
        {"unknown", RULE("x.io", "ws/status", "update"), .subject = "kind: User, name: hosted"},
        {"unknown", ADMIN, .subject = "kind: Group, name: 'system:serviceaccounts'"},
        {"unknown", WRITES, .group = "networking.gke.io"},
        {"none found", WRITES, .is_removed = true},
        {"none found", WRITES, .metadata = OWNED_BY("x.io", "W"), .reason = "only workloads"},
        {"none found", SINGLETON, .metadata = OWNED_BY("x.io", "W")},
        {"none found", ADMIN, .image = "argocd", .group = "argoproj.io", .plural = "rollouts"},
        {"none found", WRITES, .subject = "kind: Group, name: developers"},
        {"none found", ADMIN, .subject = "kind: Group, name: 'system:masters'"},
        {"none found", ADMIN, .image = "example.com:5000/argoproj/argocd:v3@sha256:0"},
        {"none found", WATCHES, .role = "view"},
        {"none found", WATCHES, .image = "example.com/kube-state-metrics:v2"},
        {"none found", RULE("*", "*", "watch")},
        {"none found", RULE("y.io", "ws", "patch")},
    };
    FOR_EACH_IN (row, cases) {
        struct operator_verdict verdict = verdict_of(row);
        const char *name = text_format(scratch(), "row %d", (int)(row - cases) + 1);
        expect_text(name, operator_state_name(verdict.state), row->state);
        cr_expect(verdict.reasons.count, "%s has no reason", name);
        if (row->reason)
            expect_part(name, joined(verdict.reasons), row->reason);
    }
}

Test(operator_state, a_set_has_the_state_and_the_reasons_of_its_best_served_crd)
{
    static const struct setup members[] = {{.rule = WRITES, .is_removed = true},
                                           {.rule = WRITES, .is_stopped = true},
                                           {.rule = ADMIN}};
    struct operator_verdict all = {0};
    FOR_EACH_IN (member, members) {
        struct operator_verdict one = verdict_of(member);
        operator_verdict_add(scratch(), &all, &one);
    }
    expect_text("state", operator_state_name(all.state), "stopped");
    expect_text("reasons", joined(all.reasons), "deployment/op -n ns is scaled to 0");
}

Test(operator_state, only_a_controllers_status_is_fresh_and_not_for_long)
{
    static const struct {
        const char *managed_fields;
        millis later;
        bool is_fresh;
    } cases[] = {
        {WROTE("manager", STATUS), MINUTE, true},
        {WROTE("manager", STATUS), HOUR, false},
        {WROTE("manager", FINALIZER), MINUTE, false},
        {WROTE("kubectl-patch", STATUS), MINUTE, false},
        {WROTE("crdorphans-rescue", STATUS), MINUTE, false},
    };
    millis noon;
    cr_assert(timestamp_parse("2025-01-01T12:00:00Z", &noon));
    FOR_EACH_IN (row, cases) {
        struct finalizer_evidence evidence = {0};
        finalizer_evidence_add(scratch(), &evidence, NULL, from_yaml(row->managed_fields));
        expect_number(row->managed_fields, status_is_fresh(&evidence, noon + row->later),
                      row->is_fresh);
    }
}
