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

static const struct label node_bound_labels[] = {
    {"app", "rook-ceph-osd"},
    {"app", "rook-ceph-mon"},
    {"app", "rook-ceph-crashcollector"},
    {"app", "rook-ceph-exporter"},
    {"longhorn.io/component", "instance-manager"},
};

enum owner_behavior owner_behavior_of(const struct owner_ref *owner)
{
    FOR_EACH_IN (known, known_owners)
        if (owner_is(owner, known->kind, known->group))
            return known->behavior;
    return OWNER_UNFAMILIAR;
}

bool labels_belong_to_node(const struct labels *labels)
{
    FOR_EACH_IN (label, node_bound_labels)
        if (text_equal(labels_get(labels, label->key), label->value))
            return true;
    return false;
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
