/* Whether each replacement would be admitted, and where it could go. */
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/other_drains.h"
#include "cmd/safedrain/judge/scheduler/forecast.h"
#include "cmd/safedrain/judge/surge.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/model/replacement.h"
#include "common/model/admission.h"

static void check_quotas(struct drain_plan *plan, struct pod_plan *planned,
                         const struct read_result *dry_run, const struct value *admitted)
{
    if (!dry_run->failure)
        return;
    const char *namespace = planned->pod->namespace;
    const struct read_result *quotas =
        snapshot_get(&plan->state->snapshot, &RESOURCE_QUOTAS, namespace, NULL);
    struct quota_fit fit =
        check_quota_fit(plan->arena, &quotas->items, dry_run->failure, planned->object, admitted);
    planned->fills_quota = fit.quota != NULL;
    if (!fit.shortfall)
        return;
    struct finding *finding =
        plan_report(plan, planned, &QUOTA_EXCEEDED, "The quota %s forbids its replacement: %s.",
                    fit.quota, fit.shortfall);
    finding->advice =
        text_format(plan->arena, "Raise resourcequota/%s in %s.", fit.quota, namespace);
    plan_offer_to_go_without(plan, planned, finding, DAMAGE_STAYS_DOWN);
}

static void report_rejection(struct drain_plan *plan, struct pod_plan *planned, const char *message)
{
    /* The dry run's generated name would mean nothing to the reader. */
    if (text_starts_with(message, "pods \""))
        message = text_or(text_after(message, "is forbidden: "), message);
    struct finding *finding = plan_report(plan, planned, &REPLACEMENT_REJECTED,
                                          "A dry run of its replacement fails: %s", message);
    finding->advice = "Correct the template or the policy.";
    plan_offer_to_go_without(plan, planned, finding, DAMAGE_STAYS_DOWN);
    planned->was_rejected = true;
    plan_mark_may_be_replaced(planned);
}

static void report_webhook_down(struct drain_plan *plan, struct pod_plan *planned,
                                struct admission admission)
{
    struct finding *finding =
        plan_report(plan, planned, &WEBHOOK_DOWN,
                    "The webhook %s fails, so no replacement can be created.", admission.name);
    VEC_ADD(plan->arena, &finding->details, admission.detail);
    finding->advice = "Repair the webhook.";
    plan_offer_to_go_without(plan, planned, finding, DAMAGE_STAYS_DOWN);
}

static bool is_rejection(enum admission_outcome outcome, const char *message)
{
    /* "failed quota" means that the pod lacks a request or limit that the quota demands. */
    if (outcome == ADMISSION_QUOTA_EXCEEDED)
        return text_contains(message, "failed quota: ");
    return outcome == ADMISSION_DENIED || outcome == ADMISSION_POLICY_DENIED ||
           outcome == ADMISSION_REFUSED;
}

static bool is_inconclusive(enum admission_outcome outcome, const char *message, bool from_template)
{
    /* check_quotas deals with a full quota. */
    if (outcome == ADMISSION_PASSED || text_contains(message, "exceeded quota: "))
        return false;
    /* A copy of the old pod is only a guess, so its failure says nothing. */
    return from_template || outcome == ADMISSION_FORBIDDEN;
}

static void check_admission(struct drain_plan *plan, struct pod_plan *planned,
                            const struct read_result *dry_run, bool from_template)
{
    struct admission admission = admission_classify(plan->arena, dry_run->status, dry_run->failure);
    if (admission.outcome == ADMISSION_WEBHOOK_FAILED)
        report_webhook_down(plan, planned, admission);
    else if (admission.outcome == ADMISSION_NAMESPACE_TERMINATING)
        plan_set_action(planned, ACTION_REMOVE, "its namespace is going");
    else if (from_template && is_rejection(admission.outcome, dry_run->failure))
        report_rejection(plan, planned, dry_run->failure);
    else if (is_inconclusive(admission.outcome, dry_run->failure, from_template))
        plan_report_unchecked(plan, dry_run, "whether admission lets the replacements in");
}

static void add_volumes(struct drain_plan *plan, const struct pod_plan *planned,
                        struct pod_constraints *constraints)
{
    const char *namespace = planned->pod->namespace;
    struct strings claims = pod_claims(plan->arena, planned->object, false);
    FOR_EACH (claim, &claims) {
        const char *volume = cluster_state_volume_name(plan->state, namespace, *claim);
        const struct read_result *result =
            volume ? snapshot_get(&plan->state->snapshot, &VOLUMES, NULL, volume)
                   : snapshot_get(&plan->state->snapshot, &VOLUME_CLAIMS, namespace, *claim);
        if (result->failure)
            plan_report_unchecked(plan, result, "which nodes can reach the pods' volumes");
        else if (volume && result->object)
            constraints_add_volume(plan->arena, constraints, result->object);
    }
    const struct read_result *limits = snapshot_get(&plan->state->snapshot, &CSI_NODES, NULL, NULL);
    if (constraints->pod.disks.count && limits->failure)
        plan_report_unchecked(plan, limits, "how many more volumes each node can attach");
}

static struct candidate *new_candidate(struct drain_plan *plan, const struct pod_plan *planned,
                                       const struct value *admitted)
{
    struct candidate *candidate = NEW(plan->arena, struct candidate);
    candidate->constraints = constraints_from(plan->arena, admitted);
    candidate->constraints.pod.name = planned->pod->name;
    candidate->workload = planned->workload;
    add_volumes(plan, planned, &candidate->constraints);
    return candidate;
}

