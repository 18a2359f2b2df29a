#include "cmd/safedrain/judge/stuck.h"
#include "cmd/safedrain/model/codes.h"
#include "tests/unit/safedrain/fixtures.h"

#define TERMINATING(metadata)                                                                      \
    "{metadata: {name: p, namespace: ns, deletionTimestamp: '1970-01-01T00:01:00Z', " metadata     \
    "}, spec: {nodeName: a}}"
#define FINALIZER(grace) "finalizers: [backup], deletionGracePeriodSeconds: " grace
#define KUBELET(ready) "status: {conditions: [{type: Ready, status: '" ready "'}]}"

Test(stuck, the_cause_is_named)
{
    static const struct {
        const char *pod, *node;
        millis wall;
        const char *words;
    } cases[] = {
        {TERMINATING(FINALIZER("0")), KUBELET("True"), HOUR, "finalizer backup holds it"},
        {TERMINATING(FINALIZER("30")), KUBELET("True"), HOUR, "has not stopped it"},
        {TERMINATING(""), KUBELET("True"), 50 * SECOND, "with 10s of grace left"},
        {TERMINATING(""), KUBELET("Unknown"), HOUR, "kubelet of a does not report"},
        {TERMINATING(""), NULL, HOUR, "The node a has been deleted, so no kubelet stops the pod."},
    };
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        const struct pod *pod = pod_from(scratch(), parse(row->pod));
        const struct value *node = row->node ? parse(row->node) : NULL;
        const struct finding *finding =
            report_stuck(scratch(), &findings, &POD_OVERDUE, pod, node, row->wall);
        expect_part(row->pod, finding->message, row->words);
    }
}

#define TAINTED(key) "spec: {taints: [{key: " key "}]}"
#define NODE_IS(ready, spec) "{metadata: {name: a}, " KUBELET(ready) ", " spec "}"

Test(stuck, a_node_that_pods_cannot_use_is_named)
{
    /* clang-format off */
    static const struct {
        const char *node, *fault, *command;
    } cases[] = {
        {NODE_IS("True", "")},
        {NODE_IS("True", TAINTED("dedicated"))},
        {NODE_IS("True", TAINTED("node.kubernetes.io/unschedulable"))},
        {NODE_IS("False", ""), "is not Ready, so", "kubectl describe"},
        {NODE_IS("True", TAINTED("node.kubernetes.io/disk-pressure")), "disk-pressure", "kubectl describe"},
        {NODE_IS("True", TAINTED("node.kubernetes.io/out-of-service")), "out-of-service", "out-of-service-"},
        {NODE_IS("Unknown", TAINTED("node.kubernetes.io/out-of-service")), "not Ready and", "kubectl describe"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        check_node_usable(scratch(), &findings, parse(row->node));
        cr_assert_eq(findings.count, row->fault ? 1 : 0, "%s", row->node);
        FOR_EACH (finding, &findings) {
            expect_part(row->node, finding->message, row->fault);
            expect_part(row->node, finding->command, row->command);
        }
    }
}
