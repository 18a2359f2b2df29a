#include "cmd/crdorphans/judge/protection.h"
#include "tests/unit/crdorphans/fixture.h"

#define OWNED W_CRD("owners: [ClusterRole/r]")

Test(unguarding, is_refused_if_the_garbage_collector_would_then_delete_resources)
{
    static const struct {
        const char *cluster, *guarded;
        bool may_list_roles;
        const char *codes, *words;
    } cases[] = {
        {OWNED "W/w: {}, ClusterRole/r: {}", "ws.x.io", true, ""},
        {OWNED "W/w: {}", "ws.x.io", true, "owner-missing:error",
         "accept: kubectl crdorphans unprotect ws.x.io --allow owner-missing:ws.x.io"},
        {OWNED "W/w: {}", "", true, ""},
        {OWNED, "ws.x.io", true, "owner-missing:warning"},
        {OWNED "W/w: {}, ClusterRole/r: {metadata: {" DELETED_AT_NOON "}}", "ws.x.io", true,
         "owner-missing:error", "being deleted"},
        {OWNED "W/w: {}, ClusterRole/r: {owners: [Namespace/gone]}", "ws.x.io", true,
         "owner-missing:error"},
        {W_CRD("owners: [ClusterRole/r, ClusterRole/gone]") "W/w: {}, ClusterRole/r: {}", "ws.x.io",
         true, ""},
        {OWNED "W/w: {}", "ws.x.io", false, "owner-unchecked:warning"},
    };
    FOR_EACH_IN (row, cases) {
        struct protection protection = {
            .arena = scratch(),
            .removes = true,
            .crd_list = crd_list_in(row->cluster),
            .guard = guard_over(row->guarded),
            .graph = owner_graph_of(row->cluster),
        };
        if (!row->may_list_roles)
            owner_graph_find(protection.graph, &CRDS, NULL, "ws.x.io")->owners.items[0].state =
                OWNER_UNKNOWN;
        protection_choose_all(&protection);
        struct findings findings = {0};
        check_unguarding(&protection, &findings);
        expect_findings_are(row->cluster, &findings, row->codes, row->words);
    }
}
