#include "cmd/safedrain/model/progress.h"

static void add_pod(struct drain_progress *progress, const struct pod_plan *planned)
{
    struct pod_progress *pod = NEW(progress->arena, struct pod_progress);
    *pod = (struct pod_progress){
        .plan = planned,
        .action = planned->action,
        .why = planned->why,
        .may_be_replaced = planned->may_be_replaced,
        .budget = planned->budget,
        .surge_is_open = planned->surge_is_open,
    };
    VEC_ADD(progress->arena, &progress->pods, pod);
    map_set(progress->arena, &progress->by_uid, planned->pod->uid, pod);
}

struct followed_owner followed_owner_of(struct owner owner)
{
    if (!owner.object)
        return (struct followed_owner){0};
    return (struct followed_owner){
        .resource = owner.result->permission.resource,
        .name = owner.ref->name,
        .uid = value_text(owner.object, "metadata.uid"),
    };
}

static void add_workload(struct drain_progress *progress, const struct workload_plan *planned)
{
    struct arena *arena = progress->arena;
    struct workload_progress *workload = NEW(arena, struct workload_progress);
    *workload = (struct workload_progress){
        .plan = planned,
        .owner = followed_owner_of(planned->owner),
        .max_down = planned->max_down,
        .desired = planned->desired,
    };
    FOR_EACH (each, &planned->pods) {
        VEC_ADD(arena, &workload->pods, map_get(&progress->by_uid, (*each)->pod->uid));
        map_set(arena, &progress->followed, (*each)->pod->uid, workload);
    }
    VEC_ADD(arena, &progress->workloads, workload);
    map_set(arena, &progress->by_workload, planned->key, workload);
}

struct drain_progress *drain_progress_new(const struct drain_plan *plan)
{
    struct drain_progress *progress = NEW(plan->arena, struct drain_progress);
    *progress = (struct drain_progress){.arena = plan->arena, .plan = plan};
    FOR_EACH (planned, &plan->pods)
        add_pod(progress, *planned);
    FOR_EACH (planned, &plan->workloads)
        add_workload(progress, *planned);
    return progress;
}

struct workload_progress *planned_workload(const struct drain_progress *progress,
                                           const struct pod_progress *pod)
{
    return map_get(&progress->by_workload, pod->plan->workload->key);
}

struct workload_progress *member_workload(const struct drain_progress *progress,
                                          const struct pod *pod)
{
    const struct pod_progress *covered = map_get(&progress->by_uid, pod->uid);
    if (covered && covered->plan->workload->owner.ref)
        return planned_workload(progress, covered);
    struct workload_progress *workload = map_get(&progress->followed, pod->uid);
    if (workload && workload->is_orphaned)
        return workload;
    workload = pod_find_workload(pod, &progress->by_workload);
    if (workload && !selector_matches(&workload->plan->selector, &pod->labels))
        return NULL;
    return workload;
}

void pod_enter_stage(struct pod_progress *pod, enum stage stage, millis now)
{
    if (pod->stage != stage)
        pod->since = now;
    pod->stage = stage;
    pod->held_since = 0;
    bool is_down = stage == STAGE_LEAVING || stage == STAGE_REPLACING;
    if (is_down && !pod->down_at)
        pod->down_at = now;
}
