#include "cmd/safedrain/judge/replicas.h"

/* A controller that misses a pod makes a new one well within this time. */
#define GUESS_TIMEOUT (30 * SECOND)
/* The same where a dry run has said that it cannot. */
#define CREATION_TIMEOUT (10 * SECOND)

millis replicas_guess_timeout(const struct drain_config *config)
{
    return MIN(GUESS_TIMEOUT, config->replacement_timeout / 2);
}

bool replica_is_up(const struct workload_plan *workload, const struct pod *pod, millis now)
{
    if (pod->succeeded && workload->behavior != OWNER_REPLICATES)
        return true;
    return pod_is_available(pod, workload->min_ready, now);
}

bool replica_is_new(const struct workload_progress *workload, const struct pod *pod)
{
    return !map_has(&workload->known, pod->uid);
}

static int64_t guess_desired(const struct workload_progress *workload)
{
    int64_t present = 0;
    FOR_EACH (member, &workload->members)
        if (replacement_is_to_come(member->pod, workload->plan->stateful))
            present++;
    int64_t planned = 0;
    FOR_EACH (pod, &workload->pods)
        if (!(*pod)->plan->pod->deleted_at)
            planned++;
    return MAX(MAX(present, planned), 1);
}

/* What is there at the start is nobody's replacement. */
static void count_at_start(struct arena *arena, struct workload_progress *workload)
{
    FOR_EACH (member, &workload->members) {
        map_add_key(arena, &workload->known, member->pod->uid);
        bool is_planned = member->progress && member->progress->plan->workload == workload->plan;
        if (!is_planned && pod_serves(member->pod))
            workload->ready_at_start++;
    }
    FOR_EACH (pod, &workload->pods)
        if ((*pod)->plan->pod->ready)
            workload->ready_at_start++;
    workload->is_guessed = workload->desired < 0;
    if (workload->is_guessed)
        workload->desired = guess_desired(workload);
    workload->counted = true;
}

static void count_serving(struct workload_progress *workload)
{
    workload->serving = 0;
    FOR_EACH (member, &workload->members)
        if (pod_serves(member->pod))
            workload->serving++;
}

/* No pod serves while the drain moves one. */
static bool is_out(const struct workload_progress *workload)
{
    if (workload->serving)
        return false;
    FOR_EACH (each, &workload->pods) {
        const struct pod_progress *pod = *each;
        bool is_under_way = pod->stage != STAGE_WAITING && pod->stage != STAGE_DONE;
        if (is_under_way && action_is_awaited(pod->action))
            return true;
    }
    return false;
}

static void time_outage(struct workload_progress *workload, millis now)
{
    if (workload->was_out)
        workload->outage += now - workload->counted_at;
    workload->was_out = is_out(workload);
    workload->counted_at = now;
}

static void add_member(struct drain_progress *progress, struct workload_progress *workload,
                       struct member member)
{
    struct arena *arena = progress->arena;
    VEC_ADD(arena, &workload->members, member);
    if (!map_has(&progress->followed, member.pod->uid))
        map_set(arena, &progress->followed, text_copy(arena, member.pod->uid), workload);
}

/* No more pods will come, but a replacement that exists is still awaited. */
static void count_orphans(struct workload_progress *workload)
{
    workload->desired = 0;
    FOR_EACH (member, &workload->members)
        if (replacement_is_to_come(member->pod, false))
            workload->desired++;
}

void replicas_update(struct drain_progress *progress, const struct pods *pods, millis now)
{
    FOR_EACH (pod, &progress->pods)
        (*pod)->live = NULL;
    FOR_EACH (workload, &progress->workloads)
        (*workload)->members.count = 0;
    FOR_EACH (pod, pods) {
        struct pod_progress *covered = map_get(&progress->by_uid, (*pod)->uid);
        if (covered)
            covered->live = *pod;
        struct workload_progress *workload = member_workload(progress, *pod);
        if (workload && workload->plan->owner.ref)
            add_member(progress, workload, (struct member){*pod, covered});
    }
    FOR_EACH (workload, &progress->workloads) {
        if (!(*workload)->counted)
            count_at_start(progress->arena, *workload);
        if ((*workload)->is_orphaned)
            count_orphans(*workload);
        count_serving(*workload);
        time_outage(*workload, now);
    }
}

/* A surge that has failed or was skipped never ends, so nothing may wait for it. */
static bool is_surging(const struct pod_progress *pod)
{
    return pod->surge_is_open && pod->stage < STAGE_REPLACING;
}

static bool is_on_its_way_out(const struct pod_progress *pod)
{
    if (is_surging(pod) || pod->is_due)
        return true;
    return pod->stage >= STAGE_WITHDRAWING && pod->stage <= STAGE_LEAVING;
}

static bool needs_no_replacement(const struct pod_progress *pod)
{
    const struct pod *at_start = pod->plan->pod;
    if (action_is_awaited(pod->action) || pod->replaced_at || at_start->surge)
        return false;
    if (at_start->ready)
        return pod->gone && !pod->may_be_replaced;
    /* A StatefulSet seldom has members to spare, so even one that was down before must return. */
    if (pod->plan->workload->stateful || at_start->deleted_at)
        return false;
    bool has_recovered = pod->live && pod->live->ready;
    return !has_recovered;
}

