#include "tests/unit/safedrain/fixtures.h"

#define BARE(metadata, spec) NODES_AB POD("p", "a", metadata, spec)
#define BY_FIELD                                                                                   \
    "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "                   \
    "{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}}}"
#define CRITICAL "priorityClassName: system-node-critical"

Test(helpers, a_pod_that_serves_its_node_goes_last)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster;
        bool is_helper;
    } cases[] = {
        {"an ordinary pod", BARE("", ""), false},
        {"one with a hostPath", BARE("", "volumes: [{hostPath: {path: /x}}]"), false},
        {"critical to the node", BARE("", CRITICAL), true},
        {"critical to the cluster", BARE("", "priorityClassName: system-cluster-critical"), false},
        {"a daemon by its annotation", BARE("annotations: {" DAEMON_POD ": 'true'}", ""), true},
        {"a daemon that lost its set", BARE(OWNER("apps/v1", "DaemonSet", "gone", "true"), ""), true},
        {"placed like a daemon", BARE("", BY_FIELD), true},
        {"a mounter", BARE("", "containers: [{volumeMounts: [{mountPropagation: Bidirectional}]}]"), true},
        {"its reader", BARE("", "containers: [{volumeMounts: [{mountPropagation: HostToContainer}]}]"), false},
        {"a volume engine", BARE("labels: {longhorn.io/component: instance-manager}", ""), true},
        {"a disk of the whole cluster", BARE("labels: {app: rook-ceph-osd}", CRITICAL), false},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_number(row->name, plan_of(row->cluster, NULL)->pods.items[0]->is_helper,
                      row->is_helper);
    const struct drain_config like_kubectl = {.like_kubectl = true};
    cr_expect(!plan_of(BARE("", CRITICAL), &like_kubectl)->pods.items[0]->is_helper);
}

#define OWNED_BY_POD_ON(node)                                                                      \
    BARE(OWNER("v1", "Pod", "vm", "true"), BY_FIELD)                                               \
    OBJECT("v1", "Pod", "vm", "spec: {nodeName: " node "}")

Test(helpers, a_pod_goes_with_its_owner_on_the_same_node)
{
    const struct drain_config config = {.force = true};
    const struct drain_plan *plan = plan_of(OWNED_BY_POD_ON("a"), &config);
    const struct pod_plan *planned = plan->pods.items[0];
    expect_text("why", planned->why, "goes with its owner pod");
    cr_expect(planned->is_helper && !planned->refused);
    expect_text("elsewhere", verdicts_of(plan_of(OWNED_BY_POD_ON("b"), &config)),
                "error pod-pinned p");
}
