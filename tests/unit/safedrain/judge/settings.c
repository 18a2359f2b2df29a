#include "tests/unit/safedrain/fixtures.h"

#define X(rest) NODES_AB OBJECT("x/v1", "X", "db", rest)
#define OF_X(name, node, role)                                                                     \
    POD(name, node, "labels: {role: " role "}, " OWNER("x/v1", "X", "db", "true"), "")
#define TWO(first, second) OF_X(first, "a", "data") OF_X(second, "b", "data")
#define NAMELESS TWO("db-k", "db-24567")
#define NUMBERED TWO("db-1", "db-0")
#define SELECTOR "selector: {matchLabels: {role: data}}"

Test(settings, a_custom_owner_is_read_like_a_built_in_one)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster;
        int64_t desired, min_ready_seconds;
        bool stateful, ordered;
    } cases[] = {
        {"no fields", X("spec: {}") NAMELESS, -1, 0, false, false},
        {"the usual fields", X("spec: {replicas: 2, minReadySeconds: 9}") NAMELESS, 2, 9, false, false},
        {"a scale subresource", X("spec: {size: 3}, scale: {spec: {replicas: 3}}") NAMELESS, 3, 0, false, false},
        {"which comes first", X("spec: {replicas: 1}, scale: {spec: {replicas: 2}}") NAMELESS, 2, 0, false, false},
        {"a number for each shard", X("spec: {replicas: 1}") NAMELESS, -1, 0, false, false},
        {"a number for pods of another owner", X("spec: {replicas: 5}, status: {readyReplicas: 5}") NAMELESS,
         -1, 0, false, false},
        {"a rollout's extra pod", X("spec: {replicas: 1, " SELECTOR "}") NAMELESS, 1, 0, false, false},
        {"a pod that it does not select", X("scale: {spec: {replicas: 2}, status: {selector: role=data}}")
         OF_X("db-k", "a", "proxy"), -1, 0, false, false},
        {"beside one that it does", X("spec: {replicas: 2, " SELECTOR "}") NAMELESS OF_X("db-p", "a", "proxy"),
         -1, 0, false, false},
        {"a generated name of digits", X("spec: {replicas: 2}") TWO("db-24567", "db-k"), 2, 0, false, false},
        {"ordinals", X("spec: {replicas: 2}") NUMBERED, 2, 0, true, true},
        {"in parallel", X("spec: {replicas: 2, podManagementPolicy: Parallel}") NUMBERED, 2, 0, true, false},
        {"that count from 1", X("spec: {replicas: 2}") TWO("db-1", "db-2"), 2, 0, true, false},
        {"and say so", X("spec: {replicas: 2, ordinals: {start: 1}}") TWO("db-1", "db-2"), 2, 0, true, true},
        {"with a gap", X("spec: {replicas: 2, reserveOrdinals: [1, 2-4]}") TWO("db-5", "db-0"), 2, 0, true, true},
        {"the wait in its strategy", X("spec: {replicas: 2, updateStrategy: {rollingUpdate: {minReadySeconds: 4}}}")
         NAMELESS, 2, 4, false, false},
        {"a number that is none", X("spec: {replicas: many}") NAMELESS, -1, 0, false, false},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        const struct workload_plan *workload = plan_of(row->cluster, NULL)->pods.items[0]->workload;
        expect_number(row->name, workload->desired, row->desired);
        expect_number(row->name, workload->min_ready, row->min_ready_seconds * SECOND);
        expect_number(row->name, workload->stateful, row->stateful);
        expect_number(row->name, workload->ordered, row->ordered);
    }
}

Test(settings, a_custom_workload_gets_the_usual_warnings)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"whole, with no status", X("spec: {replicas: 2}") NAMELESS, ""},
        {"one replica", X("spec: {replicas: 1}") OF_X("db-k", "a", "data"), "warning single-replica db-k"},
        {"whole, with no number", X("spec: {}") NAMELESS, ""},
        {"one is down, with no number", X("spec: {}") NAMELESS POD_WITH("db-x", "b", OWNER("x/v1", "X", "db", "true"),
         "", "phase: Pending"), "warning workload-degraded db-k", "1 pod of x/db -n ns is down"},
        {"one is missing", X("spec: {replicas: 3, " SELECTOR "}") NAMELESS, "warning workload-degraded db-k"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);
}
