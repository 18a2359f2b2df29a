#include "cmd/safedrain/judge/replacements.h"

#include "cmd/safedrain/judge/quotas.h"
#include "cmd/safedrain/judge/surge.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/model/replacement.h"
#include "common/base/escape.h"
#include "common/model/admission.h"

static void check_quotas(struct plan *plan, struct move *move, const struct reading *trial,
                         const struct value *admitted)
{
    const char *namespace = move->resident.pod->namespace;
    const struct reading *quotas =
        survey_get(plan->survey, subject_of(&RESOURCE_QUOTAS, namespace, NULL));
    if (!trial->failure)
        return;
    struct quota_verdict verdict =
        quotas_judge(plan->arena, &quotas->items, trial->failure, move->resident.object, admitted);
    move->fills_quota = verdict.quota != NULL;
    if (!verdict.shortfall)
        return;
    struct finding *finding =
        plan_report(plan, move, &QUOTA_EXCEEDED, "The quota %s forbids its replacement: %s.",
                    verdict.quota, verdict.shortfall);
    plan_offer_to_go_without(plan, move, finding,
                             text_format(plan->arena,
                                         "Raise resourcequota/%s in %s, or go on without the pod.",
                                         verdict.quota, namespace));
}

/* No replacement is awaited, but one that comes after all is up before the next replica goes. */
static void keep_hope(struct move *move)
{
    move->may_be_replaced = move->fate == FATE_REMOVE && move->family->habit == HABIT_REPLICATES;
}

static void report_rejection(struct plan *plan, struct move *move, const char *message)
{
    /* The dry run's generated name would mean nothing to the reader. */
    struct finding *finding =
        plan_report(plan, move, &REPLACEMENT_REJECTED, "A dry run of its replacement fails: %s",
                    text_starts_with(message, "pods \"")
                        ? text_or(text_after(message, "is forbidden: "), message)
                        : message);
    plan_offer_to_go_without(
        plan, move, finding,
        "Mend the template or the policy, or go on: each replica that is rejected stays down.");
    move->was_rejected = true;
    keep_hope(move);
}

static void check_admission(struct plan *plan, struct move *move, const struct reading *trial,
                            bool from_template)
{
    struct admission admission = admission_classify(plan->arena, trial->status, trial->failure);
    enum admission_outcome outcome = admission.outcome;
    bool is_rejected =
        outcome == ADMISSION_DENIED || outcome == ADMISSION_POLICY_DENIED ||
        outcome == ADMISSION_REFUSED ||
        (outcome == ADMISSION_QUOTA_EXCEEDED && text_contains(trial->failure, "failed quota: "));
    if (outcome == ADMISSION_WEBHOOK_FAILED) {
        struct finding *finding =
            plan_report(plan, move, &WEBHOOK_DOWN,
                        "The webhook %s fails, so no replacement can be created.", admission.name);
        VEC_ADD(plan->arena, &finding->details, admission.detail);
        plan_offer_to_go_without(plan, move, finding,
                                 "Repair the webhook, or go on without the pod.");
    } else if (outcome == ADMISSION_NAMESPACE_TERMINATING) {
        move->fate = FATE_REMOVE;
        move->why = "its namespace is going";
    } else if (is_rejected && from_template) {
        report_rejection(plan, move, trial->failure);
    } else if (outcome != ADMISSION_PASSED && !text_contains(trial->failure, "exceeded quota: ") &&
               (from_template || outcome == ADMISSION_FORBIDDEN)) {
        plan_report_unchecked(plan, trial, "whether admission lets the replacements in");
    }
}

static void add_volumes(struct plan *plan, const struct move *move, struct needs *needs)
{
    const char *namespace = move->resident.pod->namespace;
    struct strings claims = pod_claims(plan->arena, move->resident.object, false);
    FOR_EACH (claim, &claims) {
        const char *name = survey_volume_name(plan->survey, namespace, *claim);
        const struct reading *reading =
            survey_get(plan->survey, name ? subject_of(&VOLUMES, NULL, name)
                                          : subject_of(&VOLUME_CLAIMS, namespace, *claim));
        if (reading->failure)
            plan_report_unchecked(plan, reading, "which nodes can reach the pods' volumes");
        else if (name && reading->object)
            needs_add_volume(plan->arena, needs, reading->object);
    }
    const struct reading *limits = survey_get(plan->survey, subject_of(&CSI_NODES, NULL, NULL));
    if (needs->pod.disks.count && limits->failure)
        plan_report_unchecked(plan, limits, "how many more volumes each node can attach");
}

