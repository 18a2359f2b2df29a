#include "cmd/crdorphans/judge/losses.h"
#include "tests/unit/crdorphans/fixture.h"

#define VOLUME(policy)                                                                             \
    "PersistentVolume/v: {spec: {persistentVolumeReclaimPolicy: " policy                           \
    ", claimRef: {namespace: ns, name: d-s-3}}}, "
#define CLAIM(more) "PersistentVolumeClaim/d-s-3: {spec: {volumeName: v}, " more "}, "
#define SET(more)                                                                                  \
    "StatefulSet/s: {spec: {volumeClaimTemplates: [{metadata: {name: d}}]}, " more "}, "

static struct cascade deleting(const char *uid, const char *cluster)
{
    struct cascade cascade = {.arena = scratch(), .graph = owner_graph_of(cluster)};
    cascade_delete(&cascade, map_get(&cascade.graph->by_uid, uid), NULL);
    return cascade;
}

Test(cascade, follows_the_garbage_collectors_rules)
{
    static const char *const cases[][3] = {
        {"one owner", "ConfigMap/c: {owners: [W/w]}", "c=deleted"},
        {"a second owner lives", "ConfigMap/b: {}, ConfigMap/c: {owners: [W/w, ConfigMap/b]}",
         "c=stays"},
        {"a second owner goes later",
         "ConfigMap/c: {owners: [W/w, ConfigMap/d]}, ConfigMap/d: {owners: [W/w]}",
         "c=deleted d=deleted"},
        {"a second owner is absent", "ConfigMap/c: {owners: [W/w, ConfigMap/b]}", "c=deleted"},
        {"a second owner is elsewhere",
         "ConfigMap/b: {metadata: {namespace: far}}, ConfigMap/c: {owners: [W/w, ConfigMap/b]}",
         "c=deleted"},
        {"a second owner terminates",
         "ConfigMap/b: {metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}}, ConfigMap/c: "
         "{owners: [W/w, ConfigMap/b]}",
         "c=at-risk"},
        {"a second owner is not served", "ConfigMap/c: {owners: [W/w, Gone/g]}", "c=stays"},
        {"a cycle",
         "ConfigMap/c: {owners: [W/w, ConfigMap/d]}, ConfigMap/d: {owners: [ConfigMap/c]}",
         "c=stays"},
        {"the CRD as owner", "ClusterRole/r: {owners: [CustomResourceDefinition/ws.x.io]}",
         "r=deleted"},
        {"cluster-wide, with a namespaced owner",
         "ClusterRole/r: {owners: [CustomResourceDefinition/ws.x.io, W/w]}", "r=stays"},
        {"an orphan finalizer",
         "ConfigMap/c: {owners: [W/w], metadata: {finalizers: [orphan]}}, ConfigMap/d: {owners: "
         "[ConfigMap/c]}",
         "c=deleted d=stays"},
        {"one UID under two kinds",
         "ConfigMap/c: {owners: [W/w]}, Pod/c: {owners: [W/w]}, ConfigMap/d: {owners: "
         "[ConfigMap/c]}, ConfigMap/e: {owners: [Pod/c]}",
         "c=deleted d=deleted e=deleted"},
        {"a claim template", SET("owners: [W/w]") CLAIM("") VOLUME("Delete"),
         "d-s-3=at-risk s=deleted v=at-risk"},
        {"an owned claim", CLAIM("owners: [W/w]") VOLUME("Delete"), "d-s-3=deleted v=deleted"},
        {"a retained volume", CLAIM("owners: [W/w]") VOLUME("Retain"), "d-s-3=deleted v=stays"},
        {"a label", CLAIM("metadata: {labels: {cr: w}}") VOLUME("Recycle"),
         "d-s-3=at-risk v=at-risk"},
        {"a mount",
         "Pod/p: {owners: [W/w], spec: {volumes: [{persistentVolumeClaim: {claimName: "
         "d-s-3}}]}}, " CLAIM(""),
         "d-s-3=at-risk p=deleted"},
    };
    FOR_EACH_IN (row, cases) {
        struct cascade cascade = deleting(
            "ws.x.io", text_format(scratch(), "W/w: {metadata: {finalizers: [f]}}, %s", (*row)[1]));
        expect_text((*row)[0], fates_of(&cascade),
                    text_format(scratch(), "%s w=deleted ws.x.io=deleted", (*row)[2]));
    }
}

