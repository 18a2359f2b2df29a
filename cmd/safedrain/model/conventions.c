#include "cmd/safedrain/model/conventions.h"

static const struct {
    const char *kind, *group;
    enum habit habit;
} known_owners[] = {
    {"ReplicaSet", "apps", HABIT_REPLICATES},
    {"StatefulSet", "apps", HABIT_REPLICATES},
    {"ReplicationController", "", HABIT_REPLICATES},
    {"Job", "batch", HABIT_RUNS_TO_THE_END},
    {"DaemonSet", "apps", HABIT_ON_EVERY_NODE},
    {"DaemonSet", "apps.kruise.io", HABIT_ON_EVERY_NODE},
    {"CatalogSource", "operators.coreos.com", HABIT_RECREATES},
    {"VirtualMachineInstance", "kubevirt.io", HABIT_RECREATES},
    {"InstanceManager", "longhorn.io", HABIT_BELONGS_TO_NODE},
};

static const struct label node_bound_labels[] = {
    {"app", "rook-ceph-osd"},
    {"app", "rook-ceph-mon"},
    {"app", "rook-ceph-crashcollector"},
    {"app", "rook-ceph-exporter"},
    {"longhorn.io/component", "instance-manager"},
};

enum habit owner_habit(const struct owner_ref *owner)
{
    FOR_EACH_IN (known, known_owners)
        if (owner_is(owner, known->kind, known->group))
            return known->habit;
    return HABIT_UNKNOWN;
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

const char *pod_protection(struct arena *arena, const struct value *pod, millis wall)
{
    if (text_equal(object_annotation(pod, SAFE_TO_EVICT), "false"))
        return SAFE_TO_EVICT "=false";
    const char *wish = text_or(object_annotation(pod, DO_NOT_DISRUPT), "");
    millis started_at = value_time(pod, "status.startTime"), duration;
    if (text_equal(wish, "true") || (duration_parse(wish, &duration) && duration > 0 &&
                                     (!started_at || wall < started_at + duration)))
        return text_format(arena, DO_NOT_DISRUPT "=%s", wish);
    return NULL;
}