static bool is_down_by_drain(const struct pod_progress *pod)
{
    if (pod->replaced_at || !pod->plan->pod->ready)
        return false;
    if (is_on_its_way_out(pod))
        return true;
    bool expects_replacement = action_is_awaited(pod->action) || pod->may_be_replaced;
    return pod_has_left(pod) && expects_replacement;
}

static void count_members(const struct workload_progress *workload,
                          const struct pod_progress *except, millis now,
                          struct replica_counts *counts)
{
    FOR_EACH (member, &workload->members) {
        const struct pod_progress *progress = member->progress;
        bool is_leaving = progress && progress != except && is_on_its_way_out(progress);
        if (is_leaving || member->pod->surge)
            continue;
        bool would_serve = progress && progress == except && member->pod->withdrawn;
        if (would_serve || pod_is_available(member->pod, workload->plan->min_ready, now))
            counts->available++;
        else if (pod_serves(member->pod))
            counts->warming++;
    }
}

struct replica_counts replicas_count(const struct workload_progress *workload,
                                     const struct pod_progress *except, millis now)
{
    struct replica_counts counts = {0};
    count_members(workload, except, now, &counts);
    counts.down = workload->desired - counts.available;

    /*
     * A pod that gets no replacement must not count as down, or the workload would never look
     * whole. But an unready pod may be a rollout's extra pod, and not a missing replica. So unready
     * pods are subtracted only up to the number of replicas that were missing at the start.
     */
    int64_t missing_at_start = workload->desired - workload->ready_at_start;
    FOR_EACH (each, &workload->pods) {
        const struct pod_progress *pod = *each;
        if (pod == except)
            continue;
        if (is_down_by_drain(pod))
            counts.down_by_drain++;
        if (is_surging(pod) || (pod->is_due && pod->action == ACTION_SURGE))
            counts.surging++;
        if (!needs_no_replacement(pod))
            continue;
        if (pod->plan->pod->ready) {
            counts.down--;
        } else if (missing_at_start > 0) {
            missing_at_start--;
            counts.down--;
        }
    }
    return counts;
}

static bool can_replace(const struct drain_plan *plan, const struct workload_progress *workload,
                        const struct pod *pod, millis now)
{
    return !map_has(&plan->nodes, pod->node) && replica_is_up(workload->plan, pod, now);
}

static bool replacement_holds(const struct drain_plan *plan,
                              const struct workload_progress *workload,
                              const struct pod_progress *pod, millis now)
{
    FOR_EACH (member, &workload->members)
        if (text_equal(member->pod->uid, pod->replacement_uid) && !member->pod->deleted_at)
            return can_replace(plan, workload, member->pod, now);
    /* An owner that does not say how many pods it wants may have removed the pod for good. */
    return workload->plan->behavior != OWNER_REPLICATES;
}

static void drop_lost_replacement(const struct drain_plan *plan, struct workload_progress *workload,
                                  struct pod_progress *pod, millis now)
{
    if (!pod->replacement_uid || workload->plan->behavior == OWNER_RUNS_JOB)
        return;
    if (replacement_holds(plan, workload, pod, now))
        return;
    map_remove(&workload->known, pod->replacement_uid);
    pod->replacement_name = NULL;
    pod->replacement_uid = NULL;
    pod->replacement_node = NULL;
    pod->replaced_at = 0;
}

/* Its owner has reason to make a replacement. */
static bool has_begun(const struct pod_progress *pod)
{
    if (pod_has_left(pod) || pod->stage == STAGE_LEAVING)
        return true;
    return pod->surge_is_open && pod->stage != STAGE_STARTING_SURGE;
}

static void find_replacement(const struct drain_progress *progress,
                             struct workload_progress *workload, struct pod_progress *old,
                             millis now)
{
    struct arena *arena = progress->arena;
    if (old->replacement_uid || !has_begun(old))
        return;
    FOR_EACH (member, &workload->members) {
        const struct pod *pod = member->pod;
        if (!replica_is_new(workload, pod) || !can_replace(progress->plan, workload, pod, now))
            continue;
        if (workload->plan->stateful && !text_equal(pod->name, old->plan->pod->name))
            continue;
        old->replacement_name = text_copy(arena, pod->name);
        old->replacement_uid = text_copy(arena, pod->uid);
        old->replacement_node = text_copy(arena, pod->node);
        if (!old->replaced_at)
            old->replaced_at = now;
        map_add_key(arena, &workload->known, pod->uid);
        return;
    }
}

/*
 * Under --allow some replicas may be replaced all the same, so the next replica goes only once it
 * is known that this one is not: its new pod finds no node, or none is created, or time is up.
 */
