#include "cmd/safedrain/model/pdb.h"

#include "cmd/safedrain/model/conventions.h"
#include "common/base/escape.h"

struct budget *budget_from(struct arena *arena, const struct value *object)
{
    const struct value *condition = object_condition(object, "DisruptionAllowed");
    struct budget *budget = NEW(arena, struct budget);
    *budget = (struct budget){
        .namespace = text_or(value_text_copy(arena, object, "metadata.namespace"), ""),
        .name = text_or(value_text_copy(arena, object, "metadata.name"), ""),
        .selector = selector_from(arena, value_at(object, "spec.selector")),
        .allowed = value_int(object, "status.disruptionsAllowed", 0),
        .healthy = value_int(object, "status.currentHealthy", 0),
        .needed = value_int(object, "status.desiredHealthy", 0),
        .expected = value_int(object, "status.expectedPods", 0),
        .frees_unready =
            text_equal(value_text(object, "spec.unhealthyPodEvictionPolicy"), "AlwaysAllow"),
        .needs_scale = value_at(object, "spec.maxUnavailable") ||
                       text_ends_with(value_text(object, "spec.minAvailable"), "%"),
        .is_current = value_int(object, "status.observedGeneration", 0) >=
                      value_int(object, "metadata.generation", 0),
        .is_operated = budget_has_operator(object),
    };
    if (text_equal(value_text(condition, "reason"), "SyncFailed"))
        budget->sync_failure = text_or(value_text_copy(arena, condition, "message"), "no reason");
    return budget;
}

struct object_ref budget_ref(const struct budget *budget)
{
    return (struct object_ref){
        .api_version = "policy/v1",
        .kind = "PodDisruptionBudget",
        .namespace = budget->namespace,
        .name = budget->name,
    };
}

bool budget_covers(const struct budget *budget, const struct pod *pod)
{
    if (pod->pending || !pod_is_active(pod))
        return false;
    return text_equal(budget->namespace, pod->namespace) &&
           selector_matches(&budget->selector, &pod->labels);
}

bool budget_admits(const struct budget *budget, const struct pod *pod)
{
    if (budget->allowed > 0)
        return true;
    if (pod->ready)
        return false;
    bool is_intact = budget->needed > 0 && budget->healthy >= budget->needed;
    return is_intact || budget->frees_unready;
}

bool budget_guards(const struct budget *budget, bool is_last, int64_t replicas)
{
    if (!budget)
        return false;
    if (!is_last)
        return true;
    return budget->needed > 0 && budget->expected <= replicas;
}

static void advise(struct arena *arena, struct finding *finding, const struct budget *budget,
                   const struct pod *pod)
{
    finding->command = object_ref_command(arena, "edit", budget_ref(budget));
    bool lacks_scale = budget->needs_scale && !budget->expected;
    if (budget->sync_failure || lacks_scale) {
        finding->advice = "Its pods' owner has no scale, so give the budget a whole minAvailable.";
    } else if (!pod->ready) {
        finding->advice = "Let the budget allow the eviction of pods that are not Ready.";
        finding->command = shell_command(
            arena, "kubectl patch pdb %s -n %s --type=merge -p %s", budget->name, budget->namespace,
            "{\"spec\":{\"unhealthyPodEvictionPolicy\":\"AlwaysAllow\"}}");
    } else if (budget->healthy < budget->expected) {
        finding->advice = "It opens when more of its pods are Ready.";
        finding->command =
            shell_command(arena, "kubectl get pods -o wide -n %s -l %s", budget->namespace,
                          selector_format(arena, &budget->selector));
    } else {
        finding->advice = "Unless an operator opens it, add a replica or relax the budget.";
    }
}

struct finding *budget_report(struct arena *arena, struct findings *findings,
                              const struct finding_type *type, const struct budget *budget,
                              const struct pod *pod)
{
    const char *cause = budget->sync_failure
                            ? text_format(arena, "is in SyncFailed (%s)", budget->sync_failure)
                            : text_format(arena, "needs %s and has %d",
                                          text_count(arena, (size_t)budget->needed, "healthy pod"),
                                          (int)budget->healthy);
    struct finding *finding =
        finding_add(arena, findings, type, budget_ref(budget),
                    "The budget %s, so it holds pod %s on its node.", cause, pod->name);
    advise(arena, finding, budget, pod);
    return finding;
}
