/* A CRD is often applied apart from its operator, so no namespace or release says whose it is. */
#include "cmd/nsaudit/judge/judge.h"

static bool admits_group(const struct object_index *index, const struct object *configuration,
                         const char *group)
{
    FOR_EACH (hook, &configuration->hooks) {
        const struct webhook_address *address = &hook->webhook->address;
        const struct object *service =
            index_find(index, "Service", address->namespace, address->service);
        FOR_EACH (rule, &hook->webhook->rules)
            if (service && service->in_scope && strings_contain(&rule->groups, group))
                return true;
    }
    return false;
}

enum service_tie tie_to_scope(const struct evidence *evidence, const struct object *crd)
{
    const struct object_index *index = evidence->index;
    if (!object_is(crd, "CustomResourceDefinition"))
        return TIE_NONE;
    const char *plural = text_before(index->arena, crd->id.name, ".");
    const char *group = text_after(crd->id.name, ".");
    bool controls = false;
    bool admits = false;
    bool has_webhook_service = false;
    FOR_EACH (each, &index->objects) {
        const struct object *object = *each;
        if (admits_group(index, object, group))
            admits = true;
        if (!object->in_scope)
            continue;
        if (object->runs_pods && controls_resource(&evidence->grants, object, group, plural))
            controls = true;
        if (object_is(object, "Service") && text_contains(object->id.name, "webhook"))
            has_webhook_service = true;
    }
    /* A policy engine admits many groups, and a deployer may change many. */
    if (controls && (admits || has_webhook_service))
        return TIE_SURE;
    return controls || admits ? TIE_LIKELY : TIE_NONE;
}
