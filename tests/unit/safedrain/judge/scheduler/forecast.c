#include "cmd/safedrain/judge/scheduler/constraints.h"
#include "tests/unit/safedrain/fixtures.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"
#define TERM(kind, app, key)                                                                       \
    "affinity: {" kind ": {" REQUIRED ": [{topologyKey: " key                                      \
    ", labelSelector: {matchLabels: {app: " app "}}}]}}"
#define APART(app, key) TERM("podAntiAffinity", app, key)
#define BESIDE(app) TERM("podAffinity", app, "zone")
#define SPREAD(rest)                                                                               \
    "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: "              \
    "DoNotSchedule, labelSelector: {matchLabels: {app: web}}, " rest "}]"
#define PORT(rest) "containers: [{ports: [{containerPort: 80, " rest "}]}]"
#define A NODE("a", "8", "zone: one", "")
#define B(cpu) NODE("b", cpu, "zone: two", "")
#define C(cpu) NODE("c", cpu, "zone: three", "")
#define TAINTED(effect) NODE("b", "8", "", "taints: [{key: gpu, value: big, effect: " effect "}]")
#define UNREADY(app, spec)                                                                         \
    SET(app, spec)                                                                                 \
    POD_WITH(app "-1", "a", OWNER("apps/v1", "ReplicaSet", app, "true"), "", "phase: Running")
#define ATTACHING(limit)                                                                           \
    "- {kind: Node, metadata: {name: b}, status: {allocatable: {pods: 10}, volumesAttached: "      \
    "[{name: kubernetes.io/csi/d^1}]}}\n"                                                          \
    "- {kind: CSINode, metadata: {name: b}, spec: {drivers: [{name: d, allocatable: "              \
    "{count: " limit "}}]}}\n"
#define ROLE "node-role.kubernetes.io/node: 'true'"
#define DOUBTED "warning placement-uncertain web-1"
#define REFUSED "error no-room web-1"
#define BOTH_REFUSED REFUSED "; error no-room web-2"

