#include "tests/unit/crdorphans/scan_fixture.h"

#define API(status, reason)                                                                        \
    "APIService/v1.a.io: {status: {conditions: [{type: Available, status: '" status                \
    "', reason: " reason "}]}}"
#define NAMESPACE(since, type)                                                                     \
    "Namespace/ns: {metadata: {deletionTimestamp: '2025-01-01T" since ":00Z'}, "                   \
    "status: {conditions: [{type: " type ", status: 'True', reason: Why}]}}, "

Test(leftovers, only_an_api_without_a_service_may_be_deleted)
{
    static const struct scan_case cases[] = {
        {API("True", "Passed"), ""},
        {API("False", "ServiceNotFound"), "apiservice-unavailable:error", "accept: kubectl delete"},
        {API("False", "MissingEndpoints"), "apiservice-unavailable:error", "kubectl describe"},
    };
    EXPECT_SCANS(check_api_services, cases);
}

Test(leftovers, a_namespace_is_stuck_after_a_failure_or_a_long_wait)
{
    static const struct scan_case cases[] = {
        {"Namespace/ns: {metadata: {" DELETED_AT_NOON "}}", ""},
        {NAMESPACE("12:00", "NamespaceFinalizersRemaining"), "namespace-stuck:warning", "Why"},
        {NAMESPACE("11:00", "NamespaceFinalizersRemaining"), "namespace-stuck:error"},
        {NAMESPACE("12:00", "NamespaceDeletionDiscoveryFailure"), "namespace-stuck:error"},
        {NAMESPACE("11:00", "NamespaceContentRemaining") CLAIM_WITH("Delete", ""),
         "namespace-stuck:error", "kubectl patch pv v"},
        {NAMESPACE("11:00",
                   "NamespaceFinalizersRemaining") "W/w: {metadata: {finalizers: [x.io/f]}}",
         "namespace-stuck:error", "accept: kubectl crdorphans retire --terminating -n ns"},
    };
    EXPECT_SCANS(check_namespaces, cases);
}

Test(leftovers, a_scan_of_named_crds_covers_the_namespaces_of_their_resources)
{
    static const struct scan_case cases[] = {
        {NAMESPACE("11:00", "NamespaceContentRemaining"), ""},
        {NAMESPACE("11:00", "NamespaceContentRemaining") "W/w: {}", "namespace-stuck:error"},
    };
    FOR_EACH_IN (row, cases) {
        struct scan *scan = scan_of(row->cluster);
        scan->is_narrowed = true;
        expect_scan(row->cluster, scan, check_namespaces, row->codes, NULL);
    }
}
