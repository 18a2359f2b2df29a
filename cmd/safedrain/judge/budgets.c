#include "cmd/safedrain/judge/budgets.h"

#include "cmd/safedrain/judge/scheduler/candidate.h"
#include "cmd/safedrain/judge/surge.h"
#include "cmd/safedrain/model/codes.h"

/* What the drain asks of one budget. */
struct demand {
    const struct pod_plan *held; /* a pod that it does not admit now */
    struct pod_plans lost;       /* Ready pods that get no replacement */
    struct pod_plans moved;
};

static const struct budgets *budgets_in(struct drain_plan *plan, const char *namespace)
{
    struct cluster_state *state = plan->state;
    const struct read_result *result =
        snapshot_get(&state->snapshot, &DISRUPTION_BUDGETS, namespace, NULL);
    if (result->failure)
        plan_report_unchecked(plan, result, "disruption budgets, which the server still enforces");
    struct budgets *budgets = map_get(&state->budgets, namespace);
    if (budgets)
        return budgets;
    struct arena *arena = state->snapshot.arena;
    budgets = NEW(arena, struct budgets);
    FOR_EACH (item, &result->items)
        VEC_ADD(arena, budgets, budget_from(arena, *item));
    map_set(arena, &state->budgets, text_copy(arena, namespace), budgets);
    return budgets;
}

void assign_budget(struct drain_plan *plan, struct pod_plan *planned)
{
    const struct budgets *budgets = budgets_in(plan, planned->pod->namespace);
    struct strings names = {0};
    FOR_EACH (budget, budgets) {
        if (budget_covers(*budget, planned->pod)) {
            planned->budget = *budget;
            VEC_ADD(plan->arena, &names, (*budget)->name);
        }
    }
    if (names.count < 2)
        return;
    struct finding *finding = plan_report(
        plan, planned, &BUDGETS_OVERLAP,
        "More than one PodDisruptionBudget selects it (%s), so the server refuses to evict it.",
        strings_join(plan->arena, &names, ", "));
    finding->advice = "Narrow or delete all but one.";
    finding->command = object_ref_command(plan->arena, "edit", budget_ref(planned->budget));
    planned->budget = NULL;
}

/* All its pods are healthy, and it needs them all. */
static bool would_open_with_one_more(const struct budget *budget)
{
    if (budget->sync_failure || !budget->expected)
        return false;
    return budget->healthy == budget->needed && budget->healthy >= budget->expected;
}

void advise_surge_past_budget(struct arena *arena, const struct drain_config *config,
                              const struct pod_plan *planned, const struct budget *budget,
                              struct finding *finding)
{
    if (!planned->could_surge || !would_open_with_one_more(budget))
        return;
    finding->advice = "Start the replacement first; or add a replica, or relax the budget.";
    drain_suggest_flags(arena, config, finding, "--surge");
}

/* A storage system opens the budget of a pod that it expects back only with the node. */
static bool operator_may_open(const struct pod_plan *held)
{
    return held->budget->is_operated || held->workload->behavior == OWNER_BELONGS_TO_NODE ||
           pod_node_tie(held->pod, held->object) != TIE_NONE;
}

static bool selects_unready_pod(const struct cluster_state *state, const struct budget *budget)
{
    FOR_EACH (pod, &state->unready)
        if (text_equal((*pod)->namespace, budget->namespace) &&
            selector_matches(&budget->selector, &(*pod)->labels))
            return true;
    return false;
}

/* A whole minAvailable counts finished pods among those that it expects. */
static bool has_only_healthy_pods(const struct cluster_state *state, const struct budget *budget)
{
    if (budget->healthy >= budget->expected)
        return true;
    bool knows_all_pods = state->cluster.nodes.count && !state->cluster_failure;
    return !budget->needs_scale && knows_all_pods && !selects_unready_pod(state, budget);
}

/* No pod can recover and open it, so it takes a person. */
static bool never_opens(const struct drain_plan *plan, const struct pod_plan *held)
{
    const struct budget *budget = held->budget;
    if (operator_may_open(held))
        return false;
    if (budget->sync_failure)
        return true;
    if (!budget->is_current || !held->pod->ready)
        return false;
    if (!budget->expected)
        return budget->needs_scale;
    return budget->healthy <= budget->needed && has_only_healthy_pods(plan->state, budget);
}

static bool is_held_despite_surge(const struct drain_plan *plan, const struct pod_plan *planned)
{
    const struct budget *budget = planned->budget;
    if (planned->surge_is_open || budget_admits(budget, planned->pod))
        return false;
    return budget->healthy != budget->needed && never_opens(plan, planned);
}

