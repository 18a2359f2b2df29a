#include "cmd/crdorphans/judge/impact.h"
#include "tests/unit/crdorphans/fixture.h"

#define CRD W_CRD_MANIFEST("")
#define OTHER "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}"

static struct findings impact_of(const struct deletion *deletion, const char *guarded)
{
    struct findings findings = {0};
    struct guard guard = guard_over(guarded);
    struct cascade cascade =
        check_deletion(scratch(), deletion, owner_graph_of("W/w: {}, ConfigMap/c: {}"), &findings);
    check_guarded(deletion, &guard, &cascade, &findings);
    return findings;
}

Test(impact, follows_crds_and_files)
{
    struct findings findings =
        impact_of(&(struct deletion){.crds = crd_list_in("")->all}, "ws.x.io");
    expect_findings_are("a CRD", &findings, "resource-lost:error crd-guarded:note",
                        "as long as it stands.\n");
    findings =
        impact_of(&(struct deletion){.namespace = "ns", .files = documents_of(OTHER)}, "ws.x.io");
    expect_findings_are("a ConfigMap", &findings, "", NULL);
    findings = impact_of(&(struct deletion){.files = documents_of(CRD)}, "");
    expect_findings_are("a CRD in a file", &findings, "resource-lost:error", "protect ws.x.io");
}

Test(impact, only_what_is_named_can_be_taken_out_of_a_deletion)
{
    static const struct resource ws = RESOURCE("x.io", "ws", "W", true);
    static const struct {
        struct named_object named;
        const char *words;
    } cases[] = {
        {{&ws, "w"}, "If it may go, save it first"},
        {{&NAMESPACES, "ns"}, "If it may go with namespace/ns, save it first"},
    };
    const struct owner_graph *graph = owner_graph_of("Namespace/ns: {}, W/w: {}");
    FOR_EACH_IN (row, cases) {
        struct deletion deletion = {.namespace = "ns"};
        VEC_ADD(scratch(), &deletion.objects, row->named);
        struct findings findings = {0};
        check_deletion(scratch(), &deletion, graph, &findings);
        expect_findings_are(row->words, &findings, "resource-lost:error", row->words);
    }
}

Test(impact, follows_an_uninstall_or_an_upgrade)
{
    static const struct {
        const char *status, *upgrade_to, *guarded, *codes, *words;
    } cases[] = {
        {"deployed", "", "", "delete-hook:warning resource-lost:error", "helm get hooks op -n ns"},
        {"deployed", "", "ws.x.io", "delete-hook:warning resource-lost:error crd-guarded:note",
         "protect --release op -n ns"},
        {"uninstalled", "", "", ""},
        {"deployed", CRD, "ws.x.io", ""},
        {"deployed", OTHER, "", "resource-lost:error"},
    };
    FOR_EACH_IN (row, cases) {
        struct helm_release release = {
            .name = "op", .namespace = "ns", .objects = documents_of(CRD)};
        struct helm_hook hook = {
            .events = strings_split(scratch(), "pre-delete", ','),
            .objects = documents_of("{apiVersion: batch/v1, kind: Job, metadata: {name: cleanup}}"),
        };
        VEC_ADD(scratch(), &release.hooks, hook);
        struct deletion deletion = {
            .namespace = "ns",
            .named = {.revision = release_crds_in(row->status, CRD).items[0].revision,
                      .release = &release},
            .upgrade_to = documents_of(row->upgrade_to),
        };
        struct findings findings = impact_of(&deletion, row->guarded);
        expect_findings_are(row->codes, &findings, row->codes, row->words);
    }
}