static struct candidate *new_candidate(struct plan *plan, const struct move *move,
                                       const struct value *admitted)
{
    struct candidate *candidate = NEW(plan->arena, struct candidate);
    candidate->needs = needs_from(plan->arena, admitted);
    candidate->needs.pod.name = move->resident.pod->name;
    candidate->workload = move->family;
    add_volumes(plan, move, &candidate->needs);
    return candidate;
}

/* A pod that is not Ready goes first, and its replacement takes room although nobody awaits it. */
static struct candidates find_rivals(struct plan *plan)
{
    struct candidates rivals = {0};
    struct arena *scratch = arena_new();
    FOR_EACH (each, &plan->moves) {
        const struct move *move = *each;
        const struct pod *pod = move->resident.pod;
        if (move->fate != FATE_REMOVE || pod->ready || pod->deleted_at || !move->family->owner.ref)
            continue;
        struct replacement replacement = replacement_for(scratch, plan->survey, &move->resident);
        const struct value *admitted =
            replacement_admitted(scratch, plan->survey, &move->resident, &replacement);
        VEC_ADD(plan->arena, &rivals, new_candidate(plan, move, admitted));
        arena_reset(scratch);
    }
    arena_free(scratch);
    return rivals;
}

static void judge_creation(struct plan *plan, struct move *move)
{
    struct arena *scratch = arena_new();
    struct replacement replacement = replacement_for(scratch, plan->survey, &move->resident);
    const struct reading *trial = survey_get(plan->survey, trial_subject(replacement.origin));
    const struct value *admitted =
        replacement_admitted(scratch, plan->survey, &move->resident, &replacement);
    check_admission(plan, move, trial, replacement.from_template);
    check_quotas(plan, move, trial, admitted);

    move->candidate = new_candidate(plan, move, admitted);
    move->candidate->origin = replacement.from_template ? (const void *)trial : move;
    move->may_return |= needs_tolerate_cordon(&move->candidate->needs);
    arena_free(scratch);
}

static void close_nodes(struct plan *plan)
{
    struct fleet *fleet = &plan->survey->fleet;
    FOR_EACH (host, &fleet->hosts)
        (*host)->drained = map_has(&plan->nodes, (*host)->name);
    FOR_EACH (move, &plan->moves) {
        const struct pod *pod = (*move)->resident.pod;
        struct occupant *occupant = fleet_find_pod(fleet, pod->node, pod->namespace, pod->name);
        if (occupant && (*move)->fate != FATE_STAY)
            occupant->leaves_with = (*move)->family;
    }
}

static void report_no_room(struct plan *plan, struct move *move)
{
    struct finding *finding = plan_report(
        plan, move, &NO_ROOM, "No node can take its replacement: %s.", move->candidate->reason);
    finding->details = move->candidate->details;
    if (plan->survey->fleet.autoscaled && !plan_allows(plan, &NO_ROOM)) {
        finding->severity = SEVERITY_WARNING;
        finding->advice = "The node autoscaler should add one. The drain waits for that.";
    } else {
        plan_offer_to_go_without(
            plan, move, finding,
            "Make room first, or go on: each replica that finds no node stays down.");
        keep_hope(move);
    }
    if (finding->command && surge_makes_room(plan, move)) {
        finding->advice = "The spread allows a replacement while the old pod runs, so start that "
                          "first; or go on with --allow no-room.";
        finding->command = drain_command_with(plan->arena, plan->options, "--surge");
    }
}