Test(cascade, a_cluster_wide_resource_finds_labelled_claims_in_any_namespace)
{
    struct cascade cascade =
        deleting("w", "W/w: {metadata: {finalizers: [f]}}, " CLAIM("metadata: {labels: {cr: w}}"));
    ((struct object *)map_get(&cascade.graph->by_uid, "w"))->namespace = NULL;
    expect_text("fates", fates_of(&cascade), "d-s-3=at-risk w=deleted");
}

#define MOUNTS "{spec: {containers: [{}], volumes: [{persistentVolumeClaim: {claimName: c}}]}}"

Test(cascade, a_claim_is_at_risk_whichever_kind_of_workload_mounts_it)
{
    static const char *const cases[][2] = {
        {"Deployment", "template: " MOUNTS},
        {"StatefulSet", "template: " MOUNTS},
        {"DaemonSet", "template: " MOUNTS},
        {"ReplicaSet", "template: " MOUNTS},
        {"ReplicationController", "template: " MOUNTS},
        {"Job", "template: " MOUNTS},
        {"CronJob", "jobTemplate: {spec: {template: " MOUNTS "}}"},
    };
    FOR_EACH_IN (row, cases) {
        const char *cluster = text_format(
            scratch(), "W/w: {}, PersistentVolumeClaim/c: {}, %s/j: {owners: [W/w], spec: {%s}}",
            (*row)[0], (*row)[1]);
        struct cascade operated = deleting("w", cluster);
        expect_text((*row)[0], fates_of(&operated), "c=at-risk j=deleted w=deleted");
        struct cascade alone = deleting("j", cluster);
        expect_text((*row)[0], fates_of(&alone), "c=stays j=deleted");
    }
}

Test(cascade, only_what_loses_data_is_an_error)
{
    static const char *const cases[][3] = {
        {"s", SET("") CLAIM("") VOLUME("Delete"), ""},
        {"s", SET("") CLAIM("owners: [StatefulSet/s]") VOLUME("Delete"), "volume-lost"},
        {"s", SET("") CLAIM("owners: [StatefulSet/s]") VOLUME("Retain"), "claim-lost"},
        {"ns", "Namespace/ns: {}, W/w: {}, " CLAIM("") VOLUME("Delete"),
         "resource-lost|volume-lost"},
        {"v", VOLUME("Retain"), "volume-lost"},
        {"a",
         "ConfigMap/a: {}, ConfigMap/b: {metadata: {deletionTimestamp: '2020-01-01T00:00:00Z'}}, "
         "W/w: {owners: [ConfigMap/a, ConfigMap/b]}",
         "resource-lost"},
        {"a",
         "ConfigMap/a: {}, ConfigMap/b: {metadata: {deletionTimestamp: "
         "'2020-01-01T00:00:00Z'}}, " CLAIM("owners: [ConfigMap/a, ConfigMap/b]") VOLUME("Delete"),
         "volume-lost"},
        {"ws.x.io", "ConfigMap/c: {}", ""},
        {"ws.x.io", "W/a: {}, W/b: {}", "resource-lost"},
    };
    FOR_EACH_IN (row, cases) {
        struct cascade cascade = deleting((*row)[0], (*row)[1]);
        struct findings findings = {0};
        struct strings codes = {0};
        cascade_run(&cascade);
        check_losses(scratch(), &cascade, &findings);
        FOR_EACH (finding, &findings)
            VEC_ADD(scratch(), &codes, finding->type->code);
        expect_text((*row)[1], joined(codes), (*row)[2]);
    }
}

Test(cascade, a_namespace_takes_all_in_it_and_shows_owned_objects_below_their_owners)
{
    const struct owner_graph *graph = owner_graph_of(
        "Namespace/ns: {}, W/w: {}, StatefulSet/s: {owners: [W/w]}, Pod/p: {owners: "
        "[StatefulSet/s]}, "
        "ConfigMap/a: {owners: [ConfigMap/b]}, ConfigMap/b: {owners: [ConfigMap/a]}, "
        "ConfigMap/shared: {owners: [W/w, ClusterRole/r]}, ClusterRole/r: {}");
    struct cascade cascade = cascade_from(scratch(), graph, map_get(&graph->by_uid, "ns"));
    static const char *const parents[][2] = {{"w", "ns"}, {"s", "w"},  {"p", "s"},
                                             {"a", "ns"}, {"b", "ns"}, {"shared", "ns"}};
    FOR_EACH_IN (row, parents) {
        const struct cascade_node *node = map_get(&cascade.by_uid, (*row)[0]);
        expect_text((*row)[0], fate_name(node->fate), "deleted");
        expect_text((*row)[0], node->parent->object->name, (*row)[1]);
    }
}
