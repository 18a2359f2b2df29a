#include "tests/unit/safedrain/fixtures.h"

#define NOTED(key, value) "annotations: {" key ": '" value "'}"
#define OWNED(api, kind, controls) POD("p", "a", OWNER(api, kind, "o", controls), "")
#define WITH_OWNER(api, kind, controls) OWNED(api, kind, controls) OBJECT(api, kind, "o", "")
#define STARTED(annotation, value)                                                                 \
    POD_WITH("p", "a", NOTED(annotation, value) "," OWNER("x/v1", "X", "o", "true"), "",           \
             READY ", startTime: '1972-09-26T23:00:00Z'")                                          \
    OBJECT("x/v1", "X", "o", "")
#define MONITOR(spec)                                                                              \
    SET("web", "")                                                                                 \
    POD("p", "a", "labels: {app: rook-ceph-mon}, " OWNER("apps/v1", "ReplicaSet", "web", "true"),  \
        spec)
#define ONLY_ON_A                                                                                  \
    "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: "                     \
    "kubernetes.io/hostname, operator: In, values: [a]}]}]}}"
#define LOST "error pod-not-recreated p"

Test(plan, each_pod_gets_its_action)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster;
        enum action action;
        const char *verdicts;
    } cases[] = {
        {"finished", POD_WITH("p", "a", "", "volumes: [{emptyDir: {}}]", "phase: Failed"), ACTION_REMOVE, ""},
        {"mirror", POD("p", "a", NOTED("kubernetes.io/config.mirror", "x"), ""), ACTION_STAY, ""},
        {"DaemonSet", WITH_OWNER("apps/v1", "DaemonSet", "true"), ACTION_STAY, ""},
        {"its DaemonSet is gone", OWNED("apps/v1", "DaemonSet", "true"), ACTION_REMOVE, LOST},
        {"known owner", WITH_OWNER("operators.coreos.com/v1", "CatalogSource", "false"), ACTION_MOVE, ""},
        {"known but gone", OWNED("operators.coreos.com/v1", "CatalogSource", "false"), ACTION_REMOVE, LOST},
        {"known name, other group", WITH_OWNER("x/v1", "CatalogSource", "false"), ACTION_REMOVE, LOST},
        {"vouched for", POD("p", "a", NOTED(SAFE_TO_EVICT, "true") "," OWNER("x/v1", "X", "o", "false"), "")
         OBJECT("x/v1", "X", "o", ""), ACTION_MOVE, ""},
        {"consent is no promise", POD("p", "a", NOTED(SAFE_TO_EVICT, "true"), "volumes: [{emptyDir: {}}]"),
         ACTION_REMOVE, "warning pod-not-recreated p"},
        {"belongs to the node", WITH_OWNER("longhorn.io/v1", "InstanceManager", "false"), ACTION_REMOVE,
         "warning replacement-not-awaited p"},
        {"an owner of the same name", OBJECT("x/v1", "X", "o", "") POD("p", "a", "ownerReferences: [{apiVersion: x/v1,"
         " kind: X, name: o, uid: earlier, controller: true}]", ""), ACTION_REMOVE, LOST},
        {"labelled skip", POD("p", "a", "labels: {" DRAIN_LABEL ": skip}", ""), ACTION_STAY, ""},
        {"not Ready", SET("web", "") POD_WITH("p", "a", OWNER("apps/v1", "ReplicaSet", "web", "true"), "",
         "phase: Running"), ACTION_REMOVE, "warning replacement-not-awaited p"},
        {"a storage daemon", APP("rook-ceph-osd", ""), ACTION_REMOVE,
         "warning replacement-not-awaited rook-ceph-osd-1"},
        {"one that is portable", SET("web", "") POD("p", "a", "labels: {app: rook-ceph-osd, portable: 'true'}, "
         OWNER("apps/v1", "ReplicaSet", "web", "true"), ""), ACTION_MOVE, ""},
        {"a monitor on the node's disk", MONITOR(""), ACTION_REMOVE, "warning replacement-not-awaited p"},
        {"on a claim", MONITOR(MOUNT) DISK("ReadWriteOnce", ""), ACTION_MOVE, ""},
        {"on a local volume", MONITOR(MOUNT) DISK("ReadWriteOnce", ONLY_ON_A), ACTION_REMOVE,
         "warning replacement-not-awaited p"},
        {"labelled Skip", POD("p", "a", "labels: {" DRAIN_LABEL ": Skip}", ""), ACTION_STAY, ""},
        {"WaitCompleted", POD("p", "a", "labels: {" DRAIN_LABEL ": WaitCompleted}", ""), ACTION_WAIT, ""},
        {"a surge record of a newer version", POD("p", "a", NOTED(SURGE_RECORD, "{\"version\": 2}"), ""),
         ACTION_MOVE, "error surge-record-unreadable p"},
        {"a task", POD("p", "a", OWNER("x/v1", "X", "o", "true"), "restartPolicy: Never")
         OBJECT("x/v1", "X", "o", ""), ACTION_REMOVE, "warning task-interrupted p"},
        {"wait-completed", POD("p", "a", "labels: {" DRAIN_LABEL ": wait-completed}", ""), ACTION_WAIT, ""},
        {"not safe to evict", STARTED(SAFE_TO_EVICT, "false"), ACTION_MOVE, "warning pod-protected p"},
        {"protected for now", STARTED(DO_NOT_DISRUPT, "2h"), ACTION_MOVE, "warning pod-protected p"},
        {"protected no more", STARTED(DO_NOT_DISRUPT, "30m"), ACTION_MOVE, ""},
        {"a shared disk", SET("web", "") WRITER("web", "web-1") WRITER("web", "web-2")
         DISK("ReadWriteOnce", ""), ACTION_MOVE, "warning volume-shared web-1; warning volume-shared web-2"},
        {"two workloads on one disk", SET("web", "") SET("x", "") WRITER("web", "web-1") WRITER("x", "x-1")
         DISK("ReadWriteOnce", ""), ACTION_MOVE, "warning volume-shared web-1; warning volume-shared x-1"},
        {"or on a file server", SET("web", "") SET("x", "") WRITER("web", "web-1") WRITER("x", "x-1")
         DISK("ReadWriteMany", ""), ACTION_MOVE, ""},
        {"a hostPath behind a claim", SET("web", "") WRITER("web", "web-1")
         DISK("ReadWriteOnce", "hostPath: {path: /data}"), ACTION_MOVE, "warning hostpath-data web-1"},
        {"a claim that is being deleted", SET("web", "") WRITER("web", "web-1")
         "- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: disk, namespace: ns,"
         " deletionTimestamp: '1972-09-26T23:00:00Z'}}\n", ACTION_MOVE, "error claim-deleted web-1"},
        {"a budget without a selector", APP("web", "")
         OBJECT("policy/v1", "PodDisruptionBudget", "none", "spec: {}"), ACTION_MOVE, ""},
        {"a budget for all", APP("web", "")
         OBJECT("policy/v1", "PodDisruptionBudget", "all", "spec: {selector: {}}"), ACTION_MOVE,
         "warning budget-closed all"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        const struct drain_plan *plan =
            plan_of(text_format(scratch(), NODES_AB "%s", row->cluster), NULL);
        expect_text(row->name, verdicts_of(plan), row->verdicts);
        expect_number(row->name, plan->pods.items[0]->action, row->action);
    }
}

