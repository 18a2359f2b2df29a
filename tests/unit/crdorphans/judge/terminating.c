#include "cmd/crdorphans/model/codes.h"
#include "tests/unit/crdorphans/scan_fixture.h"

#define GOING_CRD W_CRD("metadata: {" DELETED_AT_NOON "}")
#define GOING_W "W/w: {metadata: {finalizers: [f], " DELETED_AT_NOON "}}, "
#define DATA                                                                                       \
    "PersistentVolumeClaim/c: {owners: [W/w], spec: {volumeName: v}}, "                            \
    "PersistentVolume/v: {spec: {persistentVolumeReclaimPolicy: Delete, "                          \
    "capacity: {storage: 1Gi}, claimRef: {namespace: ns, name: c}}}"

Test(terminating, is_an_error_only_if_something_else_would_go)
{
    static const struct scan_case cases[] = {
        {"W/w: {}", ""},
        {GOING_W, "resource-terminating:warning", "terminating for 1m. It owns nothing"},
        {GOING_W DATA, "resource-terminating:error", "(1Gi)|data at stake: ns/c|held by f"},
        {GOING_W DATA, "resource-terminating:error", "rescue ws.x.io -n ns --name w"},
        {GOING_CRD, "crd-terminating:warning", "no resources left"},
        {GOING_CRD GOING_W, "crd-terminating:error", "Do not start the operator"},
        {W_CRD("metadata: {annotations: {kubectl-crdorphans.rescue: 1 b.json}}"),
         "rescue-unfinished:error", "--resume b.json"},
    };
    EXPECT_SCANS(check_terminating, cases);
}

Test(terminating, one_namespace_cannot_show_that_a_crd_is_empty)
{
    struct scan *scan = scan_of(GOING_CRD);
    scan->namespace = "ns";
    expect_scan("-n", scan, check_terminating, "crd-terminating:error", "in the namespace ns");
}

static void check_with_priorities(const struct scan *scan, struct findings *findings)
{
    finding_add(scratch(), findings, &NOT_LISTED, (struct object_ref){0}, "unknown");
    check_finalizers(scan, findings);
    check_terminating(scan, findings);
    advise_rescue_first(scan, findings);
    put_worst_first(scratch(), findings);
}

Test(terminating, a_rescue_comes_before_any_start_of_an_operator)
{
    static const struct scan_case cases[] = {
        {GOING_W, "resource-terminating:warning finalizer-unattended:warning not-listed:error",
         "After that: Start the operator"},
        {GOING_CRD GOING_W, "crd-terminating:error finalizer-unattended:warning not-listed:error",
         "First rescue"},
        {"W/w: {metadata: {finalizers: [f]}}", "finalizer-unattended:warning not-listed:error",
         "\nStart the operator"},
    };
    EXPECT_SCANS(check_with_priorities, cases);
}