/* Its replacement takes room although nobody awaits it, as for a pod that is not Ready. */
static bool is_replaced_unawaited(const struct pod_plan *planned)
{
    if (planned->action != ACTION_REMOVE || !planned->workload->owner.ref)
        return false;
    return planned->holds_room || (!planned->pod->ready && !planned->pod->deleted_at);
}

static struct candidates find_unawaited_pods(struct drain_plan *plan)
{
    struct candidates unawaited_pods = {0};
    struct arena *scratch = arena_new();
    FOR_EACH (each, &plan->pods) {
        const struct pod_plan *planned = *each;
        if (!is_replaced_unawaited(planned))
            continue;
        struct replacement replacement =
            replacement_for(scratch, plan->state, planned->pod, planned->object);
        const struct value *admitted = replacement_admitted(scratch, plan->state, &replacement);
        VEC_ADD(plan->arena, &unawaited_pods, new_candidate(plan, planned, admitted));
        arena_reset(scratch);
    }
    arena_free(scratch);
    return unawaited_pods;
}

/* Sets planned->candidate, unless the pod then goes without a replacement. */
static void check_creation(struct drain_plan *plan, struct pod_plan *planned)
{
    struct arena *scratch = arena_new();
    struct replacement replacement =
        replacement_for(scratch, plan->state, planned->pod, planned->object);
    const struct read_result *dry_run =
        snapshot_find(&plan->state->snapshot, dry_run_key(replacement.origin));
    const struct value *admitted = replacement_admitted(scratch, plan->state, &replacement);
    check_admission(plan, planned, dry_run, replacement.from_template);
    check_quotas(plan, planned, dry_run, admitted);
    if (planned->action == ACTION_MOVE) {
        check_dependencies(plan, planned);
        planned->holds_room = planned->action == ACTION_REMOVE;
    }

    struct candidate *candidate = new_candidate(plan, planned, admitted);
    candidate->origin = replacement.from_template ? (const void *)dry_run : planned;
    find_blind_spot(plan, planned, &replacement, admitted, candidate);
    if (constraints_tolerate_cordon(&candidate->constraints))
        planned->may_return = true;
    if (planned->action == ACTION_MOVE)
        planned->candidate = candidate;
    arena_free(scratch);
}

/* Tells the model of the scheduler which nodes close, and which pods leave. */
static void mark_drained(struct drain_plan *plan)
{
    struct cluster_nodes *cluster = &plan->state->cluster;
    FOR_EACH (entry, &plan->nodes) {
        struct node_info *node = map_get(&cluster->by_name, entry->key);
        if (node)
            node->drained = true;
    }
    FOR_EACH (planned, &plan->pods) {
        struct pod_info *info = cluster_nodes_find_pod(cluster, (*planned)->pod);
        if (info && (*planned)->action != ACTION_STAY)
            info->leaves_with = (*planned)->workload;
    }
}

static void rank_workload(struct workload_plan *workload, const struct candidate *candidate)
{
    if (candidate->fit == FIT_CROWDED)
        workload->is_crowded = true;
    if (!candidate->rank)
        return;
    if (!workload->rank || candidate->rank < workload->rank)
        workload->rank = candidate->rank;
}

/* Without the cluster's nodes and pods, only a nodeName can be checked. */
static void forecast_by_name(struct drain_plan *plan, const struct candidates *candidates)
{
    plan_report_unchecked(plan, plan->state->cluster_failure, "where the replacements can go");
    FOR_EACH (each, candidates) {
        struct candidate *candidate = *each;
        if (map_has(&plan->nodes, text_or(candidate->constraints.node_name, ""))) {
            candidate->fit = FIT_PINNED;
            candidate->reason = "its template sets nodeName";
        }
    }
}

/* A terminating pod's replacement is on its way, unless it needs a name that a dead node holds. */
static bool replacement_is_yet_to_come(const struct pod_plan *planned)
{
    if (planned->action != ACTION_MOVE || planned->pod->surge)
        return false;
    return !planned->pod->deleted_at || (planned->is_stranded && planned->workload->stateful);
}

static struct candidates find_candidates(struct drain_plan *plan)
{
    struct candidates candidates = {0};
    FOR_EACH (each, &plan->pods) {
        struct pod_plan *planned = *each;
        if (!replacement_is_yet_to_come(planned) || cluster_is_interrupted(&plan->state->cluster))
            continue;
        check_creation(plan, planned);
        if (!planned->candidate)
            continue;
        if (plan->config->surge && !planned->is_stranded)
            check_surge(plan, planned);
        VEC_ADD(plan->arena, &candidates, planned->candidate);
    }
    return candidates;
}

void check_replacements(struct drain_plan *plan)
{
    mark_drained(plan);
    struct candidates candidates = find_candidates(plan);
    if (!candidates.count)
        return;
    struct candidates owed = {0};
    if (plan->state->cluster_failure) {
        forecast_by_name(plan, &candidates);
    } else {
        struct candidates unawaited_pods = find_unawaited_pods(plan);
        owed = add_owed_candidates(plan, &candidates);
        forecast(plan->arena, &plan->state->cluster, &candidates, &unawaited_pods);
    }
    FOR_EACH (planned, &plan->pods) {
        if (!(*planned)->candidate)
            continue;
        rank_workload((*planned)->workload, (*planned)->candidate);
        report_fit(plan, *planned);
    }
    FOR_EACH (workload, &plan->workloads)
        check_spread_after_surge(plan, *workload);
    name_other_drains(plan, &owed);
}
