/* What a drain may cost even though it can go ahead. */
#include "cmd/safedrain/judge/budgets.h"
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/stuck.h"
#include "cmd/safedrain/judge/surge.h"
#include "cmd/safedrain/model/codes.h"
#include "common/base/escape.h"

enum {
    PODS_SHOWN = 5
};

static void check_protection(struct drain_plan *plan, const struct pod_plan *planned)
{
    const char *protection = pod_protection(plan->arena, planned->object, plan->state->wall);
    if (protection)
        plan_report(plan, planned, &POD_PROTECTED,
                    "It asks not to be disrupted (%s), and is evicted all the same.", protection);
}

static void check_revision(struct drain_plan *plan, const struct pod_plan *planned)
{
    const struct value *owner = planned->workload->owner.object;
    if (!text_equal(value_text(owner, "spec.updateStrategy.type"), "OnDelete"))
        return;
    const char *current = labels_get(&planned->pod->labels, "controller-revision-hash");
    const char *next = value_text(owner, "status.updateRevision");
    if (!current || !next || text_equal(current, next))
        return;
    struct finding *finding =
        plan_report(plan, planned, &REVISION_CHANGES,
                    "Its StatefulSet updates OnDelete and has a newer template, so the pod "
                    "returns as revision %s, not %s.",
                    next, current);
    finding->command = object_ref_command(plan->arena, "rollout history", planned->workload->ref);
}

static void check_new_surge(struct drain_plan *plan, const struct pod_plan *planned)
{
    if (planned->action == ACTION_SURGE && !planned->pod->surge)
        plan_report(plan, planned, &SURGE_PLANNED,
                    "Its replacement starts first. Until that is Ready, its Deployment may show "
                    "Available=False, which can fire alerts.");
}

static void check_single_replica(struct drain_plan *plan, const struct pod_plan *planned)
{
    if (planned->action != ACTION_MOVE || planned->workload->desired != 1)
        return;
    if (planned->stays_down || planned->is_stranded)
        return;
    struct finding *finding =
        plan_report(plan, planned, &SINGLE_REPLICA,
                    "It is the only replica, so nothing serves until its replacement is Ready.");
    if (surge_is_possible(plan, planned))
        drain_suggest_flags(plan->arena, plan->config, finding, "--surge");
    finding->group_key = finding->command ? "could surge" : "cannot surge";
}

struct headcount {
    int64_t desired, ready;
};

/* If its owner gives no number, a workload is taken to want the pods that it has, as in pacing. */
static struct headcount headcount_of(const struct drain_plan *plan,
                                     const struct workload_plan *workload)
{
    const struct census *census = map_get(&plan->state->cluster.censuses, workload->owner.ref->uid);
    if (workload->desired < 0 && census)
        return (struct headcount){census->active, census->ready};
    return (struct headcount){workload->desired, workload->ready};
}

/* The first pod that the drain itself would hold, since no budget decides for it; or NULL. */
static const struct pod_plan *first_unguarded(const struct workload_plan *workload,
                                              struct headcount count)
{
    FOR_EACH (each, &workload->pods) {
        const struct pod_plan *planned = *each;
        bool is_moved = planned->action == ACTION_MOVE;
        /* A pod that gets no replacement is paced like any other. */
        if (!pod_serves(planned->pod) || (!is_moved && planned->action != ACTION_REMOVE))
            continue;
        if (is_moved && workload->ordered)
            return planned;
        if (!budget_guards(planned->budget, is_moved && count.ready == 1, count.desired))
            return planned;
    }
    return NULL;
}

static bool has_none_to_spare(const struct workload_plan *workload, struct headcount count)
{
    if (count.ready == 1 && count.desired >= 2)
        return true;
    /* The pods that this drain takes away without a wait do not count as down. */
    int64_t down = count.desired - count.ready;
    FOR_EACH (planned, &workload->pods) {
        const struct pod *pod = (*planned)->pod;
        bool goes_at_once = !pod->ready && !workload->stateful;
        if (goes_at_once || pod->deleted_at || pod->surge)
            down--;
    }
    return down >= workload->max_down;
}

static void check_degraded(struct drain_plan *plan, const struct workload_plan *workload)
{
    struct arena *arena = plan->arena;
    if (!workload->owner.object)
        return;
    struct headcount count = headcount_of(plan, workload);
    const struct pod_plan *first = first_unguarded(workload, count);
    if (!first || !has_none_to_spare(workload, count))
        return;
    bool is_held_by_order = workload->ordered && first->action == ACTION_MOVE;
    int64_t down = count.desired - count.ready;
    struct finding *finding = plan_report(
        plan, first, &WORKLOAD_DEGRADED,
        "%s of %s %s down already, so this pod may be held until that is fixed, for up to %s.",
        text_count(arena, (size_t)down, "pod"), workload->title, down == 1 ? "is" : "are",
        duration_format(arena, plan->config->replacement_timeout));
    finding->stays_warning = workload->desired < 0;
    FOR_EACH (pod, &plan->state->unready)
        if (text_equal((*pod)->workload_key, workload->key) && finding->details.count < PODS_SHOWN)
            VEC_ADD(arena, &finding->details,
                    text_format(arena, "%s %s", (*pod)->name, (*pod)->problem));
    if (!is_held_by_order && !plan_allows(plan, &WORKLOAD_DEGRADED, first))
        plan_offer_allow(plan, first, finding, DAMAGE_GOES_WHILE_SHORT);
}

static void report_dead_node(struct drain_plan *plan, const struct value *node)
{
    struct finding *finding = finding_add(
        plan->arena, &plan->findings, &NODE_NOT_READY, object_ref_of(plan->arena, &NODES, node),
        "Its kubelet does not report (Ready is Unknown), so evicted pods will stay Terminating. "
        "ReplicaSets replace theirs at once; StatefulSets do not.");
    if (node_is_out_of_service(node))
        finding->message = "Its kubelet does not report, and it is marked out of service, so the "
                           "control plane removes its evicted pods within about a minute.";
    else
        advise_on_dead_node(plan->arena, finding, value_text(node, "metadata.name"));
}

static void check_kubelets(struct drain_plan *plan)
{
    struct map checked = {0};
    FOR_EACH (planned, &plan->pods) {
        const char *name = (*planned)->pod->node;
        if (!action_evicts((*planned)->action) || !map_add_key(plan->arena, &checked, name))
            continue;
        const struct value *node = map_get(&plan->nodes, name);
        if (node_is_silent(node))
            report_dead_node(plan, node);
    }
}

static void check_other_surges(struct drain_plan *plan)
{
    FOR_EACH (each, &plan->state->surged) {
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

void check_risks(struct drain_plan *plan)
{
    check_kubelets(plan);
    FOR_EACH (each, &plan->pods) {
        const struct pod_plan *planned = *each;
        if (!action_evicts(planned->action) || !pod_is_active(planned->pod))
            continue;
        check_protection(plan, planned);
        check_host_paths(plan, planned);
        check_shared_claims(plan, planned);
        check_revision(plan, planned);
        check_new_surge(plan, planned);
        check_single_replica(plan, planned);
    }
    check_budgets(plan);
    FOR_EACH (workload, &plan->workloads)
        if (!plan->config->like_kubectl)
            check_degraded(plan, *workload);
    check_other_surges(plan);
}
