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
