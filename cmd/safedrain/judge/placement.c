/* What the forecast of each replacement means for the drain. */
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/scheduler/candidate.h"
#include "cmd/safedrain/judge/scheduler/spread.h"
#include "cmd/safedrain/judge/surge.h"
#include "cmd/safedrain/model/codes.h"

/* Nodes that are drained together cannot take each other's pods. */
static bool pool_is_drained_whole(const struct drain_plan *plan, const struct candidate *candidate)
{
    size_t drained = 0;
    FOR_EACH (each, &plan->state->cluster.nodes) {
        const struct node_info *node = *each;
        if (!constraints_suit(&candidate->constraints, node))
            continue;
        if (node->drained)
            drained++;
        else if (!node->cordoned)
            return false;
    }
    return drained > 1;
}

static struct finding *add_no_room(struct drain_plan *plan, const struct pod_plan *planned)
{
    const struct candidate *candidate = planned->candidate;
    if (plan->nodes.count < 2 || !pool_is_drained_whole(plan, candidate)) {
        struct finding *finding = plan_report(
            plan, planned, &NO_ROOM, "No node can take its replacement: %s.", candidate->reason);
        finding->details = candidate->details;
        finding->advice = "Make room first.";
        return finding;
    }
    bool is_by_label = text_contains(plan->config->bare_command, " -l ");
    struct finding *finding =
        plan_report(plan, planned, &NO_ROOM,
                    "%s drains all %zu nodes at once, and no other node takes these pods; see "
                    "--rolling.",
                    is_by_label ? "-l" : "This command", plan->nodes.count);
    finding->details = candidate->details;
    finding->advice = "Take the nodes in turn, or add the new nodes first.";
    if (plan->config->is_unattended) {
        finding->message = text_format(
            plan->arena, "%zu nodes are drained at once, and no other node takes these pods.",
            plan->nodes.count);
        finding->group_key = finding->message;
        finding->advice = "Lower --max-nodes, or add nodes first.";
    }
    return finding;
}

static void report_no_room(struct drain_plan *plan, struct pod_plan *planned)
{
    struct finding *finding = add_no_room(plan, planned);
    bool is_allowed = plan_allows(plan, &NO_ROOM, planned);
    if (!is_allowed && plan->state->cluster.autoscaled) {
        finding->severity = SEVERITY_WARNING;
        finding->advice = "The node autoscaler should add a node. The drain waits for that.";
        return;
    }
    if (!is_allowed && surge_makes_room(plan, planned)) {
        finding->advice = "The spread allows a replacement while the old pod runs, so start that "
                          "first. The pods may then end up unevenly spread.";
        drain_suggest_flags(plan->arena, plan->config, finding, "--surge");
    }
    plan_offer_to_go_without(plan, planned, finding, DAMAGE_STAYS_DOWN);
    plan_mark_may_be_replaced(planned);
}

static void report_pinned(struct drain_plan *plan, struct pod_plan *planned)
{
    const struct candidate *candidate = planned->candidate;
    if (pod_node_tie(planned->pod, planned->object) == TIE_BY_STORAGE) {
        plan_leave_to_node(plan, planned);
        return;
    }
    const char *outcome = planned->may_return ? "it would come straight back"
                                              : "it stays down until the node returns";
    struct finding *finding = plan_report(plan, planned, &POD_PINNED, "It is pinned: %s, so %s.",
                                          candidate->reason, outcome);
    if (!planned->may_return || plan_allows(plan, &POD_PINNED, planned)) {
        plan_offer_to_go_without(plan, planned, finding, DAMAGE_DOWN_WITH_NODE);
        return;
    }
    if (candidate->constraints.node_name)
        finding->advice = "Remove nodeName, or leave the pod out with --pod-selector.";
    else
        finding->advice = "It tolerates the cordon. Unpin it, or leave it out with --pod-selector.";
    finding->command = object_ref_command(plan->arena, "edit", planned->workload->ref);
}

static void report_doubt(struct drain_plan *plan, const struct pod_plan *planned)
{
    const struct candidate *candidate = planned->candidate;
    bool is_crowded = candidate->fit == FIT_CROWDED;
    struct finding *finding = plan_report(
        plan, planned, &PLACEMENT_UNCERTAIN, "Its replacement may find no node %s: %s.",
        is_crowded ? "if others are placed first" : "when its turn comes", candidate->reason);
    finding->details = candidate->details;
    finding->stays_warning = candidate->needs_bad_luck;
    if (is_crowded)
        finding->advice =
            "The drain moves it before pods that are easier to place. To be sure, add capacity.";
    else if (candidate->constraints.affinity.count && planned->workload->pods.count > 1)
        finding->advice = "If its replicas must run together, move them at once, with "
                          "--like-kubectl and --pod-selector.";
}

static void report_may_return(struct drain_plan *plan, const struct pod_plan *planned)
{
    struct finding *finding =
        plan_report(plan, planned, &POD_MAY_RETURN,
                    "It tolerates the cordon, so its replacement may land on the same node.");
    finding->command = object_ref_command(plan->arena, "edit", planned->workload->ref);
}

/* For a pod that fits, as far as the forecast can see. */
static void report_blind_spot(struct drain_plan *plan, const struct pod_plan *planned)
{
    struct finding *finding =
        plan_report(plan, planned, &PLACEMENT_UNCERTAIN,
                    "The forecast cannot tell where its replacement can go: %s.",
                    planned->candidate->blind_spot);
    finding->stays_warning = true;
}

void report_fit(struct drain_plan *plan, struct pod_plan *planned)
{
    const struct candidate *candidate = planned->candidate;
    switch (candidate->fit) {
    case FIT_PINNED:
        report_pinned(plan, planned);
        return;
    case FIT_NO_ROOM:
        report_no_room(plan, planned);
        return;
    case FIT_BY_PREEMPTION:
        plan_report(plan, planned, &PREEMPTION,
                    "Its replacement fits only by preempting other pods, even against their "
                    "budgets: %s.",
                    candidate->reason);
        break;
    case FIT_CROWDED:
    case FIT_DOUBTFUL:
        report_doubt(plan, planned);
        break;
    case FIT_UNKNOWN:
        plan_report(plan, planned, &PLACEMENT_UNCERTAIN,
                    "The forecast cannot tell where its replacement can go: %s.",
                    candidate->reason);
        break;
    case FIT_SURE:
        break;
    }
    if (candidate->blind_spot && candidate->fit != FIT_UNKNOWN)
        report_blind_spot(plan, planned);
    if (planned->may_return && !candidate->constraints.node_name)
        report_may_return(plan, planned);
}

void check_spread_after_surge(struct drain_plan *plan, const struct workload_plan *workload)
{
    const struct pod_plan *planned = workload->pods.items[0];
    if (planned->action != ACTION_SURGE || !planned->candidate || planned->stays_down)
        return;
    struct scheduling_context context =
        candidate_context(&plan->state->cluster, planned->candidate);
    const char *fault = spread_left_broken(plan->arena, &context);
    if (!fault)
        return;
    struct finding *finding = finding_add(
        plan->arena, &plan->findings, &SPREAD_BROKEN, workload->ref,
        "The surge leaves it outside %s. Nothing moves the pods back, not even --undo.", fault);
    finding->stays_warning = true;
    finding->advice = "Add a node there first. Or, once the node is back, spread the pods again.";
    finding->command = object_ref_command(plan->arena, "rollout restart", workload->ref);
}
