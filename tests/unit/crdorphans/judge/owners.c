#include "tests/unit/crdorphans/scan_fixture.h"

#define OWNED_AS(api_version, kind)                                                                \
    "ConfigMap/c: {metadata: {ownerReferences: [{apiVersion: " api_version ", kind: " kind "}]}}"

Test(owners, each_kind_of_broken_reference_has_its_fix)
{
    static const struct scan_case cases[] = {
        {"W/w: {}, ConfigMap/c: {owners: [W/w]}", ""},
        {"ConfigMap/c: {owners: [Gone/g]}", "owner-kind-unserved:error", "rescue gone.gone.io"},
        {OWNED_AS("x.io/v0", "W"), "owner-kind-unserved:warning", "only if the owner exists"},
        {OWNED_AS("extensions/v1beta1", "Ingress"), "owner-kind-unserved:warning",
         "kubectl patch configmap/c"},
        {"W/w: {}, ClusterRole/r: {owners: [W/w]}", "owner-invalid:warning"},
        {"ConfigMap/c: {owners: [W/w]}", "owner-missing:warning", "the W w"},
        {"ConfigMap/c: {owners: [W/w], metadata: {" DELETED_AT_NOON "}}", ""},
    };
    EXPECT_SCANS(check_owners, cases);
}

Test(owners, an_owner_is_missing_only_if_a_second_look_agrees)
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

Test(owners, a_narrower_scan_covers_fewer_references)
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

#define ORPHANED_NAMESPACE "Namespace/ns: {owners: [ClusterRole/gone]}, " CLAIM_WITH("Delete", "")

Test(owners, a_missing_owner_is_an_error_if_data_would_go)
{
    static const struct scan_case cases[] = {
        {ORPHANED_NAMESPACE, "owner-missing:error", "data at stake: ns/c"},
        {ORPHANED_NAMESPACE DEAD_HOOK("namespaces", "DELETE", ""), "owner-missing:error",
         "dead.io is down, which holds"},
        {ORPHANED_NAMESPACE DEAD_HOOK("namespaces", "DELETE", ""), "owner-missing:error",
         "\nkubectl patch namespace/ns"},
        {ORPHANED_NAMESPACE DEAD_HOOK("namespaces", "DELETE, UPDATE", ""), "owner-missing:error",
         "\nkubectl patch pv v"},
        {W_CRD("owners: [ClusterRole/gone]") "W/w: {}", "owner-missing:error", "1 W"},
        {W_CRD("owners: [ClusterRole/gone]"), "owner-missing:warning"},
        {"W/w: {}, " CLAIM_WITH("Delete", "owners: [W/w, W/gone]"), "owner-missing:warning",
         "Only its other owners"},
    };
    EXPECT_SCANS(check_owners, cases);

    struct scan *scan = scan_of(W_CRD("owners: [ClusterRole/gone]") "W/w: {}");
    scan->guard = guard_over("ws.x.io");
    expect_scan("guarded", scan, check_owners, "owner-missing:error", "do not unprotect");
}

Test(owners, the_fix_removes_every_broken_reference_and_no_other)
{
    static const struct scan_case cases[] = {
        {"ClusterRole/a: {}, ClusterRole/r: {owners: [W/w, ClusterRole/a, ClusterRole/gone]}",
         "owner-invalid:warning owner-missing:warning",
         "'[{\"op\":\"test\",\"path\":\"/metadata/ownerReferences/2/uid\",\"value\":\"gone\"},"
         "{\"op\":\"remove\",\"path\":\"/metadata/ownerReferences/2\"},"
         "{\"op\":\"test\",\"path\":\"/metadata/ownerReferences/0/uid\",\"value\":\"w\"},"
         "{\"op\":\"remove\",\"path\":\"/metadata/ownerReferences/0\"}]'"},
    };
    EXPECT_SCANS(check_owners, cases);
}

Test(owners, a_repair_that_may_set_off_a_deletion_says_so_first)
{
    static const char *const cases[][2] = {
        {ORPHANED_NAMESPACE DEAD_HOOK("namespaces", "DELETE", ""), "Leave the hook"},
        {ORPHANED_NAMESPACE DEAD_HOOK("persistentvolumeclaims", "DELETE", ""), "Leave the hook"},
        {CLAIM_WITH("Delete", "metadata: {" DELETED_AT_NOON "}") DEAD_HOOK("'*'", "UPDATE", ""),
         "Leave the hook"},
        {ORPHANED_NAMESPACE DEAD_HOOK("namespaces", "CREATE", ""), "Bring the"},
        {ORPHANED_NAMESPACE DEAD_HOOK("namespaces", "DELETE",
                                      "namespaceSelector: {matchLabels: {a: b}}, "),
         "Bring the"},
        {"ConfigMap/m: {owners: [W/gone]}, " DEAD_HOOK("'*'", "DELETE", ""), "Bring the"},
        {ORPHANED_NAMESPACE "W/w: {metadata: {finalizers: [f]}}", "First save namespace/ns"},
    };
    FOR_EACH_IN (row, cases) {
        struct scan *scan = scan_of((*row)[0]);
        struct findings findings = {0};
        check_owners(scan, &findings);
        check_admission_webhooks(scan, &findings);
        check_finalizers(scan, &findings);
        advise_saving_first(scan, &findings);
        const char *advice = VEC_LAST(&findings)->advice;
        cr_expect(text_starts_with(advice, (*row)[1]), "%s: %s", (*row)[0], advice);
    }
}
