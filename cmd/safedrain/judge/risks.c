#include "cmd/safedrain/judge/risks.h"

#include "cmd/safedrain/judge/stuck.h"
#include "cmd/safedrain/judge/surge.h"
#include "cmd/safedrain/model/codes.h"
#include "common/base/escape.h"

enum {
    DEFAULT_BACKOFF_LIMIT = 6,
    PODS_SHOWN = 5
};

/* What the Job's podFailurePolicy does about an eviction; NULL if it says nothing. */
static const char *eviction_policy(const struct plan *plan, const struct value *job)
{
    if (plan->options->disable_eviction)
        return NULL;
    FOR_EACH_ITEM (rule, value_at(job, "spec.podFailurePolicy.rules"))
        if (value_find(value_get(rule, "onPodConditions"), "type", "DisruptionTarget"))
            return value_text(rule, "action");
    return NULL;
}

static const char *why_job_fails(struct plan *plan, const struct family *family,
                                 const struct move *move)
{
    const struct value *job = family->owner.object;
    const char *policy = eviction_policy(plan, job);
    if (!job || text_equal(policy, "Ignore"))
        return NULL;
    if (TEXT_IS(policy, "FailJob", "FailIndex"))
        return text_format(plan->arena, "its podFailurePolicy says %s", policy);
    int64_t limit = value_int(job, "spec.backoffLimit", DEFAULT_BACKOFF_LIMIT);
    if (value_int(job, "status.failed", 0) + (int64_t)family->moves.count > limit)
        return text_format(plan->arena, "its backoffLimit of %d leaves no retry", (int)limit);

    int64_t failures = 0;
    text_to_int(text_or(object_annotation(move->resident.object,
                                          "batch.kubernetes.io/job-index-failure-count"),
                        "0"),
                &failures);
    if (failures >= value_int(job, "spec.backoffLimitPerIndex", INT64_MAX))
        return "its backoffLimitPerIndex leaves no retry";
    return NULL;
}

void risks_judge_jobs(struct plan *plan)
{
    FOR_EACH (each, &plan->moves) {
        struct move *move = *each;
        const struct pod *pod = move->resident.pod;
        const struct family *family = move->family;
        if (family->habit != HABIT_RUNS_TO_THE_END || !move_evicts(move))
            continue;
        const char *reason = pod->deleted_at ? NULL : why_job_fails(plan, family, move);
        if (reason || !family->owner.object) {
            move->fate = FATE_REMOVE;
            move->why = reason ? "its Job fails" : "its Job is unread";
        }
        if (!reason)
            continue;
        struct finding *finding =
            plan_report(plan, move, &JOB_WOULD_FAIL, "Eviction fails the Job %s for good: %s.",
                        family->ref.name, reason);
        finding->group_key = NULL;
        finding->advice = "To have the drain wait for the pod to finish instead, label it first.";
        finding->command = shell_command(plan->arena, "kubectl label pod %s -n %s %s", pod->name,
                                         pod->namespace, DRAIN_LABEL "=wait-completed");
    }
}

static bool is_written(const struct value *pod, const char *volume)
{
    static const char *const lists[] = {"spec.containers", "spec.initContainers"};
    FOR_EACH_IN (list, lists)
        FOR_EACH_ITEM (container, value_at(pod, *list))
            FOR_EACH_ITEM (mount, value_get(container, "volumeMounts"))
                if (text_equal(value_text(mount, "name"), volume) &&
                    !value_is_true(mount, "readOnly"))
                    return true;
    return false;
}

/* A pod's volume, or the PersistentVolume behind it if that lets the pod go without its data. */
static const struct value *source_of(const struct plan *plan, const struct move *move,
                                     const struct value *volume)
{
    const char *claim = value_text(volume, "persistentVolumeClaim.claimName");
    const char *name =
        claim ? survey_volume_name(plan->survey, move->resident.pod->namespace, claim) : NULL;
    if (!name)
        return volume;
    const struct value *spec =
        value_get(survey_get(plan->survey, subject_of(&VOLUMES, NULL, name))->object, "spec");
    return value_get(spec, "nodeAffinity") ? NULL : spec;
}

