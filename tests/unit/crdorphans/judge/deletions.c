#include "cmd/crdorphans/judge/deletions.h"
#include "tests/unit/crdorphans/fixture.h"

#define HEAD "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
#define CRD(annotations) HEAD "metadata: {name: ws.x.io, annotations: {" annotations "}}\n"
#define OTHER "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n"
#define LIST                                                                                       \
    "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: apiextensions.k8s.io/v1, kind: "           \
    "CustomResourceDefinition, metadata: {name: ws.x.io, annotations: {helm.sh/resource-policy: "  \
    "keep}}}\n"

Test(deletions, uninstall_reads_the_manifest_and_upgrade_the_live_object)
{
    static const struct {
        const char *stored, *live, *rendered, *on_uninstall, *on_upgrade;
    } cases[] = {
        {CRD(""), "", OTHER, "deleted", "deleted"},
        {CRD("helm.sh/resource-policy: keep"), "keep", OTHER, "stays", "stays"},
        {CRD(""), "keep", OTHER, "deleted", "stays"},
        {CRD("helm.sh/resource-policy: keep"), "", OTHER, "stays", "deleted"},
        {CRD("helm.sh/resource-policy: delete"), "Keep", OTHER, "stays", "deleted"},
        {LIST, "", OTHER, "deleted", "deleted"},
        {CRD(""), "", CRD("helm.sh/hook: pre-install"), "deleted", "deleted"},
        {CRD(""), "", "---\n# Source: c/crds/a.yaml\n---\n" OTHER "---\n" CRD(""), "deleted",
         "deleted"},
        {CRD(""), "", "# Source: crds/a.yaml\n" CRD(""), "deleted", "deleted"},
        {CRD(""), "", "# Source: c/charts/crds/crds/a.yaml\n" CRD(""), "deleted", "deleted"},
        {CRD(""), "", "# Source: c/charts/crds/templates/a.yaml\n" CRD(""), "deleted", NULL},
        {CRD(""), "", "# Source: crds/templates/a.yaml\n" CRD(""), "deleted", NULL},
        {CRD(""), "",
         "# Source: c/crds/a.yaml\n" OTHER "---\n# Source: c/templates/crds/b.yaml\n" CRD(""),
         "deleted", NULL},
    };
    FOR_EACH_IN (row, cases) {
        struct owner_graph *graph = owner_graph_of("");
        ((struct object *)map_get(&graph->by_uid, "ws.x.io"))->marked_keep =
            text_equal(row->live, "keep");
        struct helm_release release = {.namespace = "ns", .objects = documents_of(row->stored)};
        struct documents rendered = documents_of(row->rendered);
        struct cascade uninstall = {.arena = scratch(), .graph = graph};
        struct cascade upgrade = uninstall;
        deletions_of_uninstall(&uninstall, &release, NULL);
        deletions_of_upgrade(&upgrade, &release, &rendered, &(struct findings){0});
        expect_text(row->stored, text_after(fates_of(&uninstall), "="), row->on_uninstall);
        expect_text(row->rendered, text_after(fates_of(&upgrade), "="), row->on_upgrade);
    }
}

Test(deletions, an_upgrade_lists_and_deletes_its_own_hooks)
{
    static const char *const cases[][3] = {
        {"helm.sh/hook: 'post-install, Post-Upgrade', helm.sh/resource-policy: keep", "w=deleted",
         "post-upgrade"},
        {"helm.sh/hook: post-install", "", NULL},
        {"helm.sh/hook: pre-upgrade, helm.sh/hook-delete-policy: hook-failed", "", "pre-upgrade"},
    };
    FOR_EACH_IN (row, cases) {
        struct cascade cascade = {.arena = scratch(), .graph = owner_graph_of("W/w: {}")};
        struct documents rendered = documents_of(text_format(
            scratch(), "apiVersion: x.io/v1\nkind: W\nmetadata: {name: w, annotations: {%s}}",
            (*row)[0]));
        struct findings findings = {0};
        deletions_of_upgrade(&cascade, &(struct helm_release){.namespace = "ns"}, &rendered,
                             &findings);
        expect_text((*row)[0], fates_of(&cascade), (*row)[1]);
        const char *message = findings.count ? findings.items[0].message : "";
        expect_text((*row)[0], text_between(scratch(), message, "this ", " hook"), (*row)[2]);
    }
}

