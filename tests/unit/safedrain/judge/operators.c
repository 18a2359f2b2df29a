#include "tests/unit/safedrain/fixtures.h"

#define RBAC "rbac.authorization.k8s.io/v1"
#define RULE(group, resource, verb)                                                                \
    "{apiGroups: ['" group "'], resources: ['" resource "'], verbs: ['" verb "']}"
#define OPERATES RULE("x", "xs", "watch") ", " RULE("", "pods", "create")
#define GRANT(rules)                                                                               \
    OBJECT(RBAC, "Role", "r", "rules: [" rules "]")                                                \
    OBJECT(RBAC, "RoleBinding", "r",                                                               \
           "roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: op, "          \
           "namespace: ns}]")
#define OPERATED(api, kind)                                                                        \
    NODES_AB OBJECT(api, kind, "o", "") POD("p", "a", OWNER(api, kind, "o", "true"), "")
#define AS_OP "serviceAccountName: op"
#define DEPLOYED(app, replicas, available)                                                         \
    OBJECT("apps/v1", "Deployment", app,                                                           \
           "spec: {replicas: " replicas ", template: {metadata: {labels: {app: " app               \
           "}}, spec: {" AS_OP "}}}, status: {availableReplicas: " available "}")
#define RUNS_ON_A(app)                                                                             \
    SET(app, "")                                                                                   \
    POD(app "-1", "a", "labels: {app: " app "}, " OWNER("apps/v1", "ReplicaSet", app, "true"),     \
        AS_OP)
#define X OPERATED("x/v1", "X")
#define CATALOG OPERATED("operators.coreos.com/v1", "CatalogSource")
#define STOPPED "warning operator-stopped p"

Test(operators, one_that_does_not_run_is_named)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"it runs", X GRANT(OPERATES) DEPLOYED("op", "1", "1"), ""},
        {"scaled to 0", X GRANT(OPERATES) DEPLOYED("op", "0", "0"), STOPPED,
         "deployment/op -n ns is scaled to 0|fix: kubectl scale --replicas=1 deployment/op -n ns"},
        {"crashing", X GRANT(OPERATES) DEPLOYED("op", "1", "0"), STOPPED, "no available pod|kubectl describe"},
        {"a newer one runs", X GRANT(OPERATES) DEPLOYED("op", "0", "0") DEPLOYED("new", "1", "1"), ""},
        {"deleted", X GRANT(OPERATES), STOPPED, "no workload runs as|ns/op"},
        {"it writes the status", X GRANT(RULE("x", "xs/status", "update")) DEPLOYED("op", "0", "0"), STOPPED},
        {"a reader is none", X GRANT(RULE("x", "xs", "watch")) DEPLOYED("op", "0", "0"), ""},
        {"nor is an admin", X GRANT(RULE("*", "*", "*")) DEPLOYED("op", "0", "0"), ""},
        {"known by its label", CATALOG DEPLOYED("catalog-operator", "0", "0"), STOPPED},
        {"no permission is only a note", X GRANT(OPERATES) DEPLOYED("op", "0", "0") FORBIDDEN_TO_READ("ClusterRole"),
         "", "Not checked: whether the operators|list on clusterroles"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);
}

Test(operators, one_on_the_node_comes_before_its_pods)
{
    static const struct {
        const char *name, *cluster, *first;
    } cases[] = {
        {"by its account", X GRANT(OPERATES) RUNS_ON_A("op"), "op"},
        {"by its label, with no permission",
         CATALOG RUNS_ON_A("catalog-operator") FORBIDDEN_TO_READ("Role"), "catalog-operator"},
        {"an admin, for want of a better guess", X GRANT(RULE("*", "*", "*")) RUNS_ON_A("op"),
         "op"},
        {"a reader of everything", X GRANT(RULE("*", "*", "watch")) RUNS_ON_A("op"), NULL},
        {"another workload", X GRANT(OPERATES) DEPLOYED("op", "1", "1") APP("web", ""), NULL},
        {"its own pods may act as it does",
         X GRANT(OPERATES) DEPLOYED("op", "1", "1")
             POD("q", "a", OWNER("x/v1", "X", "o", "true"), AS_OP),
         NULL},
    };
    FOR_EACH_IN (row, cases) {
        const struct drain_plan *plan = plan_of(row->cluster, NULL);
        const struct workload_plans *operators = &plan->pods.items[0]->workload->operators;
        expect_text(row->name, operators->count ? operators->items[0]->ref.name : NULL, row->first);
        expect_text(row->name, verdicts_of(plan), "");
    }
}
