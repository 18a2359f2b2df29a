#include "cmd/crdorphans/judge/backup.h"

#include "cmd/crdorphans/model/codes.h"
#include "tests/unit/crdorphans/fixture.h"

Test(backup, only_a_gap_in_what_leads_to_its_claims_stops_a_backup)
{
    const struct {
        const char *saved_crd;
        const struct finding_type *type;
        const char *name, *codes;
    } rows[] = {
        {"vs.y.io", &API_UNAVAILABLE, "v1beta1.metrics.k8s.io", "api-unavailable:warning"},
        {"vs.y.io", &NOT_LISTED, "ws.x.io", "not-listed:warning"},
        {"vs.y.io", &NOT_LISTED, "secrets", "not-listed:warning"},
        {"vs.y.io", &NOT_LISTED, "replicasets.apps", "not-listed:error"},
        {"vs.x.io", &NOT_LISTED, "ws.x.io", "not-listed:error"},
        {"vs.y.io", &NOT_LISTED, "statefulsets.apps", "not-listed:error"},
        {"vs.y.io", &NOT_LISTED, "persistentvolumeclaims", "not-listed:error"},
    };
    const struct owner_graph *graph = owner_graph_of("");
    FOR_EACH_IN (row, rows) {
        struct backup backup = {.arena = scratch()};
        VEC_ADD(scratch(), &backup.crds, row->saved_crd);
        struct findings findings = {0};
        finding_add(scratch(), &findings, row->type, (struct object_ref){.name = row->name},
                    "Gap.");
        weigh_backup_gaps(&backup, graph, &findings);
        expect_findings_are(row->name, &findings, row->codes, NULL);
    }
}
