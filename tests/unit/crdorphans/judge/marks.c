#include "tests/unit/crdorphans/scan_fixture.h"

#define ANNOTATED(annotations, more) W_CRD("metadata: {annotations: {" annotations "}, " more "}")
#define FLUX "kustomize.toolkit.fluxcd.io/name: a, "
#define ARGO "argocd.argoproj.io/instance: a, argocd.argoproj.io/sync-options: "
#define DISABLED "kustomize.toolkit.fluxcd.io/prune: disabled, "
#define RECORD "kubectl-crdorphans.added: '{\"version\":1}', "
#define WRITTEN_BY(manager)                                                                        \
    "managedFields: [{manager: " manager ", fieldsV1: {'f:metadata': {'f:annotations': "           \
    "{'f:kustomize.toolkit.fluxcd.io/prune': {}}}}}]"

Test(marks, a_protected_crd_must_still_have_them)
{
    static const struct {
        const char *cluster, *guarded, *codes, *words;
    } cases[] = {
        {ANNOTATED(FLUX, ""), "", ""},
        {ANNOTATED(FLUX, ""), "ws.x.io", "mark-missing:warning",
         "kubectl crdorphans protect ws.x.io"},
        {ANNOTATED(FLUX RECORD, ""), "", "mark-missing:warning", "would delete it"},
        {ANNOTATED(FLUX DISABLED RECORD, WRITTEN_BY("crdorphans")), "ws.x.io", ""},
        {ANNOTATED(FLUX DISABLED RECORD, WRITTEN_BY("kubectl-crdorphans")), "ws.x.io",
         "mark-missing:warning", "next reconcile"},
        {ANNOTATED(ARGO "'Prune=false,Delete=false,Prune=confirm'", ""), "ws.x.io", ""},
        {ANNOTATED(ARGO "'Prune=confirm,Prune=false,Delete=false'", ""), "ws.x.io",
         "mark-missing:warning", "Argo CD"},
        {ANNOTATED("kapp.k14s.io/app: a", ""), "ws.x.io", "mark-missing:warning", "kapp"},
    };
    FOR_EACH_IN (row, cases) {
        struct scan *scan = scan_of(row->cluster);
        scan->guard = guard_over(row->guarded);
        expect_scan(row->cluster, scan, check_marks, row->codes, row->words);
    }
}
