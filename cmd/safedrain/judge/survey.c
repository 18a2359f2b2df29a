#include "cmd/safedrain/judge/survey.h"

#include "cmd/safedrain/judge/judge.h"
#include "cmd/safedrain/judge/scheduler/candidate.h"

struct drain_plan *survey_plan(struct survey *survey, const struct drain_config *config,
                               const struct strings *names)
{
    survey_put_away(survey);
    FOR_EACH (name, names)
        survey_unpack(survey, map_get(&survey->by_name, *name), EVERY_POD);
    cluster_state_sort_node_pods(survey->state);
    return plan_drain(survey->state->arena, config, survey->state);
}

static bool goes_for_good(const struct pod_plan *planned)
{
    const struct workload_plan *workload = planned->workload;
    if (planned->action == ACTION_STAY)
        return false;
    if (planned->pod->deleted_at || planned->action == ACTION_WAIT || planned->surge_is_open)
        return true;
    if (workload->behavior == OWNER_RUNS_JOB)
        return planned->action == ACTION_REMOVE;
    return !workload->owner.ref;
}

static void lift_cordon(struct survey_node *node)
{
    struct node_info *info = node->info;
    size_t kept = 0;
    FOR_EACH (taint, &info->taints)
        if (!text_equal(taint->key, CORDON_TAINT))
            info->taints.items[kept++] = *taint;
    info->taints.count = kept;
    info->cordoned = false;
    node->cordon = CORDON_NONE;
}

void survey_apply(struct survey *survey, const struct drain_plan *plan)
{
    if (plan->room)
        survey_play_room(survey, plan->room);
    FOR_EACH (each, &plan->pods) {
        const struct pod_plan *planned = *each;
        const char *destination = planned->candidate ? planned->candidate->destination : NULL;
        if (destination)
            survey_move_pod(survey, planned->pod, destination);
        else if (goes_for_good(planned))
            survey_move_pod(survey, planned->pod, NULL);
    }
    FOR_EACH (entry, &plan->nodes) {
        struct survey_node *node = map_get(&survey->by_name, entry->key);
        if (node->cordon == CORDON_OURS)
            lift_cordon(node);
    }
    survey_settle_debts(survey);
}