static void add_demand(struct drain_plan *plan, struct demand *demand, struct pod_plan *planned)
{
    if (!budget_admits(planned->budget, planned->pod)) {
        planned->could_surge = planned->action == ACTION_MOVE &&
                               would_open_with_one_more(planned->budget) &&
                               surge_is_possible(plan, planned);
        /* --surge is advice only if it frees every pod. */
        if (!demand->held || (demand->held->could_surge && !planned->could_surge))
            demand->held = planned;
    }
    if (planned->pod->ready && planned->stays_down)
        VEC_ADD(plan->arena, &demand->lost, planned);
    else if (planned->pod->ready && planned->action == ACTION_MOVE)
        VEC_ADD(plan->arena, &demand->moved, planned);
}

/* Where replicas fit alone but not together, some of them do get a replacement. */
static int64_t count_surely_lost(const struct demand *demand)
{
    int64_t count = 0;
    FOR_EACH (each, &demand->lost) {
        const struct candidate *candidate = (*each)->candidate;
        if (!candidate || !candidate->open.count)
            count++;
    }
    return count;
}

/* The pod that would find the budget spent, or NULL. A workload moves its other pods first. */
static const struct pod_plan *find_left_over(const struct demand *demand, int64_t allowed)
{
    int64_t lost = (int64_t)demand->lost.count;
    if (lost > allowed)
        return demand->lost.items[allowed];
    if (lost < allowed)
        return NULL;
    FOR_EACH (planned, &demand->moved)
        if ((*planned)->workload != demand->lost.items[0]->workload)
            return *planned;
    return NULL;
}

static void check_spent(struct drain_plan *plan, const struct demand *demand)
{
    struct arena *arena = plan->arena;
    const struct budget *budget = demand->lost.items[0]->budget;
    const struct pod_plan *left_over = find_left_over(demand, budget->allowed);
    if (!left_over)
        return;
    bool is_sure = count_surely_lost(demand) > budget->allowed;
    struct finding *finding = finding_add(
        arena, &plan->findings, &BUDGET_CLOSED, budget_ref(budget),
        "The budget allows %s, and %s would go with no replacement, so it %s then hold pod %s on "
        "its node for good.",
        text_count(arena, (size_t)budget->allowed, "eviction"),
        text_count(arena, demand->lost.count, "pod"), is_sure ? "will" : "may",
        left_over->pod->name);
    finding->stays_warning = !is_sure;
    finding->advice = "Relax the budget first, or the drain waits until --timeout.";
    finding->command = object_ref_command(arena, "edit", budget_ref(budget));
    if (is_sure && plan->config->is_unattended && !operator_may_open(left_over)) {
        finding->severity = SEVERITY_ERROR;
        finding->advice = "Relax the budget first.";
    }
}

static void report_held(struct drain_plan *plan, const struct pod_plan *held)
{
    const struct budget *budget = held->budget;
    struct finding *finding =
        budget_report(plan->arena, &plan->findings, &BUDGET_CLOSED, budget, held->pod);
    if (plan->config->is_unattended && never_opens(plan, held)) {
        finding->severity = SEVERITY_ERROR;
        if (budget->expected && !budget->sync_failure) {
            finding->message = text_format(
                plan->arena,
                "The budget needs %s and has %d, and none of its pods is down, so it will never "
                "let one go.",
                text_count(plan->arena, (size_t)budget->needed, "healthy pod"),
                (int)budget->healthy);
            finding->advice = "Add a replica, or relax the budget.";
            finding->command = object_ref_command(plan->arena, "edit", budget_ref(budget));
        }
    }
    advise_surge_past_budget(plan->arena, plan->config, held, budget, finding);
}

static void check_demand(struct drain_plan *plan, const struct demand *demand)
{
    if (demand->held)
        report_held(plan, demand->held);
    else if (demand->lost.count)
        check_spent(plan, demand);
}

void check_budgets(struct drain_plan *plan)
{
    struct map demands = {0};
    FOR_EACH (each, &plan->pods) {
        struct pod_plan *planned = *each;
        const struct budget *budget = planned->budget;
        if (!budget || !action_evicts(planned->action))
            continue;
        if (planned->action == ACTION_SURGE && !is_held_despite_surge(plan, planned))
            continue;
        const char *key = object_key(plan->arena, budget->namespace, budget->name);
        add_demand(plan, MAP_ENSURE(plan->arena, &demands, key, struct demand), planned);
    }
    FOR_EACH (entry, &demands)
        check_demand(plan, entry->value);
}
