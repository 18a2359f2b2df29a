#include "cmd/safedrain/model/pod.h"

#include "cmd/safedrain/model/endpoints.h"
#include "common/model/pod.h"

#include <string.h>

const char *workload_title(struct arena *arena, struct object_ref workload)
{
    return text_format(arena, "%s/%s -n %s", text_lower(arena, workload.kind), workload.name,
                       workload.namespace);
}

/* It comes from names, so it needs no permission on ReplicaSets, and covers those yet to come. */
static const char *workload_key_of(struct arena *arena, const struct pod *pod)
{
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    if (!controller)
        return NULL;
    const char *hash = pod->surge ? pod->surge->hash : labels_get(&pod->labels, HASH_LABEL);
    const char *suffix = text_format(arena, "-%s", text_or(hash, ""));
    if (!owner_is(controller, "ReplicaSet", "apps") || !text_ends_with(controller->name, suffix))
        return controller->uid;
    int length = (int)(strlen(controller->name) - strlen(suffix));
    return text_format(arena, "%s/%.*s", pod->namespace, length, controller->name);
}

/* A ReplicaSet lets go of a surged pod, so the record stands in for the owner reference. */
static struct owner_refs owners_by_record(struct arena *arena, const struct surge_record *record)
{
    struct owner_ref replica_set = {
        .api_version = "apps/v1",
        .group = "apps",
        .kind = "ReplicaSet",
        .name = record->replica_set,
        .uid = record->replica_set_uid,
        .controls = true,
    };
    struct owner_refs owners = {0};
    VEC_ADD(arena, &owners, replica_set);
    return owners;
}

/* The control plane clears Ready for a node that is down, and leaves what the kubelet last said. */
static bool is_stranded(const struct value *object)
{
    const struct value *ready = object_condition(object, "Ready");
    if (!text_equal(value_text(ready, "status"), "False") || pod_is_finished(object))
        return false;
    if (!TEXT_IS(value_text(ready, "reason"), "", "NodeNotReady"))
        return false;
    return object_condition_is_true(object, "ContainersReady");
}

struct pod *pod_from(struct arena *arena, const struct value *object)
{
    const char *phase = value_text(object, "status.phase");
    struct pod *pod = NEW(arena, struct pod);
    *pod = (struct pod){
        .namespace = text_or(value_text_copy(arena, object, "metadata.namespace"), ""),
        .name = text_or(value_text_copy(arena, object, "metadata.name"), ""),
        .uid = text_or(value_text_copy(arena, object, "metadata.uid"), ""),
        .node = text_or(value_text_copy(arena, object, "spec.nodeName"), ""),
        .labels = labels_from(arena, value_at(object, "metadata.labels")),
        .owners = owner_refs_from(arena, object),
        .surge = surge_record_from(arena, object),
        .pending = text_equal(phase, "Pending"),
        .unschedulable =
            text_equal(value_text(object_condition(object, "PodScheduled"), "status"), "False"),
        .finished = pod_is_finished(object),
        .succeeded = text_equal(phase, "Succeeded"),
        .ready = object_condition_is_true(object, "Ready") && !pod_is_finished(object),
        .ready_since = value_time(object_condition(object, "Ready"), "lastTransitionTime"),
        .stranded = is_stranded(object),
        .withdrawn = pod_is_only_withdrawn(object),
        .problem = text_copy(arena, pod_problem(arena, object)),
        .crashed = pod_has_crashed(object),
        .deleted_at = value_time(object, "metadata.deletionTimestamp"),
        .grace_is_zero = value_int(object, "metadata.deletionGracePeriodSeconds", -1) == 0,
        .finalizers = value_strings(arena, object, "metadata.finalizers"),
    };
    if (pod->surge && pod->surge->readable)
        pod->owners = owners_by_record(arena, pod->surge);
    pod->workload_key = workload_key_of(arena, pod);
    return pod;
}

struct object_ref pod_ref(const struct pod *pod)
{
    return (struct object_ref){
        .api_version = "v1",
        .kind = "Pod",
        .namespace = pod->namespace,
        .name = pod->name,
    };
}

struct object_ref pod_workload_ref(const struct pod *pod)
{
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    if (!controller || owner_is(controller, "Node", ""))
        return pod_ref(pod);
    struct object_ref ref = owner_object(controller, pod->namespace);
    const char *deployment = text_after(pod->workload_key, "/");
    if (deployment) {
        ref.kind = "Deployment";
        ref.name = deployment;
    }
    return ref;
}

bool pod_is_active(const struct pod *pod)
{
    return !pod->finished && !pod->deleted_at;
}

bool pod_serves(const struct pod *pod)
{
    return pod->ready && !pod->deleted_at;
}

bool pod_is_available(const struct pod *pod, millis min_ready, millis now)
{
    return pod_serves(pod) && now >= pod->seen_ready_at + min_ready;
}

bool pod_is_past_waiting(const struct pod *pod, int64_t seconds, millis wall)
{
    return seconds > 0 && pod->deleted_at && (wall - pod->deleted_at - 1) / SECOND >= seconds;
}

/* A pod without a controller has no key, so it is looked up by each of its other owners. */
void *pod_find_workload(const struct pod *pod, const struct map *by_workload)
{
    if (pod->workload_key)
        return map_get(by_workload, pod->workload_key);
    FOR_EACH (owner, &pod->owners)
        if (map_has(by_workload, owner->uid))
            return map_get(by_workload, owner->uid);
    return NULL;
}
