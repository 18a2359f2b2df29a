#include "tests/unit/crdwait/fixture.h"

#define BLOCKED_BY(name)                                                                           \
    WORKLOAD("Deployment", "op", "manager", "",                                                    \
             "conditions: [{type: ReplicaFailure, status: 'True', message: 'Internal error "       \
             "occurred: failed calling webhook \"" name "\": connection refused'}]")
#define POD_HOOK(fields) HOOK("Mutating", "pods", AT_SERVICE ON_CORE("CREATE", "pods") fields "")
#define UNLESS(requirement) "namespaceSelector: {matchExpressions: [" requirement "]}"
#define OPERATOR(hook)                                                                             \
    {                                                                                              \
        .controller = "op/deploy/manager", .live = WIDGET_CRD SERVICE BLOCKED_BY("pods") hook ""   \
    }

Test(deadlock, has_a_way_out)
{
    const struct example examples[] = {
        {"a value exempts",
         OPERATOR(POD_HOOK(UNLESS("{key: skip, operator: NotIn, values: [all]}"))),
         "controller-unavailable", "blocks its own pods|fix: kubectl label namespace op skip=all"},
        {"a key exempts", OPERATOR(POD_HOOK(UNLESS("{key: skip, operator: DoesNotExist}"))),
         "controller-unavailable", "fix: kubectl label namespace op skip=true"},
        {"only another name exempts",
         OPERATOR(
             POD_HOOK(UNLESS("{key: kubernetes.io/metadata.name, operator: NotIn, values: [x]}"))),
         "controller-unavailable", "to accept: kubectl patch|\"failurePolicy\":\"Ignore\""},
        {"the webhook is another operator's",
         OPERATOR(HOOK("Mutating", "pods", ON_CORE("CREATE", "pods"))), "controller-unavailable",
         "fix: kubectl describe deployment/manager"},
    };
    EXPECT_EXAMPLES(STAGE_READY, examples);
}
