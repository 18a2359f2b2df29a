#include "cmd/safedrain/model/codes.h"

const struct finding_type NODE_NOT_FOUND = {
    "node-not-found",
    SEVERITY_ERROR,
    .meaning = "A node that was named does not exist, or the selector matches none.",
    .remedy = "Check the name or the selector, and the context.",
    .binding = true,
};
const struct finding_type POD_NOT_RECREATED = {
    "pod-not-recreated",
    SEVERITY_ERROR,
    .meaning = "Nothing would recreate the pod: it has no controller, or its owner is gone.",
    .remedy = "Use --allow-owner if an owner does recreate it, or --force to lose it.",
};
const struct finding_type EMPTYDIR_DATA = {
    "emptydir-data",
    SEVERITY_ERROR,
    .meaning = "The pod keeps data in an emptyDir, which goes with it.",
    .remedy = "Save the data, or pass --delete-emptydir-data.",
};
const struct finding_type CLAIM_DELETED = {
    "claim-deleted",
    SEVERITY_ERROR,
    .meaning = "The pod's volume claim is being deleted, and lasts only while a pod uses it.",
    .remedy = "Save the data, or set the volume's reclaim policy to Retain; then use --allow.",
};
const struct finding_type POD_PINNED = {
    "pod-pinned",
    SEVERITY_ERROR,
    .meaning = "A volume, a selector or nodeName ties the pod to the node.",
    .remedy = "Free it, or accept with --allow that it is down until the node returns.",
};
const struct finding_type NO_ROOM = {
    "no-room",
    SEVERITY_ERROR,
    .meaning = "No other node can take the replacement. With a node autoscaler it is a warning.",
    .remedy = "Add or free capacity, relax the rule that is named, or go on with --allow.",
};
const struct finding_type QUOTA_EXCEEDED = {
    "quota-exceeded",
    SEVERITY_ERROR,
    .meaning = "A quota forbids the replacement, even once the old pod is gone.",
    .remedy = "Raise the quota.",
};
const struct finding_type WEBHOOK_DOWN = {
    "webhook-down",
    SEVERITY_ERROR,
    .meaning = "A webhook on pod creation fails, so no replacement can be created.",
    .remedy = "Repair or remove the webhook.",
};
const struct finding_type WEBHOOK_DEADLOCK = {
    "webhook-deadlock",
    SEVERITY_ERROR,
    .meaning = "The pod is the last that serves a webhook which must admit its own replacement.",
    .remedy = "Use --surge, add a replica, or exempt its namespace from the webhook.",
};
const struct finding_type REPLACEMENT_REJECTED = {
    "replacement-rejected",
    SEVERITY_ERROR,
    .meaning = "Admission rejects a dry run of the replacement.",
    .remedy = "Mend the template or the policy. Use --allow if only your own account is rejected.",
};
const struct finding_type BUDGETS_OVERLAP = {
    "budgets-overlap",
    SEVERITY_ERROR,
    .meaning = "Two disruption budgets select the pod, and the server never evicts such a pod.",
    .remedy = "Narrow or delete one of them.",
    .binding = true,
};
const struct finding_type SURGE_RECORD_UNREADABLE = {
    "surge-record-unreadable",
    SEVERITY_ERROR,
    .meaning = "The pod's surge record is damaged, or from a newer release.",
    .remedy = "Upgrade safedrain, or remove the annotation.",
    .binding = true,
};

