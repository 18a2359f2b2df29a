#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define APP(container)                                                                             \
    ACCOUNT("app", UNSET) WORKLOAD("app", UNSET, container, "serviceAccountName: app")
#define GRANT(ns, rules) RBAC("Role", ns, rules) ROLE_BINDING(ns, "access", SUBJECT("app", OURS))
#define LEASES RULES("coordination.k8s.io", "leases", "get, update")
#define SECRETS RULES("''", "secrets", "get")
#define ELECTS "args: [--leader-election-namespace=kube-system]"
#define DOWNWARD(name)                                                                             \
    "env: [{name: " name ", valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]"
#define CONTAINER "permission-elsewhere Deployment spec.template.spec.containers[0]."
#define ON_BINDING "error permission-elsewhere RoleBinding metadata.namespace"

/* clang-format off */
static const struct {
    const char *yaml, *findings;
} cases[] = {
    {APP(ELECTS) GRANT(UNSET, LEASES), "error " CONTAINER "args[0]"},
    {APP("args: [--leaderElectionNamespace, other]") GRANT(UNSET, LEASES), "error " CONTAINER "args[1]"},
    {APP("command: [sh, -c, 'exec /app --lease-namespace=\"other\" -v']") GRANT(UNSET, LEASES), "error " CONTAINER "command[2]"},
    {APP("env: [{name: NS, value: other}], args: ['--lock-namespace=$(NS)']") GRANT(UNSET, LEASES), "error " CONTAINER "env[0].value"},
    {APP(ELECTS) GRANT(UNSET, RULES("''", "configmaps", "update")), "error " CONTAINER "args[0]"},
    {APP(ELECTS) GRANT(UNSET, LEASES) CLUSTER_GRANT(RULES("''", "configmaps", "'*'")), "error " CONTAINER "args[0]"},
    {APP("args: [--tls-secret-namespace=other]") GRANT(UNSET, SECRETS), "error " CONTAINER "args[0]"},
    {APP("env: [{name: WATCH_NAMESPACE, value: 'ours,other'}]") GRANT(UNSET, RULES("a.io", "pools", "watch")), "error " CONTAINER "env[0].value"},
    {APP(DOWNWARD("POD_NAMESPACE") ", args: ['--leader-election-namespace=$(POD_NAMESPACE)']") GRANT("kube-system", LEASES), ON_BINDING},
    {APP(DOWNWARD("LEADER_ELECTION_NAMESPACE")) GRANT("kube-system", LEASES), ON_BINDING},

    {APP("args: [--namespace=other]") GRANT(UNSET, SECRETS), "warning " CONTAINER "args[0]"},
    {APP("args: [--namespace=other, --secret-name=key]") GRANT(UNSET, SECRETS) CLUSTER_GRANT(LEASES), "warning " CONTAINER "args[0]"},

    {APP(ELECTS) GRANT("kube-system", LEASES), ""},
    {APP(ELECTS) GRANT(UNSET, LEASES) GRANT("kube-system", RULES("''", "configmaps", "update")), ""},
    {APP(ELECTS) GRANT(UNSET, LEASES) GRANT("kube-system", "rules: [{apiGroups: ['*'], resources: [leases], resourceNames: [a], verbs: [update]}]"), ""},
    {APP(ELECTS) GRANT(UNSET, LEASES) CLUSTER_GRANT(LEASES), ""},
    {APP(ELECTS) GRANT(UNSET, LEASES) CLUSTER_GRANT("aggregationRule: {}, rules: []"), ""},
    {APP(ELECTS) GRANT(UNSET, LEASES) BINDING(SUBJECT("app", OURS)), ""},
    {APP(ELECTS) GRANT(UNSET, LEASES) BINDING("{kind: Group, name: 'system:serviceaccounts:ours'}"), ""},
    {APP(ELECTS) GRANT(UNSET, LEASES) BINDING("{kind: User, name: 'system:serviceaccount:ours:app'}"), ""},
    {APP(ELECTS) GRANT(UNSET, SECRETS), ""},
    {APP("args: [--leader-elect=false, --leader-election-namespace=other]") GRANT(UNSET, LEASES), ""},
    {APP("args: [--ignore-namespaces=other, --vault-secret-namespace=other]") GRANT(UNSET, SECRETS), ""},
    {APP("env: [{name: WATCH_NAMESPACE, value: other}]") GRANT(UNSET, RULES("coordination.k8s.io", "leases", "'*'")), ""},
    {APP(DOWNWARD("POD_NAMESPACE")) GRANT("kube-system", LEASES), ""},
    {APP("args: ['--leader-election-namespace=$(UNKNOWN)']") GRANT("kube-system", LEASES), ""},
};
/* clang-format on */

Test(permissions, a_setting_needs_its_permission_where_it_points)
{
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        const struct object_index *index = index_from(arena, row->yaml, OURS);
        cr_expect_str_eq(findings_in(index), row->findings, "'%s' in\n%s", findings_in(index),
                         row->yaml);
        cr_expect_eq(fails_strict(index), text_starts_with(row->findings, "error"), "%s",
                     row->yaml);
    }
    arena_free(arena);
}

Test(permissions, a_guessed_namespace_proves_nothing)
{
    struct arena *arena = arena_new();
    const char *yaml = APP(ELECTS) RBAC("Role", UNSET, LEASES)
        ROLE_BINDING(UNSET, "access", "{kind: ServiceAccount, name: app}");
    cr_expect_str_eq(findings_in(index_from(arena, yaml, NULL)), "warning " CONTAINER "args[0]");
    arena_free(arena);
}

Test(permissions, bindings_that_were_not_listed_may_grant_it)
{
    struct arena *arena = arena_new();
    struct object_index *index = live_index_from(arena, APP(ELECTS) GRANT(UNSET, LEASES));
    cr_expect_str_eq(findings_in(index), "");
    index_set_listed(index, "ClusterRoleBinding", NULL);
    cr_expect_str_eq(findings_in(index), "error " CONTAINER "args[0]");
    arena_free(arena);
}