static void check_host_paths(struct plan *plan, struct move *move)
{
    struct strings paths = {0};
    FOR_EACH_ITEM (volume, value_at(move->resident.object, "spec.volumes")) {
        const struct value *source = source_of(plan, move, volume);
        const char *path = value_text(source, "hostPath.path");
        bool holds_data =
            !TEXT_IS(value_text(source, "hostPath.type"), "Socket", "CharDevice", "BlockDevice");
        if (path && holds_data && is_written(move->resident.object, value_text(volume, "name")))
            VEC_ADD(plan->arena, &paths, path);
    }
    if (paths.count && !labels_belong_to_node(&move->resident.pod->labels))
        plan_report(plan, move, &HOSTPATH_DATA,
                    "It can write to the hostPath %s, and that data stays behind on the node.",
                    strings_join(plan->arena, &paths, ", "));
}

/* It is still on the node when the replacement of `move` starts. */
static bool lags_behind(const struct move *other, const struct move *move)
{
    return other->family == move->family || other->fate == FATE_STAY;
}

static bool follows_other_pods(const struct move *move)
{
    return move->candidate && move->candidate->needs.affinity.count;
}

/* One that may hold the claim on another node than the replacement of `move`; or NULL. */
static const struct move *find_sharer(struct plan *plan, const struct move *move, const char *claim)
{
    FOR_EACH (each, &plan->moves) {
        const struct move *other = *each;
        const struct pod *pod = other->resident.pod;
        bool may_part =
            move_is_awaited(other) && !follows_other_pods(other) && !follows_other_pods(move);
        if (other != move && (lags_behind(other, move) || may_part) && !pod->finished &&
            !pod->deleted_at && text_equal(pod->namespace, move->resident.pod->namespace) &&
            value_find(value_at(other->resident.object, "spec.volumes"),
                       "persistentVolumeClaim.claimName", claim))
            return other;
    }
    return NULL;
}

/* The scheduler does not check this, so the new pod would wait on a Multi-Attach error. */
static void check_shared_claims(struct plan *plan, struct move *move)
{
    struct strings claims = pod_claims(plan->arena, move->resident.object, false);
    FOR_EACH (claim, &claims) {
        const struct reading *reading = survey_get(
            plan->survey, subject_of(&VOLUME_CLAIMS, move->resident.pod->namespace, *claim));
        const struct value *modes = value_at(reading->object, "spec.accessModes");
        if (move->fate != FATE_MOVE || value_count(modes) != 1 ||
            !value_has_string(modes, "ReadWriteOnce"))
            continue;
        const struct move *sharer = find_sharer(plan, move, *claim);
        if (!sharer)
            continue;
        bool lags = lags_behind(sharer, move);
        struct finding *finding = plan_report(
            plan, move, &VOLUME_SHARED,
            "It shares the ReadWriteOnce claim %s with %s, which %s, so its replacement may not "
            "start.",
            *claim, sharer->resident.pod->name,
            lags ? "keeps the volume on the node" : "may take the volume to another node");
        finding->group_key = object_key(plan->arena, move->resident.pod->namespace, *claim);
        finding->advice = lags ? "Move them together, with --like-kubectl and --pod-selector."
                               : "Keep them together, with a required pod affinity.";
    }
}

static void check_revision(struct plan *plan, struct move *move)
{
    const struct value *owner = move->family->owner.object;
    const char *now = labels_get(&move->resident.pod->labels, "controller-revision-hash");
    const char *next = value_text(owner, "status.updateRevision");
    if (text_equal(value_text(owner, "spec.updateStrategy.type"), "OnDelete") && now && next &&
        !text_equal(now, next))
        plan_report(plan, move, &REVISION_CHANGES,
                    "Its StatefulSet updates OnDelete and has a newer template, so the pod "
                    "returns as revision %s, not %s.",
                    next, now)
            ->command = object_ref_command(plan->arena, "rollout history", move->family->ref);
}

static void check_gap(struct plan *plan, struct move *move)
{
    const struct family *family = move->family;
    if (move->fate == FATE_SURGE && !move->resident.pod->surge)
        plan_report(plan, move, &SURGE_PLANNED,
                    "Its replacement starts first. Until that is Ready, its Deployment may show "
                    "Available=False, which can fire alerts.");
    if (move->fate != FATE_MOVE || family->desired != 1 || move->refused)
        return;
    struct finding *finding =
        plan_report(plan, move, &SINGLE_REPLICA,
                    "It is the only replica, so nothing serves until its replacement is Ready.");
    if (surge_is_possible(plan, move))
        finding->command = drain_command_with(plan->arena, plan->options, "--surge");
    finding->group_key = finding->command ? "could surge" : "cannot surge";
}