Test(plan, a_flag_is_offered_with_all_that_it_costs)
{
    const struct drain_plan *plan = plan_of(
        NODES_AB POD("x", "a", "", "") POD("z", "a", "", "volumes: [{emptyDir: {}}]"), NULL);
    FOR_EACH (finding, &plan->findings)
        expect_text("it repairs nothing", finding->command, NULL);
    expect_part("two pods", messages_of(plan),
                "accept that x, z are lost: kubectl safedrain a --force");
    expect_part("one pod", messages_of(plan), "accept that z loses its emptyDir data: ");
}

#define NODE_A(ready, taints)                                                                      \
    "- {kind: Node, metadata: {name: a}, spec: {taints: [" taints                                  \
    "]}, status: {conditions: [{type: Ready, status: '" ready "'}]}}\n"
#define UNREADY(kind, metadata, containers_ready)                                                  \
    OBJECT("apps/v1", kind, "o", "spec: {template: {spec: {" CPU("4") "}}}")                       \
    POD_WITH("o-0", "a", metadata OWNER("apps/v1", kind, "o", "true"), "",                         \
             "phase: Running, conditions: [{type: Ready, status: 'False'}, {type: "                \
             "ContainersReady, status: '" containers_ready "'}]")
#define DELETED "deletionTimestamp: '1972-09-26T23:00:00Z', "
#define DEAD NODE_A("Unknown", "")
#define SILENT "warning node-not-ready a"

