#include "cmd/safedrain/gather/operators.h"

#include "cmd/safedrain/gather/reply.h"
#include "cmd/safedrain/model/conventions.h"
#include "cmd/safedrain/model/scale.h"
#include "common/model/operator.h"

static const char *const skip_in_workloads[] = {
    SKIP_MANAGED_FIELDS,   "metadata.annotations", "spec.containers",
    "spec.initContainers", "spec.volumes",         NULL,
};

static void load_scale(const struct loader *loader, struct owner owner, const char *namespace)
{
    struct arena *arena = loader->snapshot->arena;
    const struct resource *type = owner.result->permission.resource;
    if (!strings_contain(&type->subresources, "scale"))
        return;
    struct read_result *result = snapshot_open(loader->snapshot, scale_key(owner.ref, namespace));
    if (!result)
        return;
    result->permission = (struct access){.verb = "get", .resource = type, .subresource = "scale"};
    struct kube_request request = {
        .path = object_path(arena, type, namespace, owner.ref->name, "/scale"),
        .keep_warnings = true,
    };
    load_reply(loader, &request, value_copy, result);
}

void load_operators(const struct loader *loader, const struct cluster_state *state,
                    const struct pod *pod)
{
    FOR_EACH (ref, &pod->owners) {
        struct owner owner = cluster_state_owner(state, ref, pod->namespace);
        if (!owner.object || !owner_is_custom(ref))
            continue;
        load_scale(loader, owner, pod->namespace);
        FOR_EACH_IN (type, rbac_resources)
            load_list(loader, (struct query){.resource = *type});
        FOR_EACH_IN (type, workload_resources)
            load_list(loader, (struct query){.resource = *type, .skip = skip_in_workloads});
    }
}
