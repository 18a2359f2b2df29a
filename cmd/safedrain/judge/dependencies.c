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

/* What is wrong with it, or NULL. */
static const char *find_fault(struct drain_plan *plan, const struct dependency *dependency)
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
    if (!result->object)
        return text_format(arena, "the %s %s does not exist", kind, dependency->name);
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
        const char *fault = find_fault(plan, dependency);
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
