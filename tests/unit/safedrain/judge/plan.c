#include "cmd/safedrain/act/eviction.h"
#include "cmd/safedrain/judge/stuck.h"
#include "cmd/safedrain/model/codes.h"
#include "tests/unit/safedrain/fixtures.h"

#define NOTED(key, value) "annotations: {" key ": '" value "'}"
#define OWNED(api, kind, controls) POD("p", "a", OWNER(api, kind, "o", controls), "")
#define WITH_OWNER(api, kind, controls) OWNED(api, kind, controls) OBJECT(api, kind, "o", "")
#define JOB(spec, status)                                                                          \
    OWNED("batch/v1", "Job", "true")                                                               \
    OBJECT("batch/v1", "Job", "o", "spec: {template: {}, " spec "}, status: {" status "}")
#define POLICY(action)                                                                             \
    "podFailurePolicy: {rules: [{action: " action ", onPodConditions: [{type: "                    \
    "DisruptionTarget}]}]}"
#define STARTED(annotation, value)                                                                 \
    POD_WITH("p", "a", NOTED(annotation, value) "," OWNER("x/v1", "X", "o", "true"), "",           \
             READY ", startTime: '1972-09-26T23:00:00Z'")                                          \
    OBJECT("x/v1", "X", "o", "")
#define LOST "error pod-not-recreated p"

Test(plan, each_pod_gets_its_fate)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster;
        enum fate fate;
        const char *verdicts;
    } cases[] = {
        {"finished", POD_WITH("p", "a", "", "volumes: [{emptyDir: {}}]", "phase: Failed"), FATE_REMOVE, ""},
        {"mirror", POD("p", "a", NOTED("kubernetes.io/config.mirror", "x"), ""), FATE_STAY, ""},
        {"DaemonSet", WITH_OWNER("apps/v1", "DaemonSet", "true"), FATE_STAY, ""},
        {"its DaemonSet is gone", OWNED("apps/v1", "DaemonSet", "true"), FATE_REMOVE, LOST},
        {"known owner", WITH_OWNER("operators.coreos.com/v1", "CatalogSource", "false"), FATE_MOVE, ""},
        {"known but gone", OWNED("operators.coreos.com/v1", "CatalogSource", "false"), FATE_REMOVE, LOST},
        {"known name, other group", WITH_OWNER("x/v1", "CatalogSource", "false"), FATE_REMOVE, LOST},
        {"vouched for", POD("p", "a", NOTED(SAFE_TO_EVICT, "true") "," OWNER("x/v1", "X", "o", "false"), "")
         OBJECT("x/v1", "X", "o", ""), FATE_MOVE, ""},
        {"consent is no promise", POD("p", "a", NOTED(SAFE_TO_EVICT, "true"), "volumes: [{emptyDir: {}}]"),
         FATE_REMOVE, "warning pod-not-recreated p"},
        {"belongs to the node", WITH_OWNER("longhorn.io/v1", "InstanceManager", "false"), FATE_REMOVE,
         "warning replacement-not-awaited p"},
        {"a task", POD("p", "a", OWNER("x/v1", "X", "o", "true"), "restartPolicy: Never")
         OBJECT("x/v1", "X", "o", ""), FATE_REMOVE, "warning task-interrupted p"},
        {"wait-completed", POD("p", "a", "labels: {" DRAIN_LABEL ": wait-completed}", ""), FATE_OUTWAIT, ""},
        {"not safe to evict", STARTED(SAFE_TO_EVICT, "false"), FATE_MOVE, "warning pod-protected p"},
        {"protected for now", STARTED(DO_NOT_DISRUPT, "2h"), FATE_MOVE, "warning pod-protected p"},
        {"protected no more", STARTED(DO_NOT_DISRUPT, "30m"), FATE_MOVE, ""},
        {"a Job with retries", JOB("", "failed: 5"), FATE_MOVE, ""},
        {"its last retry", JOB("", "failed: 6"), FATE_REMOVE, "warning job-would-fail p"},
        {"evictions ignored", JOB("backoffLimit: 0, " POLICY("Ignore"), ""), FATE_MOVE, ""},
        {"evictions fatal", JOB(POLICY("FailJob"), ""), FATE_REMOVE, "warning job-would-fail p"},
        {"a shared disk", SET("web", "") WRITER("web", "web-1") WRITER("web", "web-2")
         DISK("ReadWriteOnce", ""), FATE_MOVE, "warning volume-shared web-1; warning volume-shared web-2"},
        {"two workloads on one disk", SET("web", "") SET("x", "") WRITER("web", "web-1") WRITER("x", "x-1")
         DISK("ReadWriteOnce", ""), FATE_MOVE, "warning volume-shared web-1; warning volume-shared x-1"},
        {"or on a file server", SET("web", "") SET("x", "") WRITER("web", "web-1") WRITER("x", "x-1")
         DISK("ReadWriteMany", ""), FATE_MOVE, ""},
        {"a hostPath behind a claim", SET("web", "") WRITER("web", "web-1")
         DISK("ReadWriteOnce", "hostPath: {path: /data}"), FATE_MOVE, "warning hostpath-data web-1"},
        {"a claim that is being deleted", SET("web", "") WRITER("web", "web-1")
         "- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: disk, namespace: ns,"
         " deletionTimestamp: '1972-09-26T23:00:00Z'}}\n", FATE_MOVE, "error claim-deleted web-1"},
        {"a budget without a selector", APP("web", "")
         OBJECT("policy/v1", "PodDisruptionBudget", "none", "spec: {}"), FATE_MOVE, ""},
        {"a budget for all", APP("web", "")
         OBJECT("policy/v1", "PodDisruptionBudget", "all", "spec: {selector: {}}"), FATE_MOVE,
         "warning budget-closed all"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        const struct plan *plan =
            plan_of(text_format(scratch(), NODES_AB "%s", row->cluster), NULL);
        expect_text(row->name, verdicts_of(plan), row->verdicts);
        expect_number(row->name, plan->moves.items[0]->fate, row->fate);
    }
}

