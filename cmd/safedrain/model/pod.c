#include "cmd/safedrain/model/pod.h"

#include "common/model/pod.h"

#include <string.h>

struct owner_refs owner_refs_from(struct arena *arena, const struct value *object)
{
    struct owner_refs owners = {0};
    FOR_EACH_ITEM (item, value_at(object, "metadata.ownerReferences")) {
        const char *api_version = text_or(value_text_copy(arena, item, "apiVersion"), "");
        struct owner_ref owner = {
            .api_version = api_version,
            .group = api_version_group(arena, api_version),
            .kind = text_or(value_text_copy(arena, item, "kind"), ""),
            .name = text_or(value_text_copy(arena, item, "name"), ""),
            .uid = text_or(value_text_copy(arena, item, "uid"), ""),
            .controls = value_is_true(item, "controller"),
        };
        VEC_ADD(arena, &owners, owner);
    }
    return owners;
}

const struct owner_ref *owner_refs_controller(const struct owner_refs *owners)
{
    FOR_EACH (owner, owners)
        if (owner->controls)
            return owner;
    return NULL;
}

bool owner_is(const struct owner_ref *owner, const char *kind, const char *group)
{
    return owner && text_equal(owner->kind, kind) && text_equal(owner->group, group);
}

struct object_ref owner_object(const struct owner_ref *owner, const char *namespace)
{
    return (struct object_ref){owner->api_version, owner->kind, namespace, owner->name};
}

const char *workload_title(struct arena *arena, struct object_ref workload)
{
    return text_format(arena, "%s/%s -n %s", text_lower(arena, workload.kind), workload.name,
                       workload.namespace);
}

/* Read from the names, so that it takes no right to ReplicaSets and covers those yet to come. */
static const char *family_of(struct arena *arena, const struct pod *pod,
                             const struct owner_ref *controller, const char *hash)
{
    if (!controller)
        return NULL;
    const char *suffix = text_format(arena, "-%s", text_or(hash, ""));
    if (!owner_is(controller, "ReplicaSet", "apps") || !text_ends_with(controller->name, suffix))
        return controller->uid;
    return text_format(arena, "%s/%.*s", pod->namespace,
                       (int)(strlen(controller->name) - strlen(suffix)), controller->name);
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
        .problem = text_copy(arena, pod_problem(arena, object)),
        .crashed = pod_has_crashed(object),
        .deleted_at = value_time(object, "metadata.deletionTimestamp"),
        .grace_is_zero = value_int(object, "metadata.deletionGracePeriodSeconds", -1) == 0,
        .finalizers = value_strings(arena, object, "metadata.finalizers"),
    };
    if (pod->surge && pod->surge->readable) {
        /* Its ReplicaSet lets go of it, and the record stands in for the reference. */
        pod->owners = (struct owner_refs){0};
        VEC_ADD(arena, &pod->owners,
                (struct owner_ref){"apps/v1", "apps", "ReplicaSet", pod->surge->replica_set,
                                   pod->surge->replica_set_uid, true});
    }
    pod->family = family_of(arena, pod, owner_refs_controller(&pod->owners),
                            pod->surge ? pod->surge->hash : labels_get(&pod->labels, HASH_LABEL));
    return pod;
}

struct object_ref pod_ref(const struct pod *pod)
{
    return (struct object_ref){"v1", "Pod", pod->namespace, pod->name};
}

bool pod_is_available(const struct pod *pod, millis min_ready, millis now)
{
    return pod->ready && !pod->deleted_at && now >= pod->seen_ready_at + min_ready;
}

bool pod_is_past_waiting(const struct pod *pod, int64_t seconds, millis wall)
{
    return seconds > 0 && pod->deleted_at && (wall - pod->deleted_at - 1) / SECOND >= seconds;
}

int64_t pod_ordinal(const struct pod *pod)
{
    const char *dash = strrchr(pod->name, '-');
    int64_t ordinal;
    return dash && text_to_int(dash + 1, &ordinal) ? ordinal : -1;
}