Test(forecast, refuses_only_on_proof)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"exact fit", A B("3") APP("web", CPU("3")), ""},
        {"a millicore short", A B("3") APP("web", CPU("3001m")), REFUSED,
         "needs 3001m cpu; the best node has 3"},
        {"the best node is named", A B("1") C("2") APP("web", CPU("3")), REFUSED, "best node has 2"},
        {"others take room", A B("3") POD("x", "b", "", CPU("1")) APP("web", CPU("3")), REFUSED},
        {"a terminating pod holds its room, but will go", A B("3") APP("web", CPU("3"))
         POD("x", "b", "deletionTimestamp: '2020-01-01T00:00:00Z'", CPU("1")), DOUBTED},
        {"one that is not Ready takes room too", A B("4") APP("web", CPU("3")) UNREADY("x", CPU("2")),
         "warning replacement-not-awaited x-1; " DOUBTED, "best node has 2"},
        {"but no more than it needs", A B("5") APP("web", CPU("3")) UNREADY("x", CPU("2")),
         "warning replacement-not-awaited x-1"},
        {"a small pod may take the only large node", A B("4") C("2") APP("web", CPU("4")) APP("x", CPU("1"))
         POD("y", "c", "", CPU("500m")), DOUBTED, "if others are placed first"},
        {"any order fits", A B("5") C("2") APP("web", CPU("4")) APP("x", CPU("1")), ""},
        {"what admission gave the old pod", A B("1") DEPLOYMENT("web", "2", "", CPU("2")), REFUSED},
        {"no more volumes", A ATTACHING("1") SET("web", "") WRITER("web", "web-1")
         DISK("ReadWriteOnce", "csi: {driver: d}"), DOUBTED, "limit of d volumes"},
        {"one more volume", A ATTACHING("2") SET("web", "") WRITER("web", "web-1")
         DISK("ReadWriteOnce", "csi: {driver: d}"), ""},
        {"finished pods take none", A B("3") APP("web", CPU("3"))
         POD_WITH("x", "b", "", CPU("1"), "phase: Succeeded"), ""},
        {"a resource that no node has", A B("3")
         APP("web", "containers: [{resources: {limits: {example.com/gpu: 1}}}]"), REFUSED, "gpu"},
        {"cordoned", A NODE("b", "8", "", "unschedulable: true") APP("web", ""), REFUSED},
        {"taint", A TAINTED("NoSchedule") APP("web", ""), REFUSED, "taint gpu"},
        {"soft taint", A TAINTED("PreferNoSchedule") APP("web", ""), ""},
        {"tolerated", A TAINTED("NoExecute") APP("web", "tolerations: [{key: gpu, value: big}]"), ""},
        {"other value", A TAINTED("NoExecute") APP("web", "tolerations: [{key: gpu, value: x}]"), REFUSED},
        {"tolerates all", A TAINTED("NoSchedule") APP("web", "tolerations: [{operator: Exists}]"),
         "warning pod-may-return web-1"},
        {"selector", A B("8") APP("web", "nodeSelector: {zone: one}"), "error pod-pinned web-1"},
        {"an autoscaler can add to a pool", A NODE("b", "8", "karpenter.sh/nodepool: x", "")
         APP("web", "nodeSelector: {zone: one}"), "warning no-room web-1"},
        {"but not bring a machine", A NODE("b", "8", "karpenter.sh/nodepool: x", "")
         APP("web", "nodeSelector: {kubernetes.io/hostname: a}"), "error pod-pinned web-1"},
        {"a role is no machine", NODE("a", "8", ROLE, "") NODE("b", "8", "karpenter.sh/nodepool: x", "")
         APP("web", "nodeSelector: {" ROLE "}"), "warning no-room web-1"},
        {"pinned and tolerant", A B("8") APP("web", "nodeSelector: {zone: one}, tolerations: [{operator: Exists}]"),
         "error pod-pinned web-1", "come straight back"},
        {"terms are alternatives", A NODE("b", "8", "size: '9'", "")
         APP("web", "affinity: {nodeAffinity: {" REQUIRED ": {nodeSelectorTerms: ["
             "{matchFields: [{key: metadata.name, operator: In, values: [a]}]},"
             "{matchExpressions: [{key: size, operator: Gt, values: ['8']}]}]}}}"), ""},
        {"port", A B("8") POD("x", "b", "", PORT("hostPort: 80")) APP("web", "hostNetwork: true, " PORT("")),
         REFUSED, "host port 80"},
        {"other protocol", A B("8") POD("x", "b", "", PORT("hostPort: 80, protocol: UDP"))
         APP("web", PORT("hostPort: 80")), ""},
        {"two need one port", A B("8") APP("web", PORT("hostPort: 80")) MEMBER("web", "web-2", "a"),
         BOTH_REFUSED, "leaves room for 1"},
        {"own old pod does not repel", A NODE("b", "8", "zone: one", "") APP("web", APART("web", "zone")), ""},
        {"repelled by a pod there", A B("8") POD("x", "b", "", APART("web", "zone")) APP("web", ""),
         REFUSED, "anti-affinity of a pod there"},
        {"two repel each other", A B("8") APP("web", APART("web", "zone")) MEMBER("web", "web-2", "a"),
         BOTH_REFUSED},
        {"no key, no repulsion", A B("8") MEMBER("web", "web-2", "b") APP("web", APART("web", "rack")), ""},
        {"affinity with nobody", A B("8") APP("web", BESIDE("db")), REFUSED, "pod affinity"},
        {"affinity with itself", A B("8") APP("web", BESIDE("web")), ""},
        {"the second replica holds the first back", A B("8") APP("web", BESIDE("web"))
         MEMBER("web", "web-2", "a"), DOUBTED "; warning placement-uncertain web-2", "pod affinity"},
        {"in a zone that has another node", A NODE("b", "8", "zone: one", "") APP("web", BESIDE("web"))
         MEMBER("web", "web-2", "a"), ""},
        {"affinity with one that moves", A B("8") APP("web", BESIDE("zdb")) APP("zdb", ""), ""},
        {"the drained zone counts", A B("8") APP("web", SPREAD("")) MEMBER("web", "web-2", "b"), REFUSED,
         "topology spread (maxSkew 1, by zone)"},
        {"unless taints are honoured", A B("8") APP("web", SPREAD("nodeTaintsPolicy: Honor"))
         MEMBER("web", "web-2", "b"), ""},
        {"the last of two breaks the spread", A B("8") APP("web", SPREAD("")) MEMBER("web", "web-2", "a"),
         BOTH_REFUSED},
        {"each fits alone", A B("3") APP("web", CPU("2")) APP("x", CPU("2")), REFUSED "; error no-room x-1",
         "together the replacements need 4 cpu|have 3"},
        {"its own kind is on the other node", A B("8") APP("web", APART("web", "zone")) MEMBER("web", "web-2", "b"),
         REFUSED, "pod anti-affinity (app=web, by zone)"},
        {"nodeName", A B("8") APP("web", "nodeName: a"), "error pod-pinned web-1",
         "sets nodeName to a|come straight back|Remove nodeName"},
        {"pods cannot be split", A B("5") C("5") APP("web", CPU("3")) MEMBER("web", "web-2", "a")
         APP("x", CPU("3")), BOTH_REFUSED "; error no-room x-1", "have room for 2"},
        {"only those that share the nodes are blamed", A B("3") C("9")
         APP("web", CPU("2") ", nodeSelector: {zone: two}") MEMBER("web", "web-2", "a") APP("x", CPU("2")),
         BOTH_REFUSED},
        {"a failed packing is a doubt", A B("6") C("4") APP("web", CPU("3")) MEMBER("web", "web-2", "a")
         APP("x", CPU("2")) MEMBER("x", "x-2", "a"),
         DOUBTED "; warning placement-uncertain web-2; warning placement-uncertain x-2", "when its turn comes"},
        {"another scheduler", A B("1") APP("web", CPU("3") ", schedulerName: volcano"),
         "warning placement-uncertain web-1", "volcano"},
        {"preemption", A B("3") POD("x", "b", "", CPU("1") ", priority: -1") APP("web", CPU("3")),
         "warning preemption web-1", "ns/x"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);
}