Test(plan, the_pods_of_a_dead_node_are_forecast_and_awaited)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster;
        enum action action;
        const char *verdicts;
    } cases[] = {
        {"with room", DEAD NODE("b", "8", "", "") UNREADY("ReplicaSet", "", "True"), ACTION_MOVE, SILENT},
        {"without", DEAD NODE("b", "2", "", "") UNREADY("ReplicaSet", "", "True"), ACTION_MOVE,
         "error no-room o-0; " SILENT},
        {"it was crashing before", DEAD NODE("b", "2", "", "") UNREADY("ReplicaSet", "", "False"), ACTION_REMOVE,
         "warning replacement-not-awaited o-0; " SILENT},
        {"the node is well", NODE_A("True", "") NODE("b", "2", "", "") UNREADY("ReplicaSet", "", "True"),
         ACTION_REMOVE, "warning replacement-not-awaited o-0"},
        {"its replacement has taken its room", DEAD NODE("b", "2", "", "") UNREADY("ReplicaSet", DELETED, "True"),
         ACTION_MOVE, SILENT},
        {"its replacement waits for its name", DEAD NODE("b", "2", "", "") UNREADY("StatefulSet", DELETED, "True"),
         ACTION_MOVE, "error no-room o-0; " SILENT},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        const struct drain_plan *plan = plan_of(row->cluster, NULL);
        expect_text(row->name, verdicts_of(plan), row->verdicts);
        expect_number(row->name, plan->pods.items[0]->action, row->action);
    }
}

Test(plan, a_taint_that_is_there_is_not_advised)
{
    const struct drain_plan *plan =
        plan_of(NODE_A("Unknown", "{key: node.kubernetes.io/out-of-service}") NODE("b", "8", "", "")
                    UNREADY("ReplicaSet", "", "True"),
                NULL);
    expect_text("verdicts", verdicts_of(plan), SILENT);
    cr_expect(!text_contains(messages_of(plan), "kubectl taint"), "%s", messages_of(plan));
}

Test(plan, an_owner_that_cannot_be_read_is_not_gone)
{
    static const struct {
        int status;
        enum owner_state wanted;
    } cases[] = {{404, OWNER_UNKNOWN}, {403, OWNER_UNKNOWN}, {503, OWNER_UNKNOWN}};
    struct owner_ref ref = {.group = "x", .kind = "X", .name = "o", .uid = "1"};
    FOR_EACH_IN (row, cases) {
        struct cluster_state *state = cluster_state_new(scratch(), 0);
        struct read_result *result = snapshot_open(&state->snapshot, owner_key(&ref, "ns"));
        *result = (struct read_result){.status = row->status, .failure = "it failed"};
        cr_expect_eq(cluster_state_owner(state, &ref, "ns").state, row->wanted, "%d", row->status);
    }
}
