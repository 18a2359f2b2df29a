/* --rolling --dry-run: each turn is planned on the cluster as the turns before it would leave it.
 */
#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/gather/survey.h"
#include "cmd/safedrain/judge/roll.h"
#include "cmd/safedrain/judge/room_search.h"
#include "cmd/safedrain/report/output.h"
#include "cmd/safedrain/report/roll.h"
#include "cmd/safedrain/report/summary.h"
#include "cmd/safedrain/roll_turns.h"

static void play_turn(struct drain *drain, struct survey *survey, struct drain_plan *plan,
                      const struct roll_nodes *nodes)
{
    struct strings names = roll_node_names(drain->arena, nodes);
    drain_say(drain, "node/%s would be next%s", strings_join(drain->arena, &names, ", node/"),
              plan->pods.count ? ":" : ", with no pod to move.");
    summary_print_plan(drain, plan);
    drain_tell(drain, &plan->findings);
    struct drain_result result = {.arena = plan->arena};
    VEC_ADD(plan->arena, &result.passes, drain_progress_new(plan));
    summary_add_pods(&drain->run->report, &result);
    survey_apply(survey, plan);
    FOR_EACH (node, nodes) {
        (*node)->step = STEP_DONE;
        if ((*node)->has_our_cordon)
            (*node)->is_cordoned = false;
    }
}

/* Returns false if it was interrupted. */
static bool forecast_turn(struct drain *drain, struct survey *survey, const struct roll *roll,
                          struct roll_nodes nodes)
{
    for (;; nodes.count = roll_smaller_batch(nodes.count)) {
        struct strings names = roll_node_names(drain->arena, &nodes);
        struct drain_plan *plan = survey_plan_with_room(survey, drain->config, &names);
        if (!plan_is_whole(drain->run, drain->client))
            return false;
        struct findings blockers = drain_blockers(drain, &plan->findings);
        if (!blockers.count) {
            play_turn(drain, survey, plan, &nodes);
            return true;
        }
        if (nodes.count == 1) {
            roll_put_off(roll, nodes.items[0], &blockers);
            roll_print_put_off(drain, nodes.items[0]);
            return true;
        }
    }
}

void roll_forecast(struct drain *drain, struct roll *roll)
{
    struct node_selection remaining = {0};
    FOR_EACH (node, &roll->nodes) {
        if ((*node)->is_deleted)
            (*node)->step = STEP_DONE;
        if ((*node)->step != STEP_DONE)
            VEC_ADD(drain->arena, &remaining.names, (*node)->name);
    }
    if (!remaining.names.count)
        return;
    struct survey *survey = gather_survey(drain->run, drain->client, drain->config, &remaining);
    if (!survey)
        return;
    for (;;) {
        struct roll_nodes nodes = roll_next_batch(drain->arena, roll, drain->config->max_nodes);
        if (!nodes.count || !forecast_turn(drain, survey, roll, nodes))
            break;
    }
    survey_free(survey);
}
