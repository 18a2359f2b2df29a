/* What may limit a replacement although the forecast cannot see it. */
#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/scheduler/candidate.h"
#include "cmd/safedrain/judge/scheduler/filters.h"
#include "cmd/safedrain/model/capacity.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"

/* Nodes do not list such a resource, so the pod is placed as if it did not ask for it. */
static const char *drop_dynamic_devices(const struct drain_plan *plan,
                                        const struct pod_plan *planned, struct candidate *candidate)
{
    const char *blind_spot = NULL;
    FOR_EACH (request, &candidate->constraints.pod.requests) {
        if (!is_served_by_device_class(&plan->state->snapshot, planned->object, request->resource))
            continue;
        request->thousandths = 0;
        blind_spot = text_format(plan->arena, "a DeviceClass serves its %s", request->resource);
    }
    return blind_spot;
}

static bool has_more_selectors(const struct value *old, const struct value *new)
{
    FOR_EACH_MEMBER (label, value_at(old, "spec.nodeSelector"))
        if (!value_equal(label, value_get(value_at(new, "spec.nodeSelector"), label->key)))
            return true;
    return false;
}

static bool has_other_node_affinity(const struct value *old, const struct value *new)
{
    const struct value *own = value_at(old, "spec.affinity.nodeAffinity." REQUIRED);
    return own && !value_equal(own, value_at(new, "spec.affinity.nodeAffinity." REQUIRED));
}

/* The server rewrites the selectors of terms and spreads, so only their number is compared. */
static const char *find_extra_rule(const struct value *old, const struct pod_constraints *running,
                                   const struct value *new, const struct pod_constraints *planned)
{
    if (has_more_selectors(old, new))
        return "a node selector";
    if (has_other_node_affinity(old, new))
        return "a node affinity";
    if (running->affinity.count > planned->affinity.count)
        return "a pod affinity";
    if (running->pod.anti_affinity.count > planned->pod.anti_affinity.count)
        return "a pod anti-affinity";
    if (running->spreads.count > planned->spreads.count)
        return "a topology spread";
    if (running->unknown && !planned->unknown)
        return "a scheduler or a device claim";
    return NULL;
}

/* Some webhooks leave a dry run alone, and will give the real replacement the same rule again. */
static const char *compare_with_old(const struct drain_plan *plan, const struct pod_plan *planned,
                                    const struct value *admitted, const struct candidate *candidate)
{
    struct arena *scratch = arena_new();
    struct pod_constraints running = constraints_from(scratch, planned->object);
    const char *rule =
        find_extra_rule(planned->object, &running, admitted, &candidate->constraints);
    bool closes_all = false;
    if (rule && !plan->state->cluster_failure) {
        struct scheduling_context context = candidate_best_case(&plan->state->cluster, candidate);
        running.node_name = NULL;
        context.constraints = &running;
        closes_all = !filters_pass_any_node(&context);
    }
    arena_free(scratch);
    if (!rule)
        return NULL;
    return text_format(plan->arena, "the running pod has %s that its template lacks%s", rule,
                       closes_all ? ", and with that no other node is open" : "");
}

void find_blind_spot(struct drain_plan *plan, const struct pod_plan *planned,
                     const struct replacement *replacement, const struct value *admitted,
                     struct candidate *candidate)
{
    candidate->blind_spot = drop_dynamic_devices(plan, planned, candidate);
    if (!candidate->blind_spot && replacement->from_template && !replacement->is_revised)
        candidate->blind_spot = compare_with_old(plan, planned, admitted, candidate);
}