#define SPREAD_OUT(rest)                                                                           \
    A B("8") DEPLOYMENT("web", "2", SPREAD(rest), "") REPLICA("web", "web-2", "b", "")
#define ALONE(spec) A B("8") DEPLOYMENT("web", "1", spec, spec)

Test(forecast, surge_is_offered_where_it_helps)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster, *command, *verdicts_with_surge;
    } cases[] = {
        {"one replica", ALONE(""), "kubectl safedrain a --surge", ""},
        {"a disk for one node", ALONE(MOUNT) DISK("ReadWriteOnce", ""), NULL,
         "warning surge-unsafe web-1; warning single-replica web-1"},
        {"a disk for many", ALONE(MOUNT) DISK("ReadWriteMany", ""), "kubectl safedrain a --surge", ""},
        {"the old pod holds up a spread", SPREAD_OUT(""), "kubectl safedrain a --surge",
         "warning spread-broken web"},
        {"unless that selects on the hash", SPREAD_OUT("matchLabelKeys: [pod-template-hash]"),
         NULL, REFUSED},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        const struct drain_plan *plan = plan_of(row->cluster, NULL);
        cr_assert_eq(plan->findings.count, 1, "%s: %s", row->name, verdicts_of(plan));
        expect_text(row->name, plan->findings.items->command, row->command);
        plan = plan_of(row->cluster, &(struct drain_config){.surge = true});
        expect_text(row->name, verdicts_of(plan), row->verdicts_with_surge);
    }
}

#define CLOSED_BUDGET                                                                              \
    OBJECT(                                                                                        \
        "policy/v1", "PodDisruptionBudget", "all",                                                 \
        "spec: {selector: {}}, status: {currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}")

Test(forecast, a_closed_budget_offers_surge_only_where_it_applies)
{
    const struct drain_plan *plan = plan_of(ALONE("") CLOSED_BUDGET, NULL);
    expect_text("no disk", VEC_LAST(&plan->findings)->command, "kubectl safedrain a --surge");
    plan = plan_of(ALONE(MOUNT) DISK("ReadWriteOnce", "") CLOSED_BUDGET, NULL);
    expect_text("a disk", VEC_LAST(&plan->findings)->advice,
                "Unless an operator opens it, add a replica or relax the budget.");
}

Test(forecast, a_volume_keeps_a_pod_in_its_zones)
{
    const struct drain_plan *plan =
        plan_of(A NODE("b", "8", "topology.kubernetes.io/zone: east", "")
                    NODE("c", "8", "failure-domain.beta.kubernetes.io/zone: west", ""),
                NULL);
    struct pod_constraints constraints = constraints_from(scratch(), parse("{}"));
    constraints_add_volume(
        scratch(), &constraints,
        parse("metadata: {name: pv, labels: {topology.kubernetes.io/zone: north__west}}"));
    const char *wanted[] = {NULL, "pv", NULL};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        expect_text(
            "zone",
            constraints_unreachable_volume(&constraints, plan->state->cluster.nodes.items[i]),
            wanted[i]);
}
