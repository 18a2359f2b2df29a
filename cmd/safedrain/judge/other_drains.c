#include "cmd/safedrain/judge/other_drains.h"

#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/model/replacement.h"

enum {
    PODS_SHOWN = 3
};

/* Its volumes are not read. That can only open more nodes to it, so a proof of no room holds. */
static struct candidate *candidate_for(struct drain_plan *plan, const struct owed_pod *owed)
{
    struct arena *arena = plan->arena;
    const struct cluster_state *state = plan->state;
    struct replacement replacement = replacement_for(arena, state, owed->pod, owed->object);
    const struct read_result *dry_run =
        snapshot_find(&state->snapshot, dry_run_key(replacement.origin));
    bool has_planned_sibling = replacement.from_template && dry_run->permission.resource;

    struct candidate *candidate = NEW(arena, struct candidate);
    candidate->constraints =
        constraints_from(arena, replacement_admitted(arena, state, &replacement));
    candidate->constraints.pod.name = owed->pod->name;
    candidate->workload = owed;
    candidate->origin = has_planned_sibling ? (const void *)dry_run : owed;
    return candidate;
}

struct candidates add_owed_candidates(struct drain_plan *plan, struct candidates *candidates)
{
    struct candidates added = {0};
    FOR_EACH (owed, &plan->state->owed_pods) {
        struct pod_info *info = cluster_nodes_find_pod(&plan->state->cluster, owed->pod);
        if (info)
            info->leaves_with = owed;
        struct candidate *candidate = candidate_for(plan, owed);
        VEC_ADD(plan->arena, candidates, candidate);
        VEC_ADD(plan->arena, &added, candidate);
    }
    return added;
}

/* By node index: whether one of the plan's own replacements could go there. */
static const bool *find_wanted_nodes(const struct drain_plan *plan)
{
    bool *is_wanted = NEW_ARRAY(plan->arena, bool, plan->state->cluster.nodes.count);
    FOR_EACH (planned, &plan->pods) {
        if (!(*planned)->candidate)
            continue;
        FOR_EACH (node, &(*planned)->candidate->open)
            is_wanted[(*node)->index] = true;
    }
    return is_wanted;
}

static bool competes(const struct candidate *candidate, const bool *is_wanted)
{
    if (candidate->has_more_open)
        return true;
    FOR_EACH (node, &candidate->open)
        if (is_wanted[(*node)->index])
            return true;
    return false;
}

static void name_other_drain(struct drain_plan *plan, const char *node, const struct strings *names)
{
    struct arena *arena = plan->arena;
    const char *pods = strings_summary(arena, names, PODS_SHOWN);
    FOR_EACH (finding, &plan->findings)
        if (finding->type == &NO_ROOM || finding->type == &PLACEMENT_UNCERTAIN)
            VEC_ADD(arena, &finding->details,
                    text_format(arena, "the drain of %s needs room too, for %s", node, pods));
    finding_add(arena, &plan->findings, &OTHER_DRAIN, resource_ref(arena, &NODES, NULL, node),
                "Its drain is unfinished, so the room for %s counts as taken.", pods);
}

void name_other_drains(struct drain_plan *plan, const struct candidates *owed_candidates)
{
    struct arena *arena = plan->arena;
    const bool *is_wanted = find_wanted_nodes(plan);
    FOR_EACH (drain, &plan->state->other_drains) {
        struct strings names = {0};
        FOR_EACH (candidate, owed_candidates) {
            const struct owed_pod *owed = (*candidate)->workload;
            if (owed->drain == *drain && competes(*candidate, is_wanted))
                VEC_ADD(arena, &names, object_key(arena, owed->pod->namespace, owed->pod->name));
        }
        if (names.count)
            name_other_drain(plan, (*drain)->node, &names);
    }
}
