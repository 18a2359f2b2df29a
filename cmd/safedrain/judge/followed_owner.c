#include "cmd/safedrain/judge/followed_owner.h"

static bool job_is_over(const struct value *job)
{
    if (object_condition_is_true(job, "Complete") || value_is_true(job, "spec.suspend"))
        return true;
    /* Without `completions` a Job works off a queue, and starts no pod once one has succeeded. */
    return !value_at(job, "spec.completions") && value_int(job, "status.succeeded", 0) > 0;
}

static int64_t desired_by(const struct workload_progress *workload, const struct value *owner)
{
    const struct workload_plan *plan = workload->plan;
    if (!owner || object_is_terminating(owner))
        return 0;
    if (plan->behavior == OWNER_REPLICATES)
        return workload_desired(plan, owner, workload->desired);
    if (!text_equal(value_text(owner, "metadata.uid"), workload->owner.uid))
        return 0;
    if (plan->behavior == OWNER_RUNS_JOB && job_is_over(owner))
        return 0;
    return workload->desired;
}

/* A Deployment that was deleted with --cascade=orphan leaves a ReplicaSet that keeps its pods. */
static bool fall_back_on_replica_set(struct workload_progress *workload)
{
    if (!text_equal(workload->owner.resource->kind, DEPLOYMENTS.kind) || !workload->pods.count)
        return false;
    const struct pod *pod = workload->pods.items[0]->plan->pod;
    const struct owner_ref *replica_set = owner_refs_controller(&pod->owners);
    workload->owner = (struct followed_owner){
        .resource = &REPLICA_SETS,
        .name = replica_set->name,
        .uid = replica_set->uid,
    };
    return true;
}

/* A pod that needed no replacement while its workload was smaller needs one again. */
static void set_desired(struct workload_progress *workload, int64_t desired)
{
    FOR_EACH (pod, &workload->pods)
        if (desired > workload->desired && !(*pod)->replacement_uid)
            (*pod)->replaced_at = 0;
    workload->desired = desired;
}

void follow_owner_object(struct arena *arena, struct workload_progress *workload,
                         const struct value *owner)
{
    bool is_gone = !owner || object_is_terminating(owner);
    if (is_gone && workload->owner.resource && fall_back_on_replica_set(workload))
        return;
    /* One that keeps replicas adopts them when it is created again. Of others, a review tells. */
    const char *uid = value_text(owner, "metadata.uid");
    bool is_new = !is_gone && !text_equal(uid, workload->owner.uid);
    if (is_new && workload->plan->behavior == OWNER_REPLICATES)
        workload->owner.uid = text_copy(arena, uid);

    bool is_job = workload->plan->behavior == OWNER_RUNS_JOB;
    const char *condition = is_job ? "Failed" : "ReplicaFailure";
    bool has_failed = object_condition_is_true(owner, condition);
    const char *failure =
        has_failed ? value_text(object_condition(owner, condition), "message") : NULL;

    set_desired(workload, desired_by(workload, owner));
    workload->is_orphaned = is_gone && workload->plan->behavior == OWNER_REPLICATES;
    workload->job_has_failed = is_job && has_failed;
    /* The message mostly repeats, so a long wait takes no more memory than a short one. */
    if (!text_equal(workload->creation_failure, failure))
        workload->creation_failure = text_copy(arena, failure);
}

static void add_key(struct drain_progress *progress, struct workload_progress *workload,
                    const char *key)
{
    if (!map_has(&progress->by_workload, key))
        map_set(progress->arena, &progress->by_workload, text_copy(progress->arena, key), workload);
}

void follow_reviewed_owner(struct drain_progress *progress, struct workload_progress *workload,
                           const struct workload_plan *fresh)
{
    struct arena *arena = progress->arena;
    if (!workload->plan->owner.ref || !fresh->owner.ref)
        return;
    add_key(progress, workload, fresh->key);
    struct followed_owner owner = followed_owner_of(fresh->owner);
    if (owner.resource && !text_equal(owner.uid, workload->owner.uid)) {
        struct resource *resource = NEW(arena, struct resource);
        *resource = resource_copy(arena, owner.resource);
        workload->owner = (struct followed_owner){
            .resource = resource,
            .name = text_copy(arena, owner.name),
            .uid = text_copy(arena, owner.uid),
        };
    }
    if (!fresh->owner.object)
        return;
    workload->is_orphaned = false;
    if (fresh->behavior == OWNER_REPLICATES && fresh->desired >= 0) {
        set_desired(workload, fresh->desired);
        workload->max_down = fresh->max_down;
        workload->is_guessed = false;
    } else if (!workload->desired) {
        /* It was taken for gone, and yet it has the pod. */
        workload->desired = MAX(workload->ready_at_start, 1);
    }
}

void follow_new_members(struct drain_progress *progress, struct workload_progress *workload)
{
    const struct owner_ref *planned = workload->plan->owner.ref;
    bool is_keyed_by_uid = planned && text_equal(workload->plan->key, planned->uid);
    if (is_keyed_by_uid && workload->owner.uid)
        add_key(progress, workload, workload->owner.uid);
}
