#include "tests/unit/safedrain/fixtures.h"

#define SERVED_BY(replicas)                                                                        \
    NODES_AB DEPLOYMENT("hook", replicas, "", "")                                                  \
        OBJECT("v1", "Service", "hook", "spec: {selector: {app: hook}}")
#define HOOK(resource, rest)                                                                       \
    "- {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, "       \
    "metadata: {name: policy}, webhooks: [{name: w, clientConfig: {service: {namespace: ns, "      \
    "name: hook}}, rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], "            \
    "resources: [" resource "]}], " rest "}]}\n"
#define ALONE "warning single-replica hook-1"

Test(webhooks, a_deadlock_takes_a_last_pod_that_must_surely_be_admitted)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"its last pod", SERVED_BY("1") HOOK("pods", ""), "error webhook-deadlock hook-1", "webhook w|--surge"},
        {"one of two", SERVED_BY("2") HOOK("pods", ""), ""},
        {"not on pods", SERVED_BY("1") HOOK("secrets", ""), ALONE},
        {"it fails open", SERVED_BY("1") HOOK("pods", "failurePolicy: Ignore"), ALONE},
        {"for other pods", SERVED_BY("1") HOOK("pods", "objectSelector: {matchLabels: {app: web}}"), ALONE},
        {"on a condition", SERVED_BY("1") HOOK("pods", "matchConditions: [{name: c, expression: x}]"), ALONE},
        {"by unread labels", SERVED_BY("1") HOOK("pods", "namespaceSelector: {matchLabels: {a: b}}"), ALONE},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);
}

#define NO_MUTATING                                                                                \
    "- {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, "         \
    "metadata: {name: none}}\n"

Test(webhooks, one_on_evictions_is_found)
{
    static const struct {
        const char *name, *cluster;
        bool may_see;
    } cases[] = {
        {"on evictions", NO_MUTATING HOOK("pods/eviction", ""), true},
        {"on pods", NO_MUTATING HOOK("pods", ""), false},
        {"some are unread", HOOK("pods", ""), true},
    };
    FOR_EACH_IN (row, cases)
        expect_number(row->name,
                      webhook_may_see_evictions(scratch(), plan_of(row->cluster, NULL), "ns"),
                      row->may_see);
}
