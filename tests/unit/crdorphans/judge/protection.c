#include "cmd/crdorphans/report/report.h"
#include "tests/unit/crdorphans/fixture.h"

#define ANNOTATED(annotations) W_CRD("metadata: {annotations: {" annotations "}}")
#define FLUX_CRD W_CRD("metadata: {labels: {helm.toolkit.fluxcd.io/name: op}}")
#define KEEP "helm.sh/resource-policy: keep"
#define ADDED_KEEP                                                                                 \
    KEEP ", kubectl-crdorphans.added: "                                                            \
         "'{\"version\":1,\"helm.sh/resource-policy\":{\"added\":\"keep\"}}'"
#define OUR_MANIFEST W_CRD_MANIFEST(KEEP " # added by kubectl crdorphans protect\n")

struct protection_case {
    const char *name, *cluster;
    const char *guarded; /* NULL for a server that can have no guard */
    const char *status, *manifest;
    const char *actions, *codes, *words;
};

static void expect_plan(const struct protection_case *row, bool removes)
{
    struct protection protection = {
        .arena = scratch(),
        .removes = removes,
        .crd_list = crd_list_in(row->cluster),
    };
    if (row->guarded)
        protection.guard = guard_over(row->guarded);
    if (row->manifest)
        protection.release_crds = release_crds_in(row->status, row->manifest);
    protection_choose_all(&protection);
    struct findings findings = {0};
    struct protection_plan changes = plan_protection(&protection, &findings);
    struct plan plan = protection_steps(&changes);
    struct strings actions = {0};
    FOR_EACH (step, &plan)
        VEC_ADD(scratch(), &actions, step->action);
    expect_text(row->name, joined(actions), row->actions);
    expect_findings_are(row->name, &findings, row->codes, row->words);
}

Test(protection, protect_adds_what_is_lacking)
{
    static const struct protection_case cases[] = {
        {"no installer", "", "", NULL, NULL, "guard", ""},
        {"guarded", "", "ws.x.io", NULL, NULL, "", ""},
        {"Helm", "", "", "deployed", W_CRD_MANIFEST(""), "guard|annotate|keep", ""},
        {"the chart keeps it", ANNOTATED(KEEP), "", "deployed", W_CRD_MANIFEST(KEEP), "guard", ""},
        {"only Helm's annotations", ANNOTATED("meta.helm.sh/release-name: op"), "", NULL, NULL,
         "guard|annotate", ""},
        {"pending", "", "", "pending-upgrade", W_CRD_MANIFEST(""), "guard|annotate",
         "release-pending:warning", "fail halfway"},
        {"pending, no guard", "", NULL, "pending-upgrade", W_CRD_MANIFEST(""), "annotate",
         "guard-unavailable:warning release-pending:error", "still delete"},
        {"no guard, kapp", ANNOTATED("kapp.k14s.io/app: a"), NULL, NULL, NULL, "annotate",
         "guard-unavailable:warning keep-is-temporary:note", "next kapp deploy"},
        {"Flux's release", FLUX_CRD, "", "deployed", W_CRD_MANIFEST(""), "guard|annotate",
         "keep-not-stored:warning", "still try to delete"},
        {"Flux's release, no guard", FLUX_CRD, NULL, "deployed", W_CRD_MANIFEST(""), "annotate",
         "guard-unavailable:warning keep-not-stored:error"},
        {"no guard, no installer", "", NULL, NULL, NULL, "",
         "guard-unavailable:warning crd-unprotected:error"},
        {"terminating", W_CRD("metadata: {" DELETED_AT_NOON "}"), "", NULL, NULL, "guard",
         "crd-terminating:error", "scan ws.x.io"},
        {"a later record",
         ANNOTATED("kapp.k14s.io/app: a, kubectl-crdorphans.added: '{\"version\": 2}'"), "", NULL,
         NULL, "guard", "keep-is-temporary:note bad-input:error", "later version"},
    };
    FOR_EACH_IN (row, cases)
        expect_plan(row, false);
}

Test(protection, unprotect_removes_only_what_protect_added)
{
    static const struct protection_case cases[] = {
        {"nothing", "", "", NULL, NULL, "", ""},
        {"no guard", "", NULL, NULL, NULL, "", ""},
        {"all three", ANNOTATED(ADDED_KEEP), "ws.x.io", "deployed", OUR_MANIFEST,
         "unguard|unannotate|unkeep", ""},
        {"the chart's keep", ANNOTATED(KEEP), "ws.x.io", "deployed", W_CRD_MANIFEST(KEEP),
         "unguard", ""},
        {"a guarded CRD that is gone", "", "gone.x.io", NULL, NULL, "unguard", ""},
        {"pending", "", "", "pending-rollback", OUR_MANIFEST, "", "release-pending:warning",
         "left alone."},
    };
    FOR_EACH_IN (row, cases)
        expect_plan(row, true);
}

Test(protection, a_keep_in_the_record_is_temporary_and_a_skipped_crd_is_an_error)
{
    struct protection protection = {.arena = scratch(), .guard = guard_over("")};
    const struct helm_revision *revision =
        release_crds_in("deployed", W_CRD_MANIFEST("")).items[0].revision;
    static const char *const cases[][3] = {
        {"", "keep-is-temporary:note", "fails halfway"},
        {"ws.x.io", "crd-unprotected:error", "ws.x.io cannot be marked"},
    };
    FOR_EACH_IN (row, cases) {
        struct strings unmarked = strings_split(scratch(), (*row)[0], ',');
        struct findings findings = {0};
        check_changed_record(&protection, revision, &unmarked, &findings);
        expect_findings_are((*row)[0], &findings, (*row)[1], (*row)[2]);
    }
}

Test(protection, a_release_has_the_crds_in_its_record_and_those_that_name_it)
{
    static const struct {
        const char *cluster, *manifest, *chosen;
    } cases[] = {
        {"", W_CRD_MANIFEST(""), "ws.x.io"},
        {"", "", ""},
        {ANNOTATED("meta.helm.sh/release-name: op, meta.helm.sh/release-namespace: own"), "",
         "ws.x.io"},
        {ANNOTATED("meta.helm.sh/release-name: op, meta.helm.sh/release-namespace: ns"), NULL,
         "ws.x.io"},
        {"", NULL, "no such release"},
    };
    FOR_EACH_IN (row, cases) {
        struct protection protection = {.arena = scratch(), .crd_list = crd_list_in(row->cluster)};
        struct helm_release release = {.namespace = "own"};
        struct named_release named = {.absence = "no such release"};
        if (row->manifest) {
            release.objects = documents_of(row->manifest);
            named = (struct named_release){.release = &release};
        }
        struct error err;
        bool found = protection_choose_release(&protection, &named, "ns", "op", &err);
        expect_text(row->cluster, found ? joined(protection.names) : err.message, row->chosen);
    }
}

Test(protection, only_unprotect_takes_the_name_of_a_guarded_crd_that_is_gone)
{
    struct protection protection = {
        .arena = scratch(), .crd_list = crd_list_in(""), .guard = guard_over("gone.x.io")};
    struct strings typed = strings_split(scratch(), "w,gone.x.io", ',');
    struct error err;
    cr_expect_not(protection_choose_named(&protection, &typed, &err));
    protection.removes = true;
    cr_expect(protection_choose_named(&protection, &typed, &err));
    expect_text("names", joined(protection.names), "ws.x.io|gone.x.io");
}
