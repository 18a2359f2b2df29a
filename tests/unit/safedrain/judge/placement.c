#include "tests/unit/safedrain/fixtures.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define IN_ZONE(key, zone)                                                                         \
    "nodeSelectorTerms: [{matchExpressions: [{key: " key ", operator: In, values: [" zone "]}]}]"
#define ZONAL(zone) "affinity: {nodeAffinity: {" REQUIRED ": {" IN_ZONE("zone", zone) "}}}"
#define A NODE("a", "8", "zone: one", "")
#define NEAR(name, cpu) NODE(name, cpu, "zone: one", "")
#define FAR NODE("far", "99", "zone: two", "")
#define KAFKA(spec) APP("kafka", "nodeSelector: {zone: one}, " spec)
#define CROWDED "warning placement-uncertain kafka-1"
#define DOUBTED "warning placement-uncertain web-1"
#define HOST_PORT "containers: [{ports: [{hostPort: 80}]}]"
#define APART_FROM_X                                                                               \
    "affinity: {podAntiAffinity: {" REQUIRED                                                       \
    ": [{topologyKey: zone, labelSelector: {matchLabels: {app: x}}}]}}"
#define FULL(name) NEAR(name, "8") POD(name "-filler", name, "", CPU("5500m"))

Test(placement, a_pod_is_crowded_whichever_node_the_scheduler_prefers)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"by one pod", A FULL("b") FAR KAFKA(CPU("2")) APP("x", CPU("1")), CROWDED,
         "it fits only on b, where the replacement of x-1 may go"},
        {"that leaves enough", A FULL("b") FAR KAFKA(CPU("2")) APP("x", CPU("500m")), ""},
        {"by two together", A FULL("b") FAR KAFKA(CPU("2")) APP("x", CPU("500m")) APP("w", CPU("100m")), CROWDED},
        {"on both its nodes", A FULL("b") FULL("c") FAR KAFKA(CPU("2")) APP("x", CPU("1")) APP("w", CPU("1")),
         CROWDED},
        {"one pod cannot take both", A FULL("b") FULL("c") FAR KAFKA(CPU("2")) APP("x", CPU("1")), ""},
        {"the other cannot go there", A FULL("b") FAR KAFKA(CPU("2"))
         APP("x", CPU("1") ", nodeSelector: {zone: two}"), ""},
        {"by a host port", A FULL("b") FAR KAFKA(HOST_PORT) APP("x", HOST_PORT), CROWDED},
        {"from a whole zone", A FULL("b") FULL("c") FAR KAFKA(APART_FROM_X) APP("x", ""), CROWDED},
        {"equal pods that just fit", A NEAR("b", "3") APP("x", CPU("1")) APP("w", CPU("1")) APP("z", CPU("1")), ""},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);

    const struct drain_plan *plan = plan_of(cases[0].cluster, NULL);
    const struct workload_plan *kafka = plan->workloads.items[0];
    cr_expect(kafka->is_crowded && kafka->rank < plan->workloads.items[1]->rank);
    cr_expect(plan->findings.items->stays_warning, "the cluster is healthy");
}

#define GPU "containers: [{resources: {limits: {example.com/gpu: 1}}}]"
#define DEVICE_CLASS(resource)                                                                     \
    "- {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: c}, spec: "            \
    "{extendedResourceName: " resource "}}\n"
#define RESIZED(reason)                                                                            \
    POD_WITH("x", "b", "", "containers: [{name: m, resources: {requests: {cpu: 64}}}]",            \
             "conditions: [{type: PodResizePending, reason: " reason                               \
             "}], containerStatuses: [{name: m, resources: {requests: {cpu: 1}}}]")
#define OLD_DISK(source)                                                                           \
    SET("web", "")                                                                                 \
    WRITER("web", "web-1")                                                                         \
    DISK("ReadWriteOnce", source                                                                   \
         "nodeAffinity: {required: {" IN_ZONE("failure-domain.beta.kubernetes.io/zone", "z") "}}")
#define CLOUD_NODE(zone) NODE("b", "8", "topology.ebs.csi.aws.com/zone: " zone, "")
#define REFUSED "error no-room web-1"
#define AUTOSCALER(namespace)                                                                      \
    "- {apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-status, "             \
    "namespace: " namespace "}}\n"

