#include "cmd/safedrain/judge/surge.h"
#include "tests/unit/safedrain/fixtures.h"

#define WEB NODES_AB DEPLOYMENT("web", "2", "", "")
/* A later object takes the place of an earlier object with the same name. */
#define CHANGED(spec, status)                                                                      \
    WEB OBJECT("apps/v1", "Deployment", "web",                                                     \
               "spec: {replicas: 2, " spec "}, status: {readyReplicas: 2, " status "}")
#define SURGES "strategy: {rollingUpdate: {maxSurge: 1}}"
#define SERVICE(selector) OBJECT("v1", "Service", "canary", "spec: {selector: {" selector "}}")
#define FULL_QUOTA                                                                                 \
    DRY_RUN("403", "exceeded quota: full, requested: pods=1, used: pods=2, limited: pods=2")
#define ONLY_MEMBER                                                                                \
    NODES_AB OBJECT("apps/v1", "StatefulSet", "db", "spec: {}, status: {readyReplicas: 1}")        \
        POD("db-0", "a", OWNER("apps/v1", "StatefulSet", "db", "true"), "")
#define POLICY(spec) OBJECT("networking.k8s.io/v1", "NetworkPolicy", "np", "spec: {" spec "}")
#define FROM(labels) "ingress: [{from: [{podSelector: {matchLabels: {" labels "}}}]}]"
#define UNSAFE "warning surge-unsafe web-1"

Test(surge, where_it_is_unsafe_the_plan_says_why)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"safe", WEB SERVICE("app: web"), "", "Its replacement starts first"},
        {"Recreate", CHANGED("strategy: {type: Recreate}", ""), UNSAFE, "Recreate"},
        {"no maxSurge", CHANGED("strategy: {rollingUpdate: {maxSurge: 0}}", ""), UNSAFE, "maxSurge is 0"},
        {"a rollout", CHANGED(SURGES, "replicas: 3, updatedReplicas: 1"), UNSAFE, "rollout is under way"},
        {"a Service for one revision", WEB SERVICE("pod-template-hash: h"), UNSAFE,
         "Service canary selects on pod-template-hash"},
        {"for another revision", WEB SERVICE("pod-template-hash: other"), ""},
        {"a NetworkPolicy for one revision", WEB OBJECT("networking.k8s.io/v1", "NetworkPolicy", "np",
         "spec: {podSelector: {matchLabels: {pod-template-hash: h}}}"), UNSAFE, "NetworkPolicy np selects"},
        {"for other pods", WEB POLICY("podSelector: {matchLabels: {pod-template-hash: other}}"), ""},
        {"for all, with other peers", WEB POLICY("podSelector: {}, " FROM("pod-template-hash: other")), ""},
        {"with this revision as a peer", WEB POLICY(FROM("pod-template-hash: h")), UNSAFE},
        {"for pods without the label", WEB POLICY("podSelector: {matchExpressions: [{key: pod-template-hash,"
         " operator: DoesNotExist}]}"), UNSAFE},
        {"a disk", NODES_AB DEPLOYMENT("web", "2", MOUNT, MOUNT) DISK("ReadWriteOnce", ""), UNSAFE,
         "claim disk is ReadWriteOnce"},
        {"a full quota", WEB FULL_QUOTA, UNSAFE, "quota has no room"},
        {"a bare ReplicaSet", NODES_AB APP("web", ""), UNSAFE, "only a Deployment's pods"},
        {"a StatefulSet", ONLY_MEMBER, "warning surge-unsafe db-0; warning single-replica db-0",
         "needs the old one's name"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, &(struct drain_config){.surge = true});
}

Test(surge, it_is_reverted_only_if_the_replica_set_would_keep_the_pod)
{
    static const struct {
        const char *replica_set, *obstacle;
    } cases[] = {
        {"{metadata: {uid: u}, spec: {replicas: 1}}", NULL},
        {"{metadata: {uid: u}, spec: {replicas: 0}}", "scaled to 0"},
        {"{metadata: {uid: other}, spec: {replicas: 1}}", "is gone"},
        {"{metadata: {uid: u, deletionTimestamp: '2020-01-01T00:00:00Z'}}", "is gone"},
    };
    const struct surge_record record = {.readable = true, .replica_set_uid = "u"};
    FOR_EACH_IN (row, cases) {
        const char *obstacle = surge_revert_obstacle(&record, parse(row->replica_set));
        if (row->obstacle)
            expect_part(row->replica_set, obstacle, row->obstacle);
        else
            expect_text(row->replica_set, obstacle, NULL);
    }
}
