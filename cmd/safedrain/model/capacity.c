#include "cmd/safedrain/model/capacity.h"

/* Every DeviceClass serves this prefix with its own name. */
#define DEVICE_CLASS_PREFIX "deviceclass.resource.kubernetes.io/"

const char *const autoscaler_namespaces[2] = {"kube-system", "openshift-machine-api"};
const struct resource DEVICE_CLASSES =
    RESOURCE("resource.k8s.io", "deviceclasses", "DeviceClass", false);

bool has_autoscaler_status(const struct snapshot *snapshot)
{
    FOR_EACH_IN (namespace, autoscaler_namespaces)
        if (snapshot_get(snapshot, &CONFIG_MAPS, *namespace, AUTOSCALER_STATUS)->object)
            return true;
    return snapshot_get(snapshot, &CONFIG_MAPS, NULL, AUTOSCALER_STATUS)->object != NULL;
}

bool resource_is_extended(const char *resource)
{
    return text_contains(resource, "/");
}

bool is_served_by_device_class(const struct snapshot *snapshot, const struct value *pod,
                               const char *resource)
{
    if (!resource_is_extended(resource))
        return false;
    if (text_starts_with(resource, DEVICE_CLASS_PREFIX))
        return true;
    FOR_EACH (class, &snapshot_get(snapshot, &DEVICE_CLASSES, NULL, NULL)->items)
        if (text_equal(value_text(*class, "spec.extendedResourceName"), resource))
            return true;
    /* This needs no permission, but tells only how the old pod came by its device. */
    const struct value *served =
        value_at(pod, "status.extendedResourceClaimStatus.requestMappings");
    return value_find(served, "resourceName", resource) != NULL;
}
