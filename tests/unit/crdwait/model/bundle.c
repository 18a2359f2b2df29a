#include "cmd/crdwait/model/crd_fix.h"
#include "tests/unit/crdwait/judge/apply/bundles.h"

#define HOOKED(events) "annotations: {helm.sh/hook: " events "}"

Test(bundle, leaves_out_helm_hooks_and_placeholders)
{
    static const struct {
        const char *about, *file, *gone; /* NULL if the whole object is left out */
    } rows[] = {
        {"a hook", DOCUMENT("batch/v1", "Job", "metadata: {name: j, " HOOKED("pre-install") "}")},
        {"a CRD for Helm 2", WIDGET_CRD_WITH(HOOKED("crd-install"), "", ""), "nothing"},
        {"an empty CA", HOOK("Mutating", "h", AT_SERVICE_WITH("Cg==")), "caBundle"},
        {"no rules", HOOK("Mutating", "h", "rules: []"), "rules"},
        {"an aggregated role", OBJECT(RBAC, "ClusterRole", "r", "aggregationRule: {}, rules: []"),
         "rules"},
    };
    FOR_EACH_IN (row, rows) {
        struct documents input = documents_of(row->file);
        struct documents selected = {0};
        struct documents hooks = {0};
        struct error err;
        cr_assert(bundle_select(scratch(), &input, false, &selected, &hooks, &err));
        expect_number(row->about, (int64_t)hooks.count, row->gone ? 0 : 1);
        FOR_EACH (document, &selected)
            cr_expect(!text_contains(json_format(scratch(), document->object), row->gone), "%s",
                      row->about);
    }
}

Test(crd_fix, fits_whoever_manages_the_crd)
{
    static const struct {
        const char *source, *text, *command, *advice;
    } rows[] = {
        {"a b.yaml", WIDGET_CRD, "kubectl crdwait -f 'a b.yaml' --apply=crds --force-conflicts"},
        {"f", "# Source: op/crds/all.yaml\n" GADGET_CRD WIDGET_CRD,
         "kubectl crdwait -f f --apply=crds --force-conflicts", "leaves crds/ alone"},
        {"f", "# Source: op/templates/crds/a.yaml\n" WIDGET_CRD, NULL, "helm upgrade"},
        {STDIN_SOURCE, WIDGET_CRD, NULL, "pipe the same input"},
        {KUSTOMIZE_SOURCE "d", WIDGET_CRD, "kubectl crdwait -k d --apply=crds --force-conflicts"},
        {RELEASE_SOURCE "op: crds/a.yaml", WIDGET_CRD, NULL, "helm show crds"},
        {RELEASE_SOURCE "op: manifest", WIDGET_CRD, NULL, "helm upgrade"},
    };
    FOR_EACH_IN (row, rows) {
        struct documents documents = documents_of(row->text);
        struct document crd = *VEC_LAST(&documents);
        struct source source = *crd.source;
        source.name = row->source;
        crd.source = &source;
        struct finding finding = {0};
        crd_fix_suggest(scratch(), &crd, true, &finding);
        expect_text(row->source, finding.command, row->command);
        expect_part(row->source, finding.advice, text_or(row->advice, "only the CRDs"));
    }
}
