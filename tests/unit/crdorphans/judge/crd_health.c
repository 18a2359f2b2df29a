#include "tests/unit/crdorphans/scan_fixture.h"

#define STORED(versions)                                                                           \
    W_CRD("spec: {versions: [{name: v2, storage: true}]}, status: {storedVersions: [" versions "]" \
          "}")
#define KEPT W_CRD_MANIFEST("helm.sh/resource-policy: keep")

Test(crd_health, an_old_stored_version_is_left_to_migrate)
{
    static const struct scan_case cases[] = {
        {STORED("v2") "W/w: {}", ""},
        {STORED("v1, v2") "W/w: {}", "stored-versions-stale:warning", "crdorphans migrate ws.x.io"},
        {STORED("v1, v2"), "stored-versions-stale:warning", "crdorphans migrate ws.x.io"},
    };
    EXPECT_SCANS(check_stored_versions, cases);
}

Test(crd_health, a_scan_of_one_namespace_knows_only_the_crds_in_use_there)
{
    struct scan *scan = scan_of(STORED("v1, v2"));
    scan->namespace = "ns";
    expect_scan("not named", scan, check_stored_versions, "", NULL);
    expect_scan("not called unused", scan, check_exposure, "", NULL);
    scan->is_narrowed = true;
    expect_scan("named", scan, check_stored_versions, "stored-versions-stale:warning",
                "crdorphans migrate ws.x.io");
}

Test(crd_health, a_release_that_does_not_keep_a_crd_exposes_it)
{
    static const struct {
        const char *cluster, *status, *manifest, *guarded, *codes, *words;
    } cases[] = {
        {"W/w: {}", "deployed", W_CRD_MANIFEST(""), "", "crd-exposed:warning",
         "protect --release op -n ns"},
        {"W/w: {}", "deployed", KEPT, "", ""},
        {"W/w: {}", "deployed", KEPT, "ws.x.io", ""},
        {"", "deployed", W_CRD_MANIFEST(""), "", "crd-unused:note"},
        {"W/w: {}", "deployed", W_CRD_MANIFEST(""), "ws.x.io", "guard-without-keep:warning",
         "fail at the guard"},
        {"W/w: {}", "uninstalling", W_CRD_MANIFEST(""), "ws.x.io", "guard-without-keep:warning",
         "revision 4"},
        {W_CRD("metadata: {labels: {helm.toolkit.fluxcd.io/name: db}}") "W/w: {}", "deployed",
         W_CRD_MANIFEST(""), "", "crd-exposed:warning", "managed by Flux HelmRelease db"},
        {W_CRD("metadata: {" DELETED_AT_NOON "}") "W/w: {}", "deployed", W_CRD_MANIFEST(""), "",
         ""},
    };
    FOR_EACH_IN (row, cases) {
        struct scan *scan = scan_of(row->cluster);
        scan->release_crds = release_crds_in(row->status, row->manifest);
        scan->guard = guard_over(row->guarded);
        expect_scan(row->codes, scan, check_exposure, row->codes, row->words);
    }
}

#define OPERATOR_OF(resource, replicas)                                                            \
    "ClusterRole/r: {rules: [{apiGroups: [x.io], resources: [" resource "], verbs: [patch]}]}, "   \
    "ClusterRoleBinding/b: {roleRef: {name: r}, "                                                  \
    "subjects: [{kind: ServiceAccount, namespace: ns, name: default}]}, "                          \
    "Deployment/op: {spec: {replicas: " replicas "}}, "

Test(crd_health, an_unused_crd_is_dead_only_if_its_whole_group_has_no_operator)
{
    static const struct scan_case cases[] = {
        {"", "crd-unused:note", "no operator was found"},
        {OPERATOR_OF("ws", "1"), "crd-unused:note", "its operator runs"},
        {OPERATOR_OF("ws", "0"), "crd-unused:note", "is stopped"},
        {OPERATOR_OF("vs", "1") "CustomResourceDefinition/vs.x.io: {}", "crd-unused:note",
         "its operator runs"},
    };
    EXPECT_SCANS(check_exposure, cases);

    struct scan *scan = scan_of("");
    scan->operators_of_unused = &(struct operator_index){.arena = scratch()};
    expect_scan("roles not listed", scan, check_exposure, "crd-unused:note", "it is unknown");
}
