#include "cmd/safedrain/judge/owed.h"

#include "cmd/safedrain/judge/replicas.h"

/* A skipped pod of a StatefulSet still holds its name. */
static bool blocks_its_replacement(const struct pod_plan *planned)
{
    return planned->action == ACTION_SKIP && planned->workload->stateful;
}

/* `planned` is NULL for a pod that has left the node. */
static bool was_taken_down(const struct pod_plan *planned)
{
    if (!planned)
        return true;
    return planned->pod->deleted_at && !blocks_its_replacement(planned);
}

static void drop_pods_still_there(struct owed *owed, const struct drain_plan *plan)
{
    struct strings taken_down = {0};
    FOR_EACH (uid, &owed->pods) {
        const struct pod_plan *planned = map_get(&plan->by_uid, *uid);
        if (was_taken_down(planned))
            VEC_ADD(plan->arena, &taken_down, *uid);
        else if (planned->action == ACTION_REMOVE || blocks_its_replacement(planned))
            owed->available--;
    }
    owed->pods = taken_down;
}

void owed_inherit(struct owed_list *list, const struct drain_plan *plan)
{
    struct owed_list kept = {0};
    FOR_EACH (owed, list) {
        drop_pods_still_there(owed, plan);
        if (owed->pods.count && owed->available > 0)
            VEC_ADD(plan->arena, &kept, *owed);
    }
    *list = kept;
}

/* Pods that were down before, or that go without a replacement, are not owed. */
static int64_t available_afterwards(const struct workload_progress *workload)
{
    int64_t count = 0;
    FOR_EACH (member, &workload->members) {
        bool stays = !member->progress || member->progress->action == ACTION_STAY;
        if (stays && pod_serves(member->pod))
            count++;
    }
    FOR_EACH (pod, &workload->pods)
        if (action_is_awaited((*pod)->action))
            count++;
    return MIN(count, workload->desired);
}

static struct owed *entry_for(struct arena *arena, struct owed_list *list,
                              const struct workload_plan *workload)
{
    FOR_EACH (owed, list)
        if (text_equal(owed->workload_key, workload->key))
            return owed;
    VEC_ADD(arena, list,
            (struct owed){.namespace = workload->ref.namespace, .workload_key = workload->key});
    return VEC_LAST(list);
}

bool owed_add_planned(struct owed_list *list, const struct drain_progress *progress,
                      const char *node)
{
    bool added = false;
    FOR_EACH (each, &progress->pods) {
        const struct pod *pod = (*each)->plan->pod;
        if (!action_is_awaited((*each)->action) || !text_equal(pod->node, node))
            continue;
        const struct workload_progress *workload = planned_workload(progress, *each);
        if (!workload->plan->owner.ref || workload->desired < 1)
            continue;
        int64_t available = available_afterwards(workload);
        struct owed *owed = entry_for(progress->arena, list, workload->plan);
        owed->owner = *workload->plan->owner.ref;
        owed->available = MAX(owed->available, available);
        strings_add_once(progress->arena, &owed->pods, pod->uid);
        added = true;
    }
    return added;
}

bool owed_keeps_replicas(const struct owed *owed)
{
    return owner_is(&owed->owner, "Deployment", "apps") ||
           owner_behavior_of(&owed->owner) == OWNER_REPLICATES;
}

struct workload_progress *owed_workload(struct arena *arena, const struct owed *owed,
                                        struct owner owner)
{
    struct object_ref ref = owner_object(&owed->owner, owed->namespace);
    struct workload_plan *plan = NEW(arena, struct workload_plan);
    *plan = (struct workload_plan){
        .key = owed->workload_key,
        .ref = ref,
        .title = workload_title(arena, ref),
        .behavior = owed_keeps_replicas(owed) ? OWNER_REPLICATES : owner_behavior_of(&owed->owner),
        .owner = owner,
        .desired =
            owner.state == OWNER_GONE ? 0 : value_int(owner.object, "spec.replicas", INT32_MAX),
        .min_ready = value_int(owner.object, "spec.minReadySeconds", 0) * SECOND,
    };
    struct workload_progress *workload = NEW(arena, struct workload_progress);
    *workload = (struct workload_progress){
        .plan = plan,
        .owner = followed_owner_of(owner),
        .desired = plan->desired,
        .is_guessed = !owner.object || plan->behavior == OWNER_UNFAMILIAR,
    };
    return workload;
}

bool owed_is_replaced(const struct owed *owed, const struct workload_progress *workload, millis now)
{
    int64_t up = 0;
    FOR_EACH (member, &workload->members)
        if (replica_is_up(workload->plan, member->pod, now))
            up++;
    return up >= MIN(owed->available, workload->desired);
}