Test(placement, what_the_scheduler_would_place_is_not_refused)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"a class serves the device", A FAR APP("web", GPU) DEVICE_CLASS("example.com/gpu"), DOUBTED, "DeviceClass"},
        {"another device", A FAR APP("web", GPU) DEVICE_CLASS("example.com/nic"), REFUSED},
        {"the old pod got it from a class", A FAR SET("web", GPU) POD_WITH("web-1", "a",
         OWNER("apps/v1", "ReplicaSet", "web", "true"), GPU,
         READY ", extendedResourceClaimStatus: {requestMappings: [{resourceName: example.com/gpu}]}"), DOUBTED},
        {"an infeasible resize", A NEAR("b", "8") RESIZED("Infeasible") APP("web", CPU("7")), ""},
        {"keeps what it has", A NEAR("b", "8") RESIZED("Infeasible") APP("web", CPU("7001m")), REFUSED},
        {"a deferred resize", A NEAR("b", "8") RESIZED("Deferred") APP("web", CPU("1")), REFUSED},
        {"an in-tree volume", A CLOUD_NODE("z") OLD_DISK("awsElasticBlockStore: {}, "), ""},
        {"in another zone", A CLOUD_NODE("w") OLD_DISK("awsElasticBlockStore: {}, "), REFUSED},
        {"any other volume", A CLOUD_NODE("z") OLD_DISK(""), REFUSED},
        {"an autoscaler", A APP("web", "") AUTOSCALER("openshift-machine-api"), "warning no-room web-1"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);
}

#define SPREAD(rest)                                                                               \
    "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: "              \
    "DoNotSchedule, labelSelector: {matchLabels: {app: web}}, " rest "}]"

Test(placement, a_rule_that_the_template_lacks_is_a_doubt)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"it leaves no node", A FAR DEPLOYMENT("web", "2", "", ZONAL("one")), DOUBTED,
         "has a node affinity that its template lacks, and with that no other node is open"},
        {"it leaves one", A FAR DEPLOYMENT("web", "2", "", ZONAL("one, two")), DOUBTED, "template lacks."},
        {"a narrower one", A FAR DEPLOYMENT("web", "2", ZONAL("one, two"), ZONAL("one")), DOUBTED},
        {"a spread", A FAR DEPLOYMENT("web", "2", "", SPREAD("")), DOUBTED, "a topology spread"},
        {"the same", A FAR DEPLOYMENT("web", "2", ZONAL("one, two"), ZONAL("one, two")), ""},
        {"the template has changed since", A FAR OBJECT("apps/v1", "StatefulSet", "db", "spec: {replicas: 2,"
         " template: {}}, status: {readyReplicas: 2, updateRevision: v2}") POD("db-0", "a",
         "labels: {controller-revision-hash: v1}, " OWNER("apps/v1", "StatefulSet", "db", "true"), ZONAL("one")), ""},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);
}

#define SPREAD_WEB(rest)                                                                           \
    DEPLOYMENT("web", "2", SPREAD(rest), SPREAD(rest)) REPLICA("web", "web-2", "far", "")

Test(placement, a_surge_that_breaks_a_spread_says_so)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"its zone empties", A FAR SPREAD_WEB(""), "warning spread-broken web",
         "maxSkew 1, by zone), with 0 pods in one|kubectl rollout restart deployment/web -n ns"},
        {"its zone has another node", A NEAR("b", "8") FAR SPREAD_WEB(""), ""},
        {"a third zone is empty", A FAR NODE("c", "8", "zone: three", "") SPREAD_WEB(""), ""},
        {"cordoned nodes do not count", A FAR SPREAD_WEB("nodeTaintsPolicy: Honor"), ""},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, &(struct drain_config){.surge = true});
}

Test(placement, a_pool_that_is_drained_whole_is_named_as_the_cause)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"the others are tainted", A NEAR("a2", "8") NODE("b", "8", "", "taints: [{key: data, effect: NoSchedule}]")
         APP("web", ""), REFUSED, "-l drains all 2 nodes at once, and no other node takes these pods; see --rolling|in turn"},
        {"the others are full", A NEAR("a2", "8") NEAR("b", "1") APP("web", CPU("2")), REFUSED, "it needs 2 cpu"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, &(struct drain_config){.bare_command = "kubectl safedrain -l pool=a"});
}
