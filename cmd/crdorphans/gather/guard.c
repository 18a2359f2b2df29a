/* Reads the guard's policy and binding. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/model/codes.h"

static bool read_part(struct cluster *cluster, const struct resource *resource,
                      const struct value **part, struct failure *failure)
{
    struct kube_reply reply =
        kube_get(cluster->arena, cluster->client, resource, NULL, GUARD_NAME, NULL);
    if (kube_says_absent(&reply))
        return true;
    if (!kube_ok(&reply))
        return failure_from(failure, &reply);
    *part = reply.body;
    return true;
}

bool guard_read(struct cluster *cluster, struct guard *guard, struct failure *failure)
{
    const struct resource *served = discovery_find_plural(
        cluster->discovery, GUARD_POLICIES.group, GUARD_POLICIES.version, GUARD_POLICIES.plural);
    *guard = (struct guard){.is_supported = served != NULL};
    if (!guard->is_supported)
        return true;
    /* The binding must be read first: see guard_new_binding. */
    if (!read_part(cluster, &GUARD_BINDINGS, &guard->binding, failure))
        return false;
    if (!read_part(cluster, &GUARD_POLICIES, &guard->policy, failure))
        return false;
    failure->status = 422;
    return guard_parse(cluster->arena, guard, &failure->err);
}

bool check_guard_read(struct cluster *cluster, struct guard *guard, struct findings *findings)
{
    struct arena *arena = cluster->arena;
    struct failure failure;
    if (guard_read(cluster, guard, &failure))
        return true;
    struct finding *finding =
        finding_add(arena, findings, &NOT_LISTED, (struct object_ref){.name = GUARD_NAME},
                    "The guard could not be read, so no CRD counts as guarded.");
    VEC_ADD(arena, &finding->details, text_copy(arena, failure.err.message));
    return false;
}