const struct finding_type SINGLE_REPLICA = {
    "single-replica",
    SEVERITY_WARNING,
    .meaning = "The workload's only serving pod moves, so nothing serves for a while.",
    .remedy = "Use --surge for a Deployment, or add a replica.",
};
const struct finding_type BUDGET_CLOSED = {
    "budget-closed",
    SEVERITY_WARNING,
    .meaning = "A disruption budget does not now allow the eviction. The drain waits for it.",
    .remedy = "Add a replica, relax the budget, or use --surge.",
};
const struct finding_type JOB_WOULD_FAIL = {
    "job-would-fail",
    SEVERITY_WARNING,
    .meaning = "The eviction would fail a Job for good.",
    .remedy =
        "Let the pod finish, or give the Job a podFailurePolicy that ignores DisruptionTarget.",
};
const struct finding_type TASK_INTERRUPTED = {
    "task-interrupted",
    SEVERITY_WARNING,
    .meaning = "The pod runs a task for a controller that may not start it again.",
    .remedy = "Let the pod finish, or name the controller's kind with --allow-owner.",
};
const struct finding_type PREEMPTION = {
    "preemption",
    SEVERITY_WARNING,
    .meaning = "The replacement fits only by preempting other pods, even against their budgets.",
    .remedy = "Add capacity first.",
};
const struct finding_type PLACEMENT_UNCERTAIN = {
    "placement-uncertain",
    SEVERITY_WARNING,
    .meaning = "The forecast can neither promise the replacement a place nor rule one out.",
    .remedy = "Add capacity, or go on: the drain stops if the replacement does not start.",
};
const struct finding_type POD_MAY_RETURN = {
    "pod-may-return",
    SEVERITY_WARNING,
    .meaning = "The pod tolerates the cordon, so its replacement may land on the same node.",
    .remedy = "Narrow its tolerations.",
};
const struct finding_type VOLUME_SHARED = {
    "volume-shared",
    SEVERITY_WARNING,
    .meaning = "Another pod keeps the pod's ReadWriteOnce volume on the node, or may take it "
               "elsewhere, so its replacement may not start.",
    .remedy = "Move them together, with --like-kubectl and --pod-selector.",
};
const struct finding_type HOSTPATH_DATA = {
    "hostpath-data",
    SEVERITY_WARNING,
    .meaning = "The pod can write to the node's disk, and that data stays behind.",
    .remedy = "Check that the workload can do without it.",
};
const struct finding_type REVISION_CHANGES = {
    "revision-changes",
    SEVERITY_WARNING,
    .meaning = "An OnDelete StatefulSet has a newer template, so the pod returns changed.",
    .remedy = "Check the new template, or roll it back.",
};
const struct finding_type POD_PROTECTED = {
    "pod-protected",
    SEVERITY_WARNING,
    .meaning = "An annotation asks that the pod is not disrupted.",
    .remedy = "Ask its owner, or drain later.",
};
const struct finding_type WORKLOAD_DEGRADED = {
    "workload-degraded",
    SEVERITY_WARNING,
    .meaning = "Other pods of the workload are down, so this one is held until they recover.",
    .remedy = "Repair them, or use --allow to count only the pods that the drain takes down.",
};
const struct finding_type REPLACEMENT_NOT_AWAITED = {
    "replacement-not-awaited",
    SEVERITY_WARNING,
    .meaning = "The pod goes, and the drain does not wait for a replacement.",
    .remedy = "Check the workload afterwards.",
};
const struct finding_type NODE_NOT_READY = {
    "node-not-ready",
    SEVERITY_WARNING,
    .meaning = "The node's kubelet does not report, so evicted pods stay Terminating.",
    .remedy = "Bring the kubelet back, or taint the node out of service once the machine is off.",
};
const struct finding_type SURGE_UNSAFE = {
    "surge-unsafe",
    SEVERITY_WARNING,
    .meaning = "The pod cannot surge, so it is evicted in the ordinary way.",
    .remedy = "Remove the cause that is named, or accept the gap.",
};
const struct finding_type SURGE_OPEN = {
    "surge-open",
    SEVERITY_NOTE,
    .meaning = "An earlier surge left a pod that serves outside its Deployment.",
    .remedy = "Drain its node again to finish, or use --undo.",
};
const struct finding_type NOT_CHECKED = {
    "not-checked",
    SEVERITY_WARNING,
    .meaning = "Something could not be checked, mostly for lack of a right.",
    .remedy = "Grant the right that is named.",
    .unchecked = true,
};
const struct finding_type SURGE_PLANNED = {
    "surge-planned",
    SEVERITY_NOTE,
    .meaning =
        "The pod's replacement starts first. Meanwhile its Deployment may show Available=False.",
    .remedy = "Silence alerts on that condition if need be.",
};
const struct finding_type POD_STAYS = {
    "pod-stays",
    SEVERITY_NOTE,
    .meaning = "The pod is left on the node by a label or a flag.",
    .remedy = "Nothing, if that is intended.",
};