static void check_budget(struct plan *plan, const struct move *move, struct map *named)
{
    const struct budget *budget = move->budget;
    if (!budget || move->fate == FATE_SURGE || budget_admits(budget, move->resident.pod) ||
        !map_add_key(plan->arena, named, object_key(plan->arena, budget->namespace, budget->name)))
        return;
    struct finding *finding =
        budget_report(plan->arena, &plan->findings, &BUDGET_CLOSED, budget, move->resident.pod);
    bool needs_one_more = !budget->sync_failure && budget->healthy == budget->needed &&
                          budget->expected && budget->healthy >= budget->expected;
    if (needs_one_more && move->fate == FATE_MOVE && surge_is_possible(plan, move))
        finding->advice =
            "Start the replacement first, with --surge; or add a replica, or relax the budget.";
}

static void check_health(struct plan *plan, const struct family *family)
{
    struct move *first = NULL;
    int64_t ready = value_int(family->owner.object, "status.readyReplicas", 0);
    int64_t down = family->desired - ready;
    FOR_EACH (move, &family->moves) {
        const struct pod *pod = (*move)->resident.pod;
        down -= pod->deleted_at || pod->surge || (!pod->ready && !family->stateful);
        bool is_guarded = budget_guards((*move)->budget, ready == 1, family->desired);
        if ((*move)->fate == FATE_MOVE && !pod->deleted_at && (!is_guarded || family->ordered))
            first = first ? first : *move;
    }
    if (!first || (down < family->max_down && (ready != 1 || family->desired < 2)))
        return;
    down = family->desired - ready;
    struct finding *finding = plan_report(
        plan, first, &WORKLOAD_DEGRADED,
        "%s of %s %s down already, so this one may be held until that mends, for up to %s.",
        text_count(plan->arena, (size_t)down, "pod"), family->title, down == 1 ? "is" : "are",
        duration_format(plan->arena, plan->options->replacement_timeout));
    FOR_EACH (pod, &plan->survey->unready)
        if (text_equal((*pod)->family, family->key) && finding->details.count < PODS_SHOWN)
            VEC_ADD(plan->arena, &finding->details,
                    text_format(plan->arena, "%s %s", (*pod)->name, (*pod)->problem));
    if (!family->ordered && !plan_allows(plan, &WORKLOAD_DEGRADED))
        finding->command = drain_command_allowing(plan->arena, plan->options, &WORKLOAD_DEGRADED);
}

static void check_node(struct plan *plan, const struct value *node)
{
    const char *name = value_text(node, "metadata.name");
    bool has_moves = false;
    FOR_EACH (move, &plan->moves)
        has_moves |= move_evicts(*move) && text_equal((*move)->resident.pod->node, name);
    if (!has_moves || !node_is_silent(node))
        return;
    struct finding *finding = finding_add(
        plan->arena, &plan->findings, &NODE_NOT_READY, object_ref_of(plan->arena, &NODES, node),
        "Its kubelet does not report (Ready is Unknown), so evicted pods will stay Terminating. "
        "ReplicaSets replace theirs at once; StatefulSets do not.");
    advise_on_dead_node(plan->arena, finding, name);
}

static void check_other_surges(struct plan *plan)
{
    FOR_EACH (each, &plan->survey->surged) {
        const struct pod *pod = *each;
        if (map_has(&plan->nodes, pod->node))
            continue;
        struct finding *finding = finding_add(
            plan->arena, &plan->findings, &SURGE_OPEN, pod_ref(pod),
            "A surge on node %s is open, so this pod serves outside its Deployment.", pod->node);
        finding->group_key = pod->node;
        finding->advice = "Unless that drain is still running, finish it, or add --undo.";
        finding->command = shell_command(plan->arena, "kubectl safedrain %s", pod->node);
    }
}

void risks_judge(struct plan *plan)
{
    struct map named_budgets = {0};
    FOR_EACH (node, &plan->survey->nodes)
        check_node(plan, *node);
    FOR_EACH (each, &plan->moves) {
        struct move *move = *each;
        const struct pod *pod = move->resident.pod;
        if (!move_evicts(move) || pod->finished || pod->deleted_at)
            continue;
        const char *protection =
            pod_protection(plan->arena, move->resident.object, plan->survey->wall);
        if (protection)
            plan_report(plan, move, &POD_PROTECTED,
                        "It asks not to be disrupted (%s), and is evicted all the same.",
                        protection);
        check_host_paths(plan, move);
        check_shared_claims(plan, move);
        check_revision(plan, move);
        check_gap(plan, move);
        check_budget(plan, move, &named_budgets);
    }
    FOR_EACH (family, &plan->families)
        check_health(plan, *family);
    check_other_surges(plan);
}
