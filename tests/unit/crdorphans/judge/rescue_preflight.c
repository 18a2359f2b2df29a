#include "tests/unit/crdorphans/rescue_fixture.h"

#define DEPLOYMENT(replicas, more)                                                                 \
    OPERATOR_ROLE("x.io")                                                                          \
    "Deployment/op: {spec: {replicas: " replicas ", selector: {matchLabels: {app: op}}, "          \
    "template: {spec: {serviceAccountName: op}}}, " more "}, "
#define ITS_POD "Pod/op-1: {metadata: {labels: {app: op}}, spec: {serviceAccountName: op}}"

Test(rescue_preflight, the_operator_must_be_stopped_and_stay_stopped)
{
    static const struct {
        const char *operators, *findings, *words;
    } cases[] = {
        {"", "operator-unknown:ws.x.io", "no ServiceAccount has a role"},
        {DEPLOYMENT("0", ""), "", ""},
        {DEPLOYMENT("1", "") ITS_POD, "operator-running:op",
         "kubectl scale deployment/op -n ns --replicas=0"},
        {DEPLOYMENT("1", ""), "operator-running:op", "it is about to run"},
        {DEPLOYMENT("0", "") ITS_POD, "operator-running:op", "its pods have not ended yet"},
        {OPERATOR_ROLE("x.io") ITS_POD, "operator-running:op-1", "and it runs"},
        {DEPLOYMENT("0", "owners: [V/v]"), "operator-may-return:op", "its owner, V v"},
        {DEPLOYMENT("1", "owners: [V/v]"), "operator-running:op", "suspend its owner, V v first"},
        /* What a resource runs is not its operator, whatever its account may do. */
        {OPERATOR_ROLE("x.io") "Pod/db: {spec: {serviceAccountName: op}}",
         "operator-unknown:ws.x.io", "ns/op"},
    };
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        check_operators_stopped(rescue_of(DELETED_W DATABASE("Delete")),
                                operators_from(row->operators), 0, &findings);
        expect_text(row->operators, codes_of(&findings), row->findings);
        expect_part(row->operators, words_of(&findings), row->words);
    }
}

Test(rescue_preflight, another_rescue_or_a_terminating_namespace_stops_it)
{
    static const struct {
        const char *cluster, *findings, *words;
    } cases[] = {
        {DELETED_W, "", ""},
        {DELETED_W LOCKED_BY("ours"), "", ""},
        {DELETED_W LOCKED_BY("theirs"), "rescue-unfinished:ws.x.io", "--resume /b.json"},
        {DELETED_W "Namespace/ns: {deleted: true}", "namespace-terminating:w",
         "--allow 'namespace-terminating:ns/*'"},
        {DELETED_W "Namespace/ns: null", "namespace-terminating:w", ""},
    };
    FOR_EACH_IN (row, cases) {
        const struct rescue_state *state = rescue_of(row->cluster);
        struct findings findings = {0};
        check_other_rescues(state, &findings);
        check_terminating_namespaces(state, &findings);
        expect_text(row->cluster, codes_of(&findings), row->findings);
        expect_part(row->cluster, words_of(&findings), row->words);
    }
}

/* "VERB KIND[/SUBRESOURCE][=NAME]|..." */
static const char *in_short(const struct accesses *needed)
{
    struct buf text = buf_new(scratch());
    FOR_EACH (access, needed) {
        buf_separate(&text, "|");
        const char *kind = access->resource->kind;
        buf_format(&text, "%s %s", access->verb, text_equal(kind, CRDS.kind) ? "CRD" : kind);
        if (access->subresource)
            buf_format(&text, "/%s", access->subresource);
        if (access->name)
            buf_format(&text, "=%s", access->name);
    }
    return buf_text(&text);
}

#define EDIT_CRD "get CRD=ws.x.io|patch CRD=ws.x.io"
#define REPLACE_W "|get W|patch W|create W|delete W"

Test(rescue_preflight, it_needs_a_permission_for_each_write_and_no_more)
{
    static const struct {
        const char *cluster, *needed;
    } cases[] = {
        {DELETED_W "W/b: {deleted: true}", EDIT_CRD REPLACE_W},
        {"W/w: {deleted: true, status: {a: 1}}", EDIT_CRD REPLACE_W "|update W/status"},
        {DELETED_CRD, EDIT_CRD "|create CRD|patch CRD/status=ws.x.io"},
        {DELETED_W "ConfigMap/c: {owners: [W/w]}",
         EDIT_CRD REPLACE_W "|get ConfigMap|patch ConfigMap"},
        {"Namespace/ns: {deleted: true}, " DELETED_W DATABASE("Delete"),
         EDIT_CRD "|get PersistentVolume|patch PersistentVolume"},
    };
    FOR_EACH_IN (row, cases) {
        struct accesses needed = needed_permissions(rescue_of(row->cluster));
        expect_text(row->cluster, in_short(&needed), row->needed);
    }
}

Test(rescue_preflight, a_permission_that_is_denied_or_unknown_stops_it)
{
    struct accesses needed = needed_permissions(rescue_of(DELETED_W));
    struct findings findings = {0};
    FOR_EACH (access, &needed)
        access->answer = ACCESS_ALLOWED;
    cr_expect(check_permissions(scratch(), &needed, "rescue", &findings));
    needed.items[2].answer = ACCESS_DENIED;
    needed.items[3].answer = ACCESS_UNKNOWN;
    cr_expect_not(check_permissions(scratch(), &needed, "rescue", &findings));
    expect_text("code", codes_of(&findings), "right-missing:");
    expect_part("details", words_of(&findings),
                "[get on ws.x.io in namespace ns|"
                "patch on ws.x.io in namespace ns (the server would not say)]");
}
