#include "cmd/safedrain/model/endpoints.h"

#include "common/model/resource.h"
#include "common/model/service.h"

/* An absent condition means true. Under publishNotReadyAddresses, only `serving` follows the pod.
 */
static bool endpoint_is_ready(const struct value *endpoint)
{
    return !text_equal(value_text(endpoint, "conditions.ready"), "false") &&
           !text_equal(value_text(endpoint, "conditions.serving"), "false");
}

struct pod_slice *pod_slice_from(struct arena *arena, const struct value *object)
{
    struct pod_slice *slice = NEW(arena, struct pod_slice);
    slice->namespace = value_text_copy(arena, object, "metadata.namespace");
    slice->service = text_copy(arena, text_or(object_label(object, SERVICE_NAME_LABEL), ""));
    FOR_EACH_ITEM (item, value_get(object, "endpoints")) {
        struct pod_endpoint endpoint = {
            .pod_uid = value_text_copy(arena, item, "targetRef.uid"),
            .is_ready = endpoint_is_ready(item),
        };
        VEC_ADD(arena, &slice->endpoints, endpoint);
    }
    return slice;
}

bool pod_has_pre_stop_hook(const struct value *pod)
{
    FOR_EACH_ITEM (container, value_at(pod, "spec.containers"))
        if (value_at(container, "lifecycle.preStop"))
            return true;
    return false;
}

bool pod_is_only_withdrawn(const struct value *pod)
{
    const struct value *ready = object_condition(pod, "Ready");
    if (!text_equal(value_text(ready, "status"), "False"))
        return false;
    if (!text_equal(value_text(ready, "reason"), WITHDRAWN_REASON))
        return false;
    FOR_EACH_ITEM (gate, value_at(pod, "spec.readinessGates"))
        if (!object_condition_is_true(pod, value_text(gate, "conditionType")))
            return false;
    return object_condition_is_true(pod, "ContainersReady");
}

static struct value *put_ready(struct arena *arena, struct value *conditions, const char *status,
                               millis wall)
{
    struct value *condition = value_put(arena, conditions, NULL, VALUE_OBJECT);
    value_put_text(arena, condition, "type", "Ready");
    value_put_text(arena, condition, "status", status);
    value_put_text(arena, condition, "lastTransitionTime", timestamp_format(arena, wall));
    return condition;
}

static struct value *put_conditions(struct arena *arena, struct value *patch)
{
    return value_put(arena, value_ensure(arena, patch, "status"), "conditions", VALUE_ARRAY);
}

struct value *withdrawal_patch(struct arena *arena, const char *pod_uid, millis wall)
{
    struct value *patch = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, value_ensure(arena, patch, "metadata"), "uid", pod_uid);
    struct value *ready = put_ready(arena, put_conditions(arena, patch), "False", wall);
    value_put_text(arena, ready, "reason", WITHDRAWN_REASON);
    value_put_text(arena, ready, "message", "It is taken out of its Services before its eviction.");
    return patch;
}

struct value *restoration_patch(struct arena *arena, const struct value *pod, millis wall)
{
    if (!pod_is_only_withdrawn(pod) || object_is_terminating(pod))
        return NULL;
    struct value *patch = value_new(arena, VALUE_OBJECT);
    struct value *conditions = put_conditions(arena, patch);
    FOR_EACH_ITEM (condition, value_at(pod, "status.conditions")) {
        if (text_equal(value_text(condition, "type"), "Ready"))
            put_ready(arena, conditions, "True", wall);
        else
            value_put_copy(arena, conditions, NULL, condition);
    }
    return patch;
}
