#include "cmd/crdorphans/judge/handover.h"
#include "tests/unit/crdorphans/fixture.h"

#define OWNED_BY(namespace, name)                                                                  \
    W_CRD("metadata: {labels: {app.kubernetes.io/managed-by: Helm}, annotations: "                 \
          "{meta.helm.sh/release-namespace: " namespace ", meta.helm.sh/release-name: " name "}}")
#define CRD W_CRD_MANIFEST("")
#define KEPT(api_version, kind)                                                                    \
    "---\n{apiVersion: " api_version ", kind: " kind ", "                                          \
    "metadata: {name: k, annotations: {helm.sh/resource-policy: keep}}}\n"

Test(handover, transfers_what_the_uninstall_leaves_and_refuses_a_loss)
{
    static const struct {
        const char *name, *cluster, *manifest, *status, *transfers, *codes;
    } cases[] = {
        {"plain", OWNED_BY("ns", "op") "W/w: {}", CRD, "deployed", "ws.x.io", ""},
        {"only by annotation", OWNED_BY("ns", "op"), "", "deployed", "ws.x.io", ""},
        {"from crds/", "", "", "deployed", "", ""},
        {"done before", OWNED_BY("new", "op"), CRD, "deployed", "", ""},
        {"of a third release", OWNED_BY("far", "op"), CRD, "deployed", "ws.x.io",
         "owned-elsewhere:error"},
        {"pending", "", CRD, "pending-upgrade", "ws.x.io", "release-pending:error"},
        {"a charted resource", "W/w: {}",
         CRD "---\n{apiVersion: x.io/v1, kind: W, metadata: {name: w}}", "deployed", "ws.x.io",
         "resource-lost:error"},
        {"kept, cluster-wide", "ClusterRole/k: {}",
         CRD KEPT("rbac.authorization.k8s.io/v1", "ClusterRole"), "deployed", "ws.x.io|k", ""},
        {"kept, in the old namespace", "ConfigMap/k: {}", CRD KEPT("v1", "ConfigMap"), "deployed",
         "ws.x.io", ""},
    };
    FOR_EACH_IN (row, cases) {
        struct helm_release release = {.namespace = "ns", .objects = documents_of(row->manifest)};
        struct handover handover = {
            .from = {.namespace = "ns", .name = "op"},
            .to = {.namespace = "new", .name = "op"},
            .protection = {.arena = scratch(), .crd_list = crd_list_in(row->cluster)},
            .named = {.revision = release_crds_in(row->status, CRD).items[0].revision,
                      .release = &release},
            .graph = owner_graph_of(row->cluster),
        };
        protection_choose_all(&handover.protection);
        struct findings findings = {0};
        struct transfers transfers = plan_handover(&handover, &findings);
        struct strings names = {0};
        FOR_EACH (transfer, &transfers)
            VEC_ADD(scratch(), &names, transfer->name);
        expect_text(row->name, joined(names), row->transfers);
        expect_findings_are(row->name, &findings, row->codes, NULL);
    }
}