static void report_pin(struct plan *plan, struct move *move, const char *reason)
{
    bool by_name = move->candidate->needs.node_name != NULL;
    struct finding *finding = plan_report(
        plan, move, &POD_PINNED, "It is pinned: %s, so %s.", reason,
        move->may_return ? "it would come straight back" : "it stays down until the node returns");
    plan_offer_to_go_without(plan, move, finding, "To accept that it is down meanwhile:");
    if (move->may_return && !plan_allows(plan, &POD_PINNED)) {
        finding->advice =
            by_name ? "Remove nodeName, or leave the pod out with --pod-selector."
                    : "It tolerates the cordon. Unpin it, or leave it out with --pod-selector.";
        finding->command = object_ref_command(plan->arena, "edit", move->family->ref);
    }
}

static void report_doubt(struct plan *plan, struct move *move)
{
    const struct candidate *candidate = move->candidate;
    bool is_crowded = candidate->prospect == PROSPECT_CROWDED;
    struct finding *finding = plan_report(
        plan, move, &PLACEMENT_UNCERTAIN, "Its replacement may find no node %s: %s.",
        is_crowded ? "if others are placed first" : "when its turn comes", candidate->reason);
    finding->details = candidate->details;
    if (is_crowded)
        finding->advice =
            "The drain moves it before pods that are easier to place. To be sure, add capacity.";
    else if (candidate->needs.affinity.count && move->family->moves.count > 1)
        finding->advice = "If its replicas must run together, move them at once, with "
                          "--like-kubectl and --pod-selector.";
}

static void report_prospect(struct plan *plan, struct move *move)
{
    const struct candidate *candidate = move->candidate;
    switch (candidate->prospect) {
    case PROSPECT_PINNED:
        report_pin(plan, move, candidate->reason);
        return;
    case PROSPECT_NO_ROOM:
        report_no_room(plan, move);
        return;
    case PROSPECT_PREEMPTS:
        plan_report(plan, move, &PREEMPTION,
                    "Its replacement fits only by preempting other pods, even against their "
                    "budgets: %s.",
                    candidate->reason);
        break;
    case PROSPECT_CROWDED:
    case PROSPECT_DOUBTFUL:
        report_doubt(plan, move);
        break;
    case PROSPECT_UNKNOWN:
        plan_report(plan, move, &PLACEMENT_UNCERTAIN,
                    "The forecast cannot tell where its replacement can go: %s.",
                    candidate->reason);
        break;
    case PROSPECT_FITS:
        break;
    }
    if (move->may_return && !candidate->needs.node_name)
        plan_report(plan, move, &POD_MAY_RETURN,
                    "It tolerates the cordon, so its replacement may land on the same node.")
            ->command = object_ref_command(plan->arena, "edit", move->family->ref);
}

static void rank_family(struct family *family, const struct candidate *candidate)
{
    family->is_crowded |= candidate->prospect == PROSPECT_CROWDED;
    if (candidate->rank && (!family->rank || candidate->rank < family->rank))
        family->rank = candidate->rank;
}

void prospects_judge(struct plan *plan)
{
    struct survey *survey = plan->survey;
    struct candidates candidates = {0};
    close_nodes(plan);
    FOR_EACH (each, &plan->moves) {
        struct move *move = *each;
        /* The replacement of a pod that terminates or surges is on its way already. */
        if (move->fate != FATE_MOVE || move->resident.pod->deleted_at || move->resident.pod->surge)
            continue;
        judge_creation(plan, move);
        if (move->fate != FATE_MOVE) {
            move->candidate = NULL;
            continue;
        }
        if (plan->options->surge)
            surge_judge(plan, move);
        VEC_ADD(plan->arena, &candidates, move->candidate);
    }
    if (!candidates.count)
        return;
    if (survey->fleet_failure) {
        plan_report_unchecked(plan, survey->fleet_failure, "where the replacements can go");
    } else {
        struct candidates rivals = find_rivals(plan);
        forecast(plan->arena, &survey->fleet, &candidates, &rivals);
    }

    FOR_EACH (move, &plan->moves) {
        struct candidate *candidate = (*move)->candidate;
        if (candidate && survey->fleet_failure &&
            map_has(&plan->nodes, text_or(candidate->needs.node_name, ""))) {
            candidate->prospect = PROSPECT_PINNED;
            candidate->reason = "its template sets nodeName";
        }
        if (candidate) {
            rank_family((*move)->family, candidate);
            report_prospect(plan, *move);
        }
    }
}