Test(deletions, a_rollback_runs_only_the_rollback_hooks_of_its_target)
{
    static const char *const cases[][3] = {
        {"pre-rollback", "w=deleted", "delete-hook:warning"},
        {"pre-upgrade", "", ""},
    };
    FOR_EACH_IN (row, cases) {
        struct cascade cascade = {.arena = scratch(), .graph = owner_graph_of("W/w: {}")};
        struct helm_hook hook = {
            .objects = documents_of(text_format(scratch(),
                                                "apiVersion: x.io/v1\nkind: W\nmetadata: {name: w, "
                                                "annotations: {helm.sh/hook: %s}}",
                                                (*row)[0])),
        };
        struct helm_release target = {0};
        VEC_ADD(scratch(), &target.hooks, hook);
        struct findings findings = {0};
        deletions_of_rollback(&cascade, &(struct helm_release){.namespace = "ns"}, &target,
                              &findings);
        expect_text((*row)[0], fates_of(&cascade), (*row)[1]);
        expect_findings_are((*row)[0], &findings, (*row)[2], NULL);
    }
}

#define SCALED(policy) "persistentVolumeClaimRetentionPolicy: {whenScaled: " policy "}, "

Test(deletions, an_upgrade_that_scales_down_may_take_claims)
{
    static const char set[] = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: s}, "
                              "spec: {volumeClaimTemplates: [{metadata: {name: d}}], %s}}";
    static const char cluster[] =
        "StatefulSet/s: {spec: {%s}}, Pod/s-0: {owners: [StatefulSet/s]}, "
        "Pod/s-1: {owners: [StatefulSet/s]}, PersistentVolumeClaim/d-s-0: {}, "
        "PersistentVolumeClaim/d-s-1: {}, PersistentVolumeClaim/d-s-7: {}";
    static const struct {
        const char *stored, *live, *rendered, *fates;
    } cases[] = {
        {"replicas: 2", "", SCALED("Delete") "replicas: 1", "d-s-1=deleted"},
        {"replicas: 2", "", SCALED("Delete") "replicas: 0", "d-s-0=deleted d-s-1=deleted"},
        {"replicas: 2", "", SCALED("Delete") "replicas: 2, ordinals: {start: 1}", "d-s-0=deleted"},
        {"replicas: 2", "", SCALED("Delete"), "d-s-1=deleted"},
        {"replicas: 2", "", SCALED("Delete") "replicas: 2", ""},
        {"", "", SCALED("Delete"), ""},
        {"replicas: 2", SCALED("Delete"), "replicas: 1", "d-s-1=deleted"},
        {"replicas: 2", SCALED("Delete") "ordinals: {start: 1}", "replicas: 1", "d-s-0=deleted"},
        {"replicas: 2", SCALED("Delete"), SCALED("Retain") "replicas: 1", ""},
        {SCALED("Delete") "replicas: 2", SCALED("Delete"), "replicas: 1", ""},
    };
    FOR_EACH_IN (row, cases) {
        struct cascade cascade = {.arena = scratch(),
                                  .graph =
                                      owner_graph_of(text_format(scratch(), cluster, row->live))};
        struct helm_release release = {
            .namespace = "ns", .objects = documents_of(text_format(scratch(), set, row->stored))};
        struct documents rendered = documents_of(text_format(scratch(), set, row->rendered));
        deletions_of_upgrade(&cascade, &release, &rendered, &(struct findings){0});
        expect_text(row->rendered, fates_of(&cascade), row->fates);
    }
}

Test(deletions, a_new_api_version_endangers_a_resource_that_is_not_kept)
{
    static const char resource[] = "{apiVersion: x.io/%s, kind: W, metadata: {name: w}}";
    static const char *const cases[][3] = {
        {"v1", "W/w: {}", ""},
        {"v2", "W/w: {}", "api-version-changed"},
        {"v2", "W/w: {metadata: {annotations: {helm.sh/resource-policy: keep}}}", ""},
    };
    FOR_EACH_IN (row, cases) {
        struct cascade cascade = {.arena = scratch(), .graph = owner_graph_of((*row)[1])};
        struct helm_release release = {
            .namespace = "ns", .objects = documents_of(text_format(scratch(), resource, "v1"))};
        struct documents rendered = documents_of(text_format(scratch(), resource, (*row)[0]));
        struct findings findings = {0};
        deletions_of_upgrade(&cascade, &release, &rendered, &findings);
        expect_text((*row)[1], findings.count ? findings.items[0].type->code : "", (*row)[2]);
    }
}
