#include "cmd/safedrain/judge/node_return.h"
#include "tests/unit/safedrain/fixtures.h"

#define BOOTED(id, ready, spec)                                                                    \
    "{spec: {" spec "}, status: {nodeInfo: {bootID: " id "}, conditions: [{type: Ready, status: "  \
    "'" ready "'}]}}"

Test(node_return, a_node_is_back_when_it_is_ready_and_has_rebooted)
{
    static const struct {
        const char *node, *old_boot_id, *problem;
    } cases[] = {
        {BOOTED("one", "True", ""), NULL, NULL},
        {BOOTED("two", "True", ""), "one", NULL},
        {BOOTED("two", "True", ""), "", NULL},
        {BOOTED("one", "True", ""), "one", "has not rebooted"},
        {BOOTED("''", "True", ""), "one", "has not rebooted"},
        {BOOTED("two", "Unknown", ""), "one", "is not Ready"},
        {"{}", NULL, "is not Ready"},
        {BOOTED("two", "True", "taints: [{key: node.kubernetes.io/unreachable}]"), "one",
         "still has the taint of a node that is down"},
    };
    FOR_EACH_IN (row, cases)
        expect_text(row->node, node_return_problem(parse(row->node), row->old_boot_id),
                    row->problem);
}

#define UNREADY(owner, node, spec)                                                                 \
    POD_WITH("p", node, "creationTimestamp: '2030-01-01T00:00:00Z', " owner, spec, "phase: Pending")
#define OLD(spec) POD_WITH("p", "''", OF("ReplicaSet", "web"), spec, "phase: Pending")
#define OF(kind, name) OWNER("apps/v1", kind, name, "true")
#define ONLY_ON(node) "nodeSelector: {kubernetes.io/hostname: " node "}"
#define IN_ZONE_A                                                                                  \
    "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, " \
    "values: [a]}]}]}}"

Test(node_return, only_pods_that_depend_on_the_node_are_awaited)
{
    /* clang-format off */
    static const struct {
        const char *name, *pod;
        enum expectation when_cordoned, when_open;
    } cases[] = {
        {"a DaemonSet's", UNREADY(OF("DaemonSet", "agent"), "a", ""), EXPECT_READY, EXPECT_READY},
        {"one that has yet to be bound", UNREADY(OF("DaemonSet", "agent"), "''", ONLY_ON("a")), EXPECT_READY, EXPECT_READY},
        {"one for another node", UNREADY(OF("DaemonSet", "agent"), "''", ONLY_ON("b")), EXPECT_NOTHING, EXPECT_NOTHING},
        {"one that was broken before", UNREADY(OF("DaemonSet", "broken"), "a", ""), EXPECT_NOTHING, EXPECT_NOTHING},
        {"a static pod", UNREADY(OWNER("v1", "Node", "a", "true"), "a", ""), EXPECT_READY, EXPECT_READY},
        {"pinned", UNREADY(OF("ReplicaSet", "web"), "''", ONLY_ON("a")), EXPECT_NOTHING, EXPECT_READY},
        {"pinned for a long time", OLD(ONLY_ON("a")), EXPECT_NOTHING, EXPECT_READY},
        {"its volume's zone has no other node", UNREADY(OF("StatefulSet", "db"), "''", MOUNT), EXPECT_NOTHING, EXPECT_READY},
        {"it lacks room", UNREADY(OF("ReplicaSet", "web"), "''", ""), EXPECT_NOTHING, EXPECT_PERHAPS},
        {"it has lacked room for a long time", OLD(""), EXPECT_NOTHING, EXPECT_NOTHING},
        {"it had no node, and has landed", UNREADY(OF("ReplicaSet", "homeless"), "a", ""), EXPECT_NOTHING, EXPECT_READY},
        {"it landed on its only node in an earlier run", UNREADY(OF("ReplicaSet", "web"), "a", ONLY_ON("a")), EXPECT_NOTHING, EXPECT_READY},
        {"likewise by its volume", UNREADY(OF("StatefulSet", "db"), "a", MOUNT), EXPECT_NOTHING, EXPECT_READY},
        {"it has landed by chance", UNREADY(OF("ReplicaSet", "web"), "a", ""), EXPECT_NOTHING, EXPECT_NOTHING},
        {"a Job's", UNREADY(OWNER("batch/v1", "Job", "j", "true"), "''", ONLY_ON("a")), EXPECT_NOTHING, EXPECT_NOTHING},
    };
    /* clang-format on */
    struct baseline baseline = {.unready = allowing("broken")};
    timestamp_parse("2030-01-01T00:00:30Z", &baseline.at);
    struct map homeless = {0};
    map_add_key(scratch(), &homeless, "homeless");
    struct returning_node node = {
        .name = "a",
        .baseline = &baseline,
        .homeless = &homeless,
        .state = plan_of(NODE("a", "8", "zone: a", "") NODE("b", "8", "zone: b", "")
                             DISK("ReadWriteOnce", IN_ZONE_A),
                         NULL)
                     ->state,
    };
    FOR_EACH_IN (row, cases) {
        const struct unready_pod *pod = unready_pod_from(scratch(), parse(row->pod)->first);
        node.is_open = false;
        expect_number(row->name, expect_of_pod(scratch(), &node, pod), row->when_cordoned);
        node.is_open = true;
        expect_number(row->name, expect_of_pod(scratch(), &node, pod), row->when_open);
    }
}
