#include "tests/unit/safedrain/fixtures.h"

#define DB(strategy, revision)                                                                     \
    NODES_AB OBJECT("apps/v1", "StatefulSet", "db",                                                \
                    "spec: {replicas: 2, updateStrategy: {type: " strategy "}}, "                  \
                    "status: {readyReplicas: 2, updateRevision: " revision "}")                    \
        POD("db-0", "a",                                                                           \
            "labels: {controller-revision-hash: v1}, " OWNER("apps/v1", "StatefulSet", "db",       \
                                                             "true"),                              \
            "")
#define BUDGET(name, status)                                                                       \
    OBJECT("policy/v1", "PodDisruptionBudget", name, "spec: {selector: {}}, status: {" status "}")
#define OPEN "disruptionsAllowed: 1, desiredHealthy: 1, expectedPods: 2"
#define SYNC_FAILED "conditions: [{type: DisruptionAllowed, reason: SyncFailed, message: no scale}]"
#define DEGRADED                                                                                   \
    NODES_AB OBJECT("apps/v1", "ReplicaSet", "web",                                                \
                    "spec: {replicas: 3}, status: {readyReplicas: 2}") MEMBER("web", "web-1", "a")
#define SILENT_NODE                                                                                \
    "- {kind: Node, metadata: {name: a}, status: {conditions: [{type: Ready, status: "             \
    "Unknown}]}}\n" NODE("b", "8", "", "")

Test(risks, what_a_drain_may_cost_is_a_warning)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"OnDelete, with a newer template", DB("OnDelete", "v2"), "warning revision-changes db-0",
         "OnDelete|revision v2, not v1|rollout history"},
        {"OnDelete, unchanged", DB("OnDelete", "v1"), ""},
        {"a rolling update", DB("RollingUpdate", "v2"), ""},
        {"an open budget", NODES_AB APP("web", "") BUDGET("one", OPEN), ""},
        {"a closed budget is named once", NODES_AB APP("web", "") MEMBER("web", "web-2", "a")
         BUDGET("one", "currentHealthy: 2, desiredHealthy: 2, expectedPods: 2"), "warning budget-closed one",
         "needs 2 healthy pods and has 2"},
        {"a budget that cannot count", NODES_AB APP("web", "") BUDGET("one", SYNC_FAILED),
         "warning budget-closed one", "SyncFailed (no scale)|minAvailable"},
        {"two budgets, and another blocker", NODES_AB APP("web", "") BUDGET("one", OPEN) BUDGET("two", OPEN)
         POD("bare", "a", "", ""), "error budgets-overlap web-1; error pod-not-recreated bare; "
         "error budgets-overlap bare", "(one, two)"},
        {"a sibling is down", DEGRADED, "warning workload-degraded web-1", "1 pod of|--allow workload-degraded"},
        {"but a budget decides", DEGRADED BUDGET("one", OPEN), ""},
        {"a silent kubelet", SILENT_NODE APP("web", ""), "warning node-not-ready a", "out-of-service"},
        {"with nothing to evict", SILENT_NODE, ""},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);
}
