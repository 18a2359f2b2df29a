#include "cmd/safedrain/model/conventions.h"

static const struct {
    const char *kind, *group;
    enum owner_behavior behavior;
} known_owners[] = {
    {"ReplicaSet", "apps", OWNER_REPLICATES},
    {"StatefulSet", "apps", OWNER_REPLICATES},
    {"ReplicationController", "", OWNER_REPLICATES},
    {"Job", "batch", OWNER_RUNS_JOB},
    {"DaemonSet", "apps", OWNER_RUNS_DAEMONS},
    {"DaemonSet", "apps.kruise.io", OWNER_RUNS_DAEMONS},
    {"CatalogSource", "operators.coreos.com", OWNER_RECREATES},
    {"VirtualMachineInstance", "kubevirt.io", OWNER_RECREATES},
    {"InstanceManager", "longhorn.io", OWNER_BELONGS_TO_NODE},
};

static const struct {
    const char *kind, *group;
    struct label label;
} known_operators[] = {
    {"CatalogSource", "operators.coreos.com", {"app", "catalog-operator"}},
    {"VirtualMachineInstance", "kubevirt.io", {"kubevirt.io", "virt-controller"}},
};

/* Operators that open their budgets after a cordon, and give those budgets no owner. */
static const struct label operated_budgets[] = {
    {"application", "spilo"},
};

/* What lets a storage daemon move to another node. */
enum freedom {
    NEVER_FREE,
    FREE_IF_PORTABLE, /* it has the label portable=true */
    FREE_ON_A_CLAIM,
};

static const struct {
    struct label label;
    enum freedom freedom;
    bool is_helper;
} storage_daemons[] = {
    {{"app", "rook-ceph-osd"}, FREE_IF_PORTABLE, false},
    {{"app", "rook-ceph-mon"}, FREE_ON_A_CLAIM, false},
    {{"app", "rook-ceph-crashcollector"}, NEVER_FREE, false},
    {{"app", "rook-ceph-exporter"}, NEVER_FREE, false},
    {{"longhorn.io/component", "instance-manager"}, NEVER_FREE, true},
};

enum owner_behavior owner_behavior_of(const struct owner_ref *owner)
{
    FOR_EACH_IN (known, known_owners)
        if (owner_is(owner, known->kind, known->group))
            return known->behavior;
    return OWNER_UNFAMILIAR;
}

bool owner_is_custom(const struct owner_ref *owner)
{
    return owner && !TEXT_IS(owner->group, "", "apps", "batch");
}

const struct label *operator_label_of(const struct owner_ref *owner)
{
    FOR_EACH_IN (known, known_operators)
        if (owner_is(owner, known->kind, known->group))
            return &known->label;
    return NULL;
}

bool budget_has_operator(const struct value *budget)
{
    FOR_EACH_IN (label, operated_budgets)
        if (text_equal(object_label(budget, label->key), label->value))
            return true;
    struct arena *scratch = arena_new();
    struct owner_refs owners = owner_refs_from(scratch, budget);
    bool has_custom_owner = false;
    FOR_EACH (owner, &owners)
        if (owner_is_custom(owner))
            has_custom_owner = true;
    arena_free(scratch);
    return has_custom_owner;
}

static bool has_label(const struct pod *pod, struct label label)
{
    return text_equal(labels_get(&pod->labels, label.key), label.value);
}

static bool is_free(enum freedom freedom, const struct pod *pod, const struct value *object)
{
    if (freedom == FREE_IF_PORTABLE)
        return has_label(pod, (struct label){"portable", "true"});
    if (freedom == NEVER_FREE)
        return false;
    FOR_EACH_ITEM (volume, value_at(object, "spec.volumes"))
        if (value_get(volume, "persistentVolumeClaim"))
            return true;
    return false;
}

enum node_tie pod_node_tie(const struct pod *pod, const struct value *object)
{
    FOR_EACH_IN (daemon, storage_daemons)
        if (has_label(pod, daemon->label))
            return is_free(daemon->freedom, pod, object) ? TIE_BY_STORAGE : TIE_FIRM;
    return TIE_NONE;
}

/* Its mounts show up on the node, and so in other pods. */
static bool propagates_mounts(const struct value *pod)
{
    FOR_EACH_ITEM (container, value_at(pod, "spec.containers"))
        if (value_find(value_get(container, "volumeMounts"), "mountPropagation", "Bidirectional"))
            return true;
    return false;
}

/* This is how a program that makes a pod for each node places it. */
static bool selects_node_by_field(const struct value *pod)
{
    const struct value *required = value_get(value_at(pod, "spec.affinity.nodeAffinity"),
                                             "requiredDuringSchedulingIgnoredDuringExecution");
    FOR_EACH_ITEM (term, value_get(required, "nodeSelectorTerms"))
        if (value_find(value_get(term, "matchFields"), "operator", "In"))
            return true;
    return false;
}

bool pod_helps_its_node(const struct pod *pod, const struct value *object)
{
    FOR_EACH_IN (daemon, storage_daemons)
        if (has_label(pod, daemon->label))
            return daemon->is_helper;
    FOR_EACH (owner, &pod->owners) {
        enum owner_behavior behavior = owner_behavior_of(owner);
        if (behavior == OWNER_BELONGS_TO_NODE || behavior == OWNER_RUNS_DAEMONS)
            return true;
    }
    if (text_equal(object_annotation(object, DAEMON_POD), "true"))
        return true;
    if (text_equal(value_text(object, "spec.priorityClassName"), "system-node-critical"))
        return true;
    return propagates_mounts(object) || selects_node_by_field(object);
}

/* Cluster API ignores the case and the dash. */
enum drain_wish pod_drain_wish(const struct pod *pod)
{
    static const struct {
        const char *value;
        enum drain_wish wish;
    } wishes[] = {
        {"skip", WISH_SKIP},
        {"wait-completed", WISH_WAIT_COMPLETED},
        {"waitcompleted", WISH_WAIT_COMPLETED},
    };
    FOR_EACH_IN (row, wishes)
        if (text_equal_ignoring_case(labels_get(&pod->labels, DRAIN_LABEL), row->value))
            return row->wish;
    return WISH_NONE;
}

bool pod_is_safe_to_evict(const struct value *pod)
{
    return text_equal(object_annotation(pod, SAFE_TO_EVICT), "true");
}

/* The value is "true", or a duration that counts from the pod's start. */
static bool do_not_disrupt_holds(const char *value, const struct value *pod, millis wall)
{
    if (text_equal(value, "true"))
        return true;
    millis duration;
    if (!duration_parse(value, &duration) || duration <= 0)
        return false;
    millis started_at = value_time(pod, "status.startTime");
    return !started_at || wall < started_at + duration;
}

const char *pod_protection(struct arena *arena, const struct value *pod, millis wall)
{
    if (text_equal(object_annotation(pod, SAFE_TO_EVICT), "false"))
        return SAFE_TO_EVICT "=false";
    const char *value = text_or(object_annotation(pod, DO_NOT_DISRUPT), "");
    if (do_not_disrupt_holds(value, pod, wall))
        return text_format(arena, DO_NOT_DISRUPT "=%s", value);
    return NULL;
}

bool pod_syncs_secrets(const struct value *pod)
{
    const struct value *volumes = value_at(pod, "spec.volumes");
    return value_find(volumes, "csi.driver", "secrets-store.csi.k8s.io") != NULL;
}
