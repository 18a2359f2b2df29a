/* Whether the kubelet could start a replacement. A pod runs on after what it needed has gone. */
#include "cmd/safedrain/model/dependencies.h"

#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/model/codes.h"

enum {
    DEPENDENCIES_SHOWN = 4
};

static const char *kind_name(const struct dependency *dependency)
{
    return dependency->resource == &VOLUME_CLAIMS ? "claim" : dependency->resource->kind;
}

/* A CSI driver attaches no volume that is being deleted. Some drivers need no attachment. */
static bool cannot_attach_again(const struct drain_plan *plan, const struct pod *pod,
                                const char *claim)
{
    const char *name = cluster_state_volume_name(plan->state, pod->namespace, claim);
    if (!name)
        return false;
    const struct value *volume = snapshot_get(&plan->state->snapshot, &VOLUMES, NULL, name)->object;
    const struct value *csi = value_at(volume, "spec.csi");
    if (!csi || !object_is_terminating(volume))
        return false;
    const char *attachment =
        text_format(plan->arena, "kubernetes.io/csi/%s^%s", text_or(value_text(csi, "driver"), ""),
                    text_or(value_text(csi, "volumeHandle"), ""));
    const struct value *node = map_get(&plan->nodes, pod->node);
    return value_find(value_at(node, "status.volumesAttached"), "name", attachment) != NULL;
}

static const char *find_claim_fault(const struct drain_plan *plan, const struct pod_plan *planned,
                                    const char *name, const struct value *claim)
{
    struct arena *arena = plan->arena;
    if (object_is_terminating(claim)) {
        /* check_deleted_claims has more to say of a claim that the old pod holds. */
        const struct value *held = value_at(planned->object, "spec.volumes");
        if (value_find(held, "persistentVolumeClaim.claimName", name))
            return NULL;
        return text_format(arena, "the claim %s is being deleted", name);
    }
    if (text_equal(value_text(claim, "status.phase"), "Lost"))
        return text_format(arena, "the claim %s has lost its volume", name);
    if (cannot_attach_again(plan, planned->pod, name))
        return text_format(
            arena, "the volume of the claim %s is being deleted, so no other node can attach it",
            name);
    return NULL;
}

/* What is wrong with it, or NULL. */
static const char *find_fault(struct drain_plan *plan, const struct pod_plan *planned,
                              const struct dependency *dependency)
{
    struct arena *arena = plan->arena;
    const char *kind = kind_name(dependency);
    const struct read_result *result =
        snapshot_find(&plan->state->snapshot, dependency_key(dependency));
    if (result->failure) {
        plan_note_unchecked(
            plan, result,
            text_format(arena, "whether each %s that a replacement needs exists", kind));
        return NULL;
    }
    if (!result->object && dependency->is_recreated)
        return NULL;
    if (!result->object)
        return text_format(arena, "the %s %s does not exist", kind, dependency->name);
    if (dependency->resource == &VOLUME_CLAIMS)
        return find_claim_fault(plan, planned, dependency->name, result->object);
    if (dependency->key && !dependency_has_key(result->object, dependency->key))
        return text_format(arena, "the %s %s has no key %s", kind, dependency->name,
                           dependency->key);
    return NULL;
}

static void report_doubt(struct drain_plan *plan, const struct pod_plan *planned,
                         const char *faults)
{
    struct finding *finding = plan_report(
        plan, planned, &DEPENDENCY_MISSING,
        "Its replacement may not start, unless something creates what it needs: %s.", faults);
    finding->severity = SEVERITY_WARNING;
    finding->stays_warning = true;
}

static void report_missing(struct drain_plan *plan, struct pod_plan *planned, const char *faults)
{
    struct finding *finding = plan_report(plan, planned, &DEPENDENCY_MISSING,
                                          "Its replacement cannot start: %s.", faults);
    finding->group_key = object_key(plan->arena, planned->pod->namespace, faults);
    finding->advice = "Restore what is missing, or take it out of the template.";
    plan_offer_to_go_without(plan, planned, finding, DAMAGE_STAYS_DOWN);
}

void check_dependencies(struct drain_plan *plan, struct pod_plan *planned)
{
    struct arena *scratch = arena_new();
    struct dependencies needed =
        dependencies_of(scratch, plan->state, planned->pod, planned->object);
    bool is_guess = needed.are_guessed && planned->workload->behavior != OWNER_REPLICATES;
    bool is_sure = false;
    struct map seen = {0};
    struct strings faults = {0};
    FOR_EACH (dependency, &needed) {
        const char *fault = find_fault(plan, planned, dependency);
        if (!fault || !map_add_key(scratch, &seen, fault))
            continue;
        VEC_ADD(scratch, &faults, fault);
        bool may_be_synced = dependency->resource == &SECRETS && pod_syncs_secrets(planned->object);
        if (!is_guess && !may_be_synced)
            is_sure = true;
    }
    if (is_sure)
        report_missing(plan, planned, strings_summary(plan->arena, &faults, DEPENDENCIES_SHOWN));
    else if (faults.count)
        report_doubt(plan, planned, strings_summary(plan->arena, &faults, DEPENDENCIES_SHOWN));
    arena_free(scratch);
}