static void give_up_on_replacements(const struct drain_config *config,
                                    const struct workload_progress *workload, millis now)
{
    bool any_is_created = false;
    int64_t unplaced = 0;
    FOR_EACH (member, &workload->members) {
        if (!replica_is_new(workload, member->pod))
            continue;
        any_is_created = true;
        if (member->pod->unschedulable)
            unplaced++;
    }
    millis creation_timeout = MIN(CREATION_TIMEOUT, replicas_guess_timeout(config));
    bool is_rejected = false;
    FOR_EACH (each, &workload->pods) {
        struct pod_progress *pod = *each;
        if (!pod->gone || pod->replaced_at || !pod->plan->pod->ready)
            continue;
        if (pod->plan->was_rejected && !any_is_created && now - pod->since >= creation_timeout)
            is_rejected = true;
        if (unplaced > 0) {
            unplaced--;
            pod->may_be_replaced = false;
        } else if (now - pod->down_at >= config->replacement_timeout) {
            pod->may_be_replaced = false;
        }
    }
    if (!is_rejected)
        return;
    /* Admission gives the other replicas the same answer. */
    FOR_EACH (pod, &workload->pods)
        if ((*pod)->plan->was_rejected)
            (*pod)->may_be_replaced = false;
}

static bool has_held_a_pod(const struct workload_progress *workload, millis duration, millis now)
{
    FOR_EACH (pod, &workload->pods)
        if ((*pod)->held_since && now - (*pod)->held_since >= duration)
            return true;
    return false;
}

/* A count that was taken in a rollout, or before a scale-down, would hold pods for nothing. */
static void correct_guess(const struct drain_config *config, struct workload_progress *workload,
                          millis now)
{
    if (!workload->is_guessed || !has_held_a_pod(workload, replicas_guess_timeout(config), now))
        return;
    if (replicas_unavailable_pod(workload, now))
        return;
    int64_t available = replicas_count(workload, NULL, now).available;
    workload->desired = MIN(workload->desired, available);
}

/*
 * A pod also counts as replaced when its workload is whole with no new pod: the workload was scaled
 * down, or an earlier run started the replacement. Before an eviction, the workload must stay whole
 * up to the last moment.
 */
static void match_by_count(struct workload_progress *workload, millis now)
{
    bool is_whole = replicas_count(workload, NULL, now).down <= 0;
    if (!is_whole)
        workload->whole_since = 0;
    else if (!workload->whole_since)
        workload->whole_since = now;

    FOR_EACH (each, &workload->pods) {
        struct pod_progress *pod = *each;
        if (pod->replacement_uid || !action_is_awaited(pod->action) || !has_begun(pod))
            continue;
        if (is_whole && !pod->replaced_at)
            pod->replaced_at = now;
        else if (!is_whole && pod->stage < STAGE_LEAVING)
            pod->replaced_at = 0;
    }
}

void replicas_match(const struct drain_progress *progress, struct workload_progress *workload,
                    millis now)
{
    const struct drain_plan *plan = progress->plan;
    /* The pods whose replacements are awaited have the first pick. */
    FOR_EACH (pod, &workload->pods) {
        drop_lost_replacement(plan, workload, *pod, now);
        if (action_is_awaited((*pod)->action))
            find_replacement(progress, workload, *pod, now);
    }
    FOR_EACH (pod, &workload->pods)
        find_replacement(progress, workload, *pod, now);

    give_up_on_replacements(plan->config, workload, now);
    correct_guess(plan->config, workload, now);
    match_by_count(workload, now);
}

static bool any_has_begun(const struct workload_progress *workload)
{
    FOR_EACH (pod, &workload->pods)
        if (has_begun(*pod))
            return true;
    return false;
}

const struct pod *replicas_returned_pod(const struct drain_plan *plan,
                                        const struct workload_progress *workload)
{
    if (!any_has_begun(workload))
        return NULL;
    FOR_EACH (member, &workload->members) {
        const struct pod *pod = member->pod;
        if (map_has(&plan->nodes, pod->node) && !pod->deleted_at && replica_is_new(workload, pod))
            return pod;
    }
    return NULL;
}

/* How well a member explains why its workload is short; 0 if it does not. */
static int relevance(const struct workload_progress *workload, const struct member *member,
                     millis now)
{
    const struct pod *pod = member->pod;
    if (pod->succeeded || pod_is_available(pod, workload->plan->min_ready, now))
        return 0;
    /* A pod that the drain took down holds nothing up, unless its replacement needs its name. */
    if (member->progress && pod->deleted_at && !workload->plan->stateful)
        return 0;
    int score = 1;
    if (replica_is_new(workload, pod))
        score += 2;
    if (pod_is_active(pod))
        score += 1;
    return score;
}

const struct pod *replicas_unavailable_pod(const struct workload_progress *workload, millis now)
{
    const struct pod *best = NULL;
    int best_score = 0;
    FOR_EACH (member, &workload->members) {
        int score = relevance(workload, member, now);
        bool wins_tie =
            best && score == best_score && text_compare(member->pod->name, best->name) < 0;
        if (score > best_score || wins_tie) {
            best = member->pod;
            best_score = score;
        }
    }
    return best;
}
