#include "tests/unit/crdorphans/scan_fixture.h"

#define GOING_CRD W_CRD("metadata: {" DELETED_AT_NOON "}")
#define HELD(metadata) "W/w: {metadata: {finalizers: [f], " metadata "}}, "
#define ROLE(group)                                                                                \
    "ClusterRole/r: {rules: [{apiGroups: ['" group "'], resources: ['*'], verbs: [patch]}]}, "     \
    "ClusterRoleBinding/b: {roleRef: {name: r}, "                                                  \
    "subjects: [{kind: ServiceAccount, namespace: ns, name: op}]}, "
#define POD "Pod/p: {metadata: {labels: {app: op}}, spec: {serviceAccountName: op}}, "
#define WORKLOAD(kind, replicas, metadata)                                                         \
    kind "/op: {metadata: {" metadata "}, spec: {replicas: " replicas ", "                         \
         "selector: {matchLabels: {app: op}}, template: {spec: {serviceAccountName: op}}}}, "
#define WRITTEN_BY_OP                                                                              \
    "managedFields: [{manager: op, fieldsV1: {'f:metadata': {'f:finalizers': {}}}}]"

Test(finalizers, need_a_running_operator)
{
    static const struct scan_case cases[] = {
        {"W/w: {metadata: {finalizers: [orphan]}}", ""},
        {HELD(""), "finalizer-unattended:warning", "no ServiceAccount has a role"},
        {HELD("") ROLE("x.io") POD, ""},
        {HELD("") ROLE("x.io") WORKLOAD("Deployment", "1", ""), "finalizer-unattended:warning",
         "deployment/op -n ns has 0 pods"},
        {HELD("") ROLE("*") POD, ""},
        {HELD(DELETED_AT_NOON) ROLE("*") POD, "finalizer-unattended:warning", "It is unknown"},
        {HELD(DELETED_AT_NOON ", " WRITTEN_BY_OP) ROLE("*") POD, ""},
        {HELD(WRITTEN_BY_OP), "finalizer-unattended:warning", "was written by op"},
        {HELD(DELETED_AT_NOON) "W/older: {metadata: {finalizers: [f], deletionTimestamp: "
                               "'2025-01-01T11:01:00Z'}}",
         "finalizer-unattended:warning", "older -n ns has been terminating for 1h"},
    };
    EXPECT_SCANS(check_finalizers, cases);
}

Test(finalizers, the_operator_of_a_terminating_crd_must_stop)
{
    static const struct scan_case cases[] = {
        {GOING_CRD HELD("") ROLE("x.io") POD, "operator-running:error", "kubectl delete pod/p"},
        {GOING_CRD HELD("") ROLE("x.io") WORKLOAD("Deployment", "1", "") POD,
         "operator-running:error", "scale deployment/op -n ns --replicas=0"},
        {GOING_CRD HELD("") ROLE("x.io") WORKLOAD("DaemonSet", "1", "labels: {olm.owner: o}") POD,
         "operator-running:error", "suspend OLM ClusterServiceVersion o too"},
        {GOING_CRD HELD("") ROLE("x.io") WORKLOAD("Deployment", "1", ""),
         "operator-running:error finalizer-unattended:warning"},
        {GOING_CRD HELD("") ROLE("x.io") WORKLOAD("Deployment", "0", ""),
         "finalizer-unattended:warning"},
    };
    EXPECT_SCANS(check_finalizers, cases);
}

Test(finalizers, nothing_is_inferred_from_half_of_the_roles)
{
    struct scan *scan = scan_of(HELD(""));
    scan->operators = &(struct operator_index){.arena = scratch(), .is_whole = false};
    expect_scan("not whole", scan, check_finalizers, "", NULL);
}