const struct finding_type EVICTION_DENIED = {
    "eviction-denied",
    SEVERITY_WARNING,
    .meaning =
        "A webhook denies the eviction or is down. Operators deny it to move the pod themselves.",
    .remedy = "Wait, or look at the webhook.",
};
const struct finding_type EVICTION_FAILED = {
    "eviction-failed",
    SEVERITY_ERROR,
    .meaning = "The pod could not be evicted.",
    .remedy = "Remove the cause that is named, and drain again.",
    .binding = true,
};
const struct finding_type REPLACEMENT_UNAVAILABLE = {
    "replacement-unavailable",
    SEVERITY_ERROR,
    .meaning = "A replacement was not available in time, so no more of its workload was evicted.",
    .remedy = "Repair the replacement, and drain again.",
    .binding = true,
};
const struct finding_type REPLACEMENT_OWED = {
    "replacement-owed",
    SEVERITY_ERROR,
    .meaning = "An earlier run evicted a pod whose replacement is still not available, or its "
               "record is unreadable. As a note, it names what this run takes over.",
    .remedy = "Repair the replacement and drain again, or go on without it with --allow.",
};
const struct finding_type DRAIN_NOT_RECORDED = {
    "drain-not-recorded",
    SEVERITY_ERROR,
    .meaning = "The node's record of owed replacements could not be written. If it could not be "
               "removed, this is a warning.",
    .remedy = "Remove the cause, or use --allow and check the workloads yourself after a failure.",
};
const struct finding_type POD_HELD = {
    "pod-held",
    SEVERITY_ERROR,
    .meaning = "The pod was not evicted, since its workload could not spare it.",
    .remedy = "Repair the pods that are named, and drain again.",
    .binding = true,
};
const struct finding_type POD_OVERDUE = {
    "pod-overdue",
    SEVERITY_WARNING,
    .meaning = "The pod is still there after its grace period. The drain goes on waiting.",
    .remedy = "Look at the finalizer or the kubelet that is named.",
};
const struct finding_type POD_STUCK = {
    "pod-stuck",
    SEVERITY_ERROR,
    .meaning = "The pod was still on the node when the time was up.",
    .remedy = "Look at the finalizer or the kubelet that is named.",
    .binding = true,
};
const struct finding_type SUCCESSOR_BLOCKED = {
    "successor-blocked",
    SEVERITY_ERROR,
    .meaning = "A skipped pod still holds its name, so its StatefulSet cannot replace it.",
    .remedy = "Taint the node out of service once the machine is off.",
};
const struct finding_type POD_RETURNED = {
    "pod-returned",
    SEVERITY_ERROR,
    .meaning = "A pod came to the node in spite of the cordon.",
    .remedy = "Remove its nodeName or toleration, or leave it out with --pod-selector.",
    .binding = true,
};
const struct finding_type NODE_UNCORDONED = {
    "node-uncordoned",
    SEVERITY_ERROR,
    .meaning = "Someone lifted the cordon during the drain.",
    .remedy = "Find out who, and drain again.",
    .binding = true,
};
const struct finding_type VOLUME_ATTACHED = {
    "volume-attached",
    SEVERITY_ERROR,
    .meaning = "A volume was still attached to the node when the time was up.",
    .remedy = "Look at the attachment and its CSI driver before you stop the machine.",
    .binding = true,
};
const struct finding_type NODE_NOT_DRAINED = {
    "node-not-drained",
    SEVERITY_WARNING,
    .meaning = "The drain did not finish. This says whether the node is cordoned.",
    .remedy = "Drain again to go on, or use --undo.",
    .binding = true,
};
const struct finding_type CORDON_NOT_OURS = {
    "cordon-not-ours",
    SEVERITY_WARNING,
    .meaning = "Someone else cordoned the node, so --undo leaves it cordoned.",
    .remedy = "Ask them, and then use kubectl uncordon.",
};
const struct finding_type SURGE_NOT_REVERTED = {
    "surge-not-reverted",
    SEVERITY_ERROR,
    .meaning = "A surge could not be reverted safely, and its pod still serves.",
    .remedy = "Drain the node again to finish the surge.",
    .binding = true,
};

const struct finding_type *const safedrain_finding_types[] = {
    &NODE_NOT_FOUND,
    &POD_NOT_RECREATED,
    &EMPTYDIR_DATA,
    &CLAIM_DELETED,
    &POD_PINNED,
    &NO_ROOM,
    &QUOTA_EXCEEDED,
    &WEBHOOK_DOWN,
    &WEBHOOK_DEADLOCK,
    &REPLACEMENT_REJECTED,
    &BUDGETS_OVERLAP,
    &SURGE_RECORD_UNREADABLE,
    &SINGLE_REPLICA,
    &BUDGET_CLOSED,
    &JOB_WOULD_FAIL,
    &TASK_INTERRUPTED,
    &PREEMPTION,
    &PLACEMENT_UNCERTAIN,
    &POD_MAY_RETURN,
    &VOLUME_SHARED,
    &HOSTPATH_DATA,
    &REVISION_CHANGES,
    &POD_PROTECTED,
    &WORKLOAD_DEGRADED,
    &REPLACEMENT_NOT_AWAITED,
    &NODE_NOT_READY,
    &SURGE_UNSAFE,
    &SURGE_OPEN,
    &NOT_CHECKED,
    &SURGE_PLANNED,
    &POD_STAYS,
    &EVICTION_DENIED,
    &EVICTION_FAILED,
    &REPLACEMENT_UNAVAILABLE,
    &REPLACEMENT_OWED,
    &DRAIN_NOT_RECORDED,
    &POD_HELD,
    &POD_OVERDUE,
    &POD_STUCK,
    &SUCCESSOR_BLOCKED,
    &POD_RETURNED,
    &NODE_UNCORDONED,
    &VOLUME_ATTACHED,
    &NODE_NOT_DRAINED,
    &CORDON_NOT_OURS,
    &SURGE_NOT_REVERTED,
    NULL,
};
