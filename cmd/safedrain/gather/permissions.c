/* Asking whether a plan's writes are allowed. */
#include "cmd/safedrain/gather/gather.h"
#include "common/kube/access.h"

enum {
    PERMISSIONS_SHOWN = 6
};

static void add_for_pod(const struct drain *drain, const struct pod_plan *planned,
                        struct accesses *needed)
{
    if (!action_evicts(planned->action) && !planned->awaits_job)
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

static void add_for_room(struct arena *arena, const struct room *room, struct accesses *needed)
{
    FOR_EACH (host, &room->hosts)
        VEC_ADD(arena, needed, (struct access){.verb = "patch", .resource = &NODES, .name = *host});
    FOR_EACH (move, &room->moves) {
        struct access access = {.verb = "patch", .resource = &PODS, .namespace = move->namespace};
        if (move->surges)
            VEC_ADD(arena, needed, access);
        access.verb = "create";
        access.subresource = "eviction";
        VEC_ADD(arena, needed, access);
    }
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
    if (plan->room)
        add_for_room(drain->arena, plan->room, &needed);

    struct strings denied = access_check(drain->arena, drain->client, &needed);
    if (!denied.count)
        return true;
    return run_fail(drain->run, &FORBIDDEN,
                    "nothing was changed: the drain is forbidden without %s",
                    strings_summary(drain->arena, &denied, PERMISSIONS_SHOWN));
}
