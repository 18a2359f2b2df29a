#include "cmd/crdorphans/judge/census.h"
#include "tests/unit/crdorphans/scan_fixture.h"

#define MARKED(annotations) W_CRD("metadata: {annotations: {" annotations "}}")
#define HELM "meta.helm.sh/release-name: op, meta.helm.sh/release-namespace: ns, "
#define KEEP "helm.sh/resource-policy: keep"
#define FLUX "kustomize.toolkit.fluxcd.io/name: apps, "
#define SIBLING "CustomResourceDefinition/vs.x.io: {}, "

/* Of every CRD, and every read has worked. */
static struct census census_of(const char *yaml)
{
    const struct scan *scan = scan_of(yaml);
    struct census census = {
        .arena = scratch(),
        .crd_list = scan->crd_list,
        .operators = scan->operators,
        .knows_guard = true,
        .knows_releases = true,
        .knows_applications = true,
        .now = scan->now,
    };
    FOR_EACH (crd, &scan->crds)
        VEC_ADD(scratch(), &census.counts, (struct crd_count){.crd = *crd, .is_listed = true});
    return census;
}

static const struct census_row *first_group(const struct census *census)
{
    return census_groups(census).items;
}

Test(census, a_crd_is_kept_only_if_every_installer_would_keep_it)
{
    static const struct {
        const char *cluster, *stored, *guarded, *protection;
    } cases[] = {
        {"", NULL, "", "unprotected"},
        {"", NULL, "ws.x.io", "guarded"},
        {SIBLING, NULL, "ws.x.io", "1 unprotected, 1 guarded"},
        {W_CRD("metadata: {" DELETED_AT_NOON "}"), NULL, "ws.x.io", "terminating"},
        {MARKED(HELM KEEP), W_CRD_MANIFEST(KEEP), "", "kept"},
        {MARKED(HELM KEEP), W_CRD_MANIFEST(""), "", "unprotected"},
        {MARKED(HELM), W_CRD_MANIFEST(KEEP), "", "unprotected"},
        {MARKED(HELM FLUX KEEP), W_CRD_MANIFEST(KEEP), "", "unprotected"},
        {MARKED(FLUX "kustomize.toolkit.fluxcd.io/prune: disabled"), NULL, "", "kept"},
    };
    FOR_EACH_IN (row, cases) {
        struct census census = census_of(row->cluster);
        census.guard = guard_over(row->guarded);
        if (row->stored)
            census.release_crds = release_crds_in("deployed", row->stored);
        expect_text(row->cluster, census_protection(scratch(), first_group(&census)),
                    row->protection);
    }
}

Test(census, what_was_not_read_is_unknown)
{
    struct census census = census_of(MARKED(HELM KEEP));
    expect_text("all read", operator_state_name(first_group(&census)->verdict.state), "none found");
    census.counts.items[0].is_listed = false;
    expect_text("resources", operator_state_name(first_group(&census)->verdict.state), "unknown");
    census.knows_releases = false;
    expect_text("releases", census_protection(scratch(), first_group(&census)), "unknown");

    census = census_of(W_CRD("metadata: {managedFields: [{manager: kubectl-create, "
                             "fieldsV1: {'f:spec': {'f:group': {}}}}]}"));
    expect_text("by hand", joined(first_group(&census)->installers), "kubectl");
    census.knows_applications = false;
    expect_text("Argo CD", joined(first_group(&census)->installers), "unknown");
    census.knows_guard = false;
    expect_text("guard", census_protection(scratch(), first_group(&census)), "unknown");
}

Test(census, a_group_is_served_by_the_operator_of_a_crd_that_was_not_chosen)
{
    struct census census = census_of(
        SIBLING "ClusterRole/r: {rules: [{apiGroups: [x.io], resources: [vs], verbs: [patch]}]}, "
                "ClusterRoleBinding/b: {roleRef: {name: r}, "
                "subjects: [{kind: ServiceAccount, namespace: ns, name: default}]}, Pod/op: {}");
    census.counts.count = 1;
    const struct census_row *group = first_group(&census);
    expect_text("CRD", operator_state_name(group->crds.items[0].verdict.state), "none found");
    expect_text("group", operator_state_name(group->verdict.state), "running");
}

Test(census, a_fresh_status_in_an_orphaned_group_is_a_warning)
{
    static const struct {
        millis age;
        const char *codes;
    } cases[] = {{MINUTE, "operator-unseen:warning"}, {HOUR, ""}};
    FOR_EACH_IN (row, cases) {
        struct census census = census_of(SIBLING);
        struct crd_count *counts = must_exist(census.counts.items);
        counts[1].evidence = (struct finalizer_evidence){
            .status_writer = "laptop", .status_written_at = census.now - row->age};
        struct census_rows groups = census_groups(&census);
        struct findings findings = {0};
        check_status_writers(&census, &groups, &findings);
        expect_findings_are(row->codes, &findings, row->codes, NULL);
    }
}
