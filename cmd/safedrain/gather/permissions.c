/* Asking whether a plan's writes are allowed. */
#include "cmd/safedrain/gather/gather.h"
#include "common/kube/access.h"

enum {
    PERMISSIONS_SHOWN = 6
};

static void add_for_pod(const struct drain *drain, const struct pod_plan *planned,
                        struct accesses *needed)
{
    if (!action_evicts(planned->action))
        return;
    const char *namespace = planned->pod->namespace;
    struct access removal = {.verb = "delete", .resource = &PODS, .namespace = namespace};
    if (!drain->config->disable_eviction) {
        removal.verb = "create";
        removal.subresource = "eviction";
    }
    VEC_ADD(drain->arena, needed, removal);
    if (planned->action == ACTION_SURGE && !planned->surge_is_open)
        VEC_ADD(drain->arena, needed,
                (struct access){.verb = "patch", .resource = &PODS, .namespace = namespace});
}

bool gather_permissions(const struct drain *drain, const struct drain_plan *plan)
{
    struct accesses needed = {0};
    FOR_EACH (node, &drain->result->nodes)
        if (node->cordon == CORDON_NONE)
            VEC_ADD(drain->arena, &needed,
                    (struct access){.verb = "patch", .resource = &NODES, .name = node->name});
    FOR_EACH (planned, &plan->pods)
        add_for_pod(drain, *planned, &needed);

    struct strings denied = access_check(drain->arena, drain->client, &needed);
    if (!denied.count)
        return true;
    return run_fail(drain->run, &FORBIDDEN,
                    "nothing was changed: the drain is forbidden without %s",
                    strings_summary(drain->arena, &denied, PERMISSIONS_SHOWN));
}
