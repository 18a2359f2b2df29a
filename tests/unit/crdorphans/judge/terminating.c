#include "cmd/crdorphans/model/codes.h"
#include "tests/unit/crdorphans/scan_fixture.h"

#define GOING_CRD W_CRD("metadata: {" DELETED_AT_NOON "}")
#define GOING_W "W/w: {metadata: {finalizers: [f], " DELETED_AT_NOON "}}, "
#define GOING_OTHER "W/other: {metadata: {finalizers: [f], " DELETED_AT_NOON "}}, "
#define DATA CLAIM_WITH("Delete", "owners: [W/w]")

Test(terminating, is_an_error_only_if_something_else_would_go)
{
    static const struct scan_case cases[] = {
        {"W/w: {}", ""},
        {GOING_W, "resource-terminating:warning", "terminating for 1m. It owns nothing"},
        {GOING_W DATA, "resource-terminating:error", "(1Gi)|data at stake: ns/c|held by f"},
        {GOING_W DATA, "resource-terminating:error", "rescue ws.x.io -n ns --name w"},
        {GOING_W "W/x: {owners: [W/w], metadata: {finalizers: [f], " DELETED_AT_NOON
                 "}}, " CLAIM_WITH("Delete", "owners: [W/x]"),
         "resource-terminating:error resource-terminating:error", "what is counted for w,"},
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
    advise_saving_first(scan, findings);
    put_worst_first(scan, findings);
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

#define BORN(time) "creationTimestamp: '2025-01-01T" time ":00Z'"
#define OLD_W "W/w: {metadata: {finalizers: [f], " BORN("10:00") ", " DELETED_AT_NOON "}}, "

Test(terminating, a_resource_that_came_back_with_its_crd_is_an_error)
{
    static const struct scan_case cases[] = {
        {W_CRD("metadata: {" BORN("12:01") "}") OLD_W, "resource-terminating:error", "came back"},
        {W_CRD("metadata: {" BORN("12:00") "}") OLD_W, "resource-terminating:error", "came back"},
        {W_CRD("metadata: {" BORN("11:00") "}") OLD_W, "resource-terminating:warning"},
        {W_CRD("metadata: {" BORN("09:00") "}") OLD_W, "resource-terminating:warning"},
    };
    EXPECT_SCANS(check_terminating, cases);
}

#define OPERATOR                                                                                   \
    "ClusterRole/op: {rules: [{apiGroups: [x.io], resources: ['*'], verbs: [update]}]}, "          \
    "ClusterRoleBinding/op: {roleRef: {name: op}, subjects: [{kind: ServiceAccount, namespace: "   \
    "ns, name: op}]}, "                                                                            \
    "Deployment/op: {spec: {replicas: 1, template: {spec: {serviceAccountName: op}}}}, "
#define GOING_NAMESPACE "Namespace/ns: {metadata: {" DELETED_AT_NOON "}}, "
#define RESCUE "kubectl crdorphans rescue ws.x.io"

Test(terminating, the_fix_is_never_a_rescue_that_would_be_refused)
{
    static const struct {
        const char *cluster, *command, *accepted;
    } cases[] = {
        {GOING_CRD GOING_W, RESCUE},
        {GOING_CRD GOING_W OPERATOR, "kubectl scale deployment/op"},
        {GOING_W DATA OPERATOR, "kubectl scale deployment/op"},
        {GOING_W OPERATOR},
        {GOING_CRD GOING_W DEAD_HOOK("ws", "CREATE", ""), "kubectl patch validatingwebhook"},
        {GOING_W DEAD_HOOK("ws", "UPDATE", ""), "kubectl patch validatingwebhook"},
        {GOING_W GOING_OTHER DEAD_HOOK("ws", "UPDATE", ""), "kubectl patch validatingwebhook"},
        {GOING_W DEAD_HOOK("ws", "CREATE", "failurePolicy: Ignore, "), RESCUE},
        {GOING_W DEAD_HOOK("pods", "CREATE", ""), RESCUE},
        /* Failing open would let the claim be collected. */
        {GOING_W DEAD_HOOK("'*'", "'*'", "") CLAIM_WITH("Delete", "owners: [W/gone]")},
        {GOING_W W_CRD("metadata: {annotations: {kubectl-crdorphans.rescue: 1 b.json}}"),
         "kubectl crdorphans rescue --resume"},
        {GOING_W GOING_NAMESPACE, NULL,
         RESCUE " -n ns --name w --allow namespace-terminating:ns/w"},
        {GOING_W DATA GOING_NAMESPACE, "kubectl patch pv v",
         RESCUE " -n ns --name w --allow namespace-terminating:ns/w"},
        {GOING_CRD GOING_W GOING_NAMESPACE, NULL, RESCUE " --allow 'namespace-terminating:ns/*'"},
    };
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        check_terminating(scan_of(row->cluster), &findings);
        const struct finding *finding = VEC_LAST(&findings);
        if (row->command)
            expect_part(row->cluster, finding->command, row->command);
        else
            expect_text(row->cluster, finding->command, NULL);
        if (row->accepted || !text_contains(finding->accept.command, " retire "))
            expect_text(row->cluster, finding->accept.command, row->accepted);
    }
}

Test(terminating, retire_is_the_other_way_out_and_never_the_only_command)
{
    static const struct {
        const char *cluster, *accepted, *advised;
    } cases[] = {
        {GOING_CRD GOING_W, "kubectl crdorphans retire ws.x.io"},
        {GOING_W DATA, "kubectl crdorphans retire --terminating -n ns"},
        {GOING_W DATA OPERATOR},
        {GOING_W DEAD_HOOK("'*'", "'*'", "") CLAIM_WITH("Delete", "owners: [W/gone]"), NULL,
         "crdorphans retire finishes it."},
    };
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        check_terminating(scan_of(row->cluster), &findings);
        const struct finding *finding = VEC_LAST(&findings);
        expect_text(row->cluster, finding->accept.command, row->accepted);
        expect_text(row->cluster, text_after(finding->advice, "If the deletion is meant, "),
                    row->advised);
    }
}
