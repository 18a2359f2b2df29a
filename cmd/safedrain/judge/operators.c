/* Only its operator recreates a custom owner's pods, so the operator must run, and move first. */
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/operator_index.h"
#include "cmd/safedrain/model/codes.h"

/* What may be the operator of one workload. */
struct runners {
    struct deployed deployed;     /* in the whole cluster */
    struct workload_plans moving; /* with a pod that this drain evicts */
    struct accounts accounts;
    bool is_weak_guess;
};

/* A custom owner's pods count as no operator, which rules out a circle of waits. */
static bool may_be_moving_operator(const struct pod_plan *planned)
{
    return action_evicts(planned->action) && pod_is_active(planned->pod) &&
           !owner_is_custom(planned->workload->owner.ref);
}

static struct runners runners_by_label(struct drain_plan *plan, const struct suspects *suspects)
{
    const struct label *label = suspects->label;
    struct runners runners = {.deployed = suspects->labelled};
    FOR_EACH (planned, &plan->pods)
        if (label && may_be_moving_operator(*planned) &&
            text_equal(labels_get(&(*planned)->pod->labels, label->key), label->value))
            VEC_ADD(plan->arena, &runners.moving, (*planned)->workload);
    return runners;
}

static bool runs_as(const struct pod_plan *planned, const struct accounts *accounts)
{
    FOR_EACH (account, accounts)
        if (text_equal(account->namespace, planned->pod->namespace) &&
            text_equal(account->name, pod_service_account(planned->object)))
            return true;
    return false;
}

/* An admin might be the operator. That is enough to move it first, but not to blame it. */
static struct runners find_runners(struct drain_plan *plan, const struct suspects *suspects)
{
    struct runners runners = runners_by_label(plan, suspects);
    if (runners.deployed.count || runners.moving.count)
        return runners;
    runners.deployed = suspects->permitted;
    runners.accounts = suspects->accounts;
    runners.is_weak_guess = suspects->is_weak_guess;
    FOR_EACH (planned, &plan->pods)
        if (may_be_moving_operator(*planned) &&
            (runs_as(*planned, &suspects->accounts) || runs_as(*planned, &suspects->admins)))
            VEC_ADD(plan->arena, &runners.moving, (*planned)->workload);
    return runners;
}

/* It runs, or this drain waits until it does. */
static bool will_run(const struct runners *runners)
{
    FOR_EACH (workload, &runners->deployed)
        if ((*workload)->available > 0)
            return true;
    FOR_EACH (workload, &runners->moving)
        FOR_EACH (planned, &(*workload)->pods)
            if ((*planned)->pod->ready || (*planned)->is_stranded)
                return true;
    return false;
}

static void report_absent(struct drain_plan *plan, const struct pod_plan *planned,
                          const struct account *account)
{
    struct finding *finding =
        plan_report(plan, planned, &OPERATOR_STOPPED,
                    "Only the operator of its %s recreates it, and no workload runs as that "
                    "operator's account, %s/%s.",
                    planned->workload->ref.kind, account->namespace, account->name);
    finding->advice = "Check that the operator runs.";
    finding->stays_warning = true;
}

static void report_stopped(struct drain_plan *plan, const struct pod_plan *planned,
                           const struct runners *runners)
{
    struct arena *arena = plan->arena;
    const struct workload *stopped = runners->deployed.items[0];
    struct object_ref ref = workload_ref(arena, stopped);
    struct finding *finding = plan_report(
        plan, planned, &OPERATOR_STOPPED,
        "Only its operator recreates it, and %s %s, so it would stay down until that runs.",
        workload_title(arena, ref), stopped->problem);
    finding->stays_warning = runners->is_weak_guess;
    if (stopped->desired || stopped->resource == &DAEMON_SETS) {
        finding->advice = "Repair the operator first.";
        finding->command = object_ref_command(arena, "describe", ref);
    } else {
        finding->advice = "Unless it was stopped on purpose, start the operator first.";
        finding->command = object_ref_command(arena, "scale --replicas=1", ref);
    }
}

static void set_operators(struct arena *arena, struct workload_plan *workload,
                          const struct runners *runners)
{
    struct map seen = {0};
    FOR_EACH (moving, &runners->moving) {
        if (map_add_key(arena, &seen, (*moving)->key)) {
            VEC_ADD(arena, &workload->operators, *moving);
            (*moving)->is_operator = true;
        }
    }
}

static void check_workload(struct drain_plan *plan, struct workload_plan *workload)
{
    const struct suspects *suspects = suspects_for(plan->state, workload);
    struct runners runners = find_runners(plan, suspects);
    set_operators(plan->arena, workload, &runners);
    if (suspects->failure) {
        plan_note_unchecked(plan, suspects->failure,
                            "whether the operators that recreate pods run, and move first");
        return;
    }
    if (will_run(&runners))
        return;
    FOR_EACH (planned, &workload->pods) {
        if (!action_is_awaited((*planned)->action))
            continue;
        if (runners.deployed.count)
            report_stopped(plan, *planned, &runners);
        else if (runners.accounts.count)
            report_absent(plan, *planned, runners.accounts.items);
    }
}

static bool needs_operator(const struct workload_plan *workload)
{
    if (!owner_is_custom(workload->owner.ref) || !workload->owner.object)
        return false;
    FOR_EACH (planned, &workload->pods)
        if (action_is_awaited((*planned)->action) && !(*planned)->pod->deleted_at)
            return true;
    return false;
}

void check_operators(struct drain_plan *plan)
{
    FOR_EACH (workload, &plan->workloads)
        if (needs_operator(*workload))
            check_workload(plan, *workload);
}