Test(eviction, each_answer_has_its_meaning)
{
    static const struct {
        int status;
        const char *message, *cause;
        enum eviction_outcome outcome;
    } cases[] = {
        {201, NULL, "", ANSWER_ACCEPTED},
        {404, "pods \"p\" not found", "", ANSWER_GONE},
        {409, "the UID in the precondition (1) does not match", "", ANSWER_GONE},
        {409, "the object has been modified", "", ANSWER_UNSURE},
        {403, "unable to create new content", "NamespaceTerminating", ANSWER_GONE},
        {429, "Cannot evict pod", "DisruptionBudget", ANSWER_BLOCKED},
        {403, "pdb disruptions allowed is negative", "", ANSWER_BLOCKED},
        {429, "Too many requests", "", ANSWER_UNSURE},
        {404, "admission webhook \"w\" denied the request: no", "", ANSWER_DENIED},
        {500, "Internal error occurred: failed calling webhook \"w\": EOF", "", ANSWER_DENIED},
        {500, "This pod has more than one PodDisruptionBudget", "", ANSWER_REFUSED},
        {403, "cannot create resource \"pods/eviction\"", "", ANSWER_REFUSED},
    };
    FOR_EACH_IN (row, cases) {
        struct kube_reply reply = {
            scratch(), row->status,
            parse(text_format(scratch(), "details: {causes: [{reason: '%s'}]}", row->cause)),
            .message = row->message};
        expect_number(text_or(row->message, "success"), eviction_judge(&reply).outcome,
                      row->outcome);
    }
}

Test(stuck, a_node_that_is_gone_is_not_blamed_on_its_kubelet)
{
    struct findings findings = {0};
    const struct finding *finding =
        report_stuck(scratch(), &findings, &POD_OVERDUE, &(struct pod){.node = "a"}, NULL, SECOND);
    expect_text("message", finding->message,
                "The node a has been deleted, so no kubelet stops the pod.");
}
