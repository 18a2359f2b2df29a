#include "tests/unit/crdorphans/scan_fixture.h"

#define OWNED_AS(api_version, kind)                                                                \
    "ConfigMap/c: {metadata: {ownerReferences: [{apiVersion: " api_version ", kind: " kind "}]}}"
#define API(status, reason)                                                                        \
    "APIService/v1.a.io: {status: {conditions: [{type: Available, status: '" status                \
    "', reason: " reason "}]}}"
#define NAMESPACE(since, type)                                                                     \
    "Namespace/ns: {metadata: {deletionTimestamp: '2025-01-01T" since ":00Z'}, "                   \
    "status: {conditions: [{type: " type ", status: 'True', reason: Why}]}}, "

Test(leftovers, each_kind_of_broken_reference_has_its_fix)
{
    static const struct scan_case cases[] = {
        {"W/w: {}, ConfigMap/c: {owners: [W/w]}", ""},
        {"ConfigMap/c: {owners: [Gone/g]}", "owner-kind-unserved:error", "rescue gone.gone.io"},
        {OWNED_AS("x.io/v0", "W"), "owner-kind-unserved:warning",
         "Correct the reference's apiVersion"},
        {OWNED_AS("extensions/v1beta1", "Ingress"), "owner-kind-unserved:warning", "kubectl edit"},
        {"W/w: {}, ClusterRole/r: {owners: [W/w]}", "owner-invalid:warning"},
        {"ConfigMap/c: {owners: [W/w]}", "owner-missing:warning", "the W w"},
        {"ConfigMap/c: {owners: [W/w], metadata: {" DELETED_AT_NOON "}}", ""},
    };
    EXPECT_SCANS(check_owners, cases);
}

Test(leftovers, an_owner_is_missing_only_if_a_second_look_agrees)
{
    static const struct {
        const char *name, *owner, *failure, *object, *codes;
    } cases[] = {
        {"created meanwhile", "metadata: {uid: w}", NULL, NULL, ""},
        {"replaced", "metadata: {uid: other}", NULL, NULL, "owner-missing:warning"},
        {"unreadable", NULL, "forbidden", NULL, ""},
        {"detached meanwhile", NULL, NULL, "metadata: {}", ""},
    };
    FOR_EACH_IN (row, cases) {
        struct scan *scan = scan_of("ConfigMap/c: {owners: [W/w]}");
        struct broken_reference *reference = &scan->broken_references.items[0];
        reference->owner_read.failure = row->failure;
        if (row->owner)
            reference->owner_read.object = from_yaml(row->owner);
        if (row->object)
            reference->object_read.object = from_yaml(row->object);
        expect_scan(row->name, scan, check_owners, row->codes, NULL);
    }
}

Test(leftovers, a_narrower_scan_covers_fewer_references)
{
    struct scan *scan =
        scan_of("ConfigMap/c: {owners: [Gone/g, W/absent]}, W/w: {owners: [Gone/g]}, "
                "ClusterRole/r: {owners: [W/w]}");
    expect_number("all", (int64_t)scan_find_broken_references(scan).count, 4);
    scan->is_narrowed = true;
    expect_number("from or to a W", (int64_t)scan_find_broken_references(scan).count, 3);
    scan->namespace = "ns";
    expect_number("and in a namespace", (int64_t)scan_find_broken_references(scan).count, 2);
}

Test(leftovers, only_an_api_without_a_service_may_be_deleted)
{
    static const struct scan_case cases[] = {
        {API("True", "Passed"), ""},
        {API("False", "ServiceNotFound"), "apiservice-unavailable:error", "kubectl delete"},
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
