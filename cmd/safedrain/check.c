/* The outline of --check: read the cluster once, and plan the drain of each node by itself. */
#include "cmd/safedrain/judge/check.h"

#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/gather/survey.h"
#include "cmd/safedrain/judge/survey.h"
#include "cmd/safedrain/report/check.h"
#include "cmd/safedrain/safedrain.h"

/* A drain or a roll that is under way on the node, in words; or NULL. */
static const char *describe_activity(struct arena *arena, const struct value *node)
{
    return cordon_state_of(node) == CORDON_OURS ? text_copy(arena, "cordoned by a drain") : NULL;
}

static void check_node(struct run *run, struct check *check, struct survey *survey,
                       const struct drain_config *config, const char *name)
{
    struct drain_plan *plan =
        survey_plan(survey, config, &(struct strings){.items = &name, .count = 1});
    report_weigh(&run->report, &plan->findings);
    struct checked_node *node = check_add_node(check, plan);
    node->activity = describe_activity(check->arena, map_get(&plan->nodes, name));
}

static bool check_each_node(struct run *run, const struct client *client, struct check *check,
                            struct survey *survey, const struct drain_config *config)
{
    FOR_EACH (node, &survey->nodes) {
        check_node(run, check, survey, config, (*node)->name);
        if (!plan_is_whole(run, client))
            return false;
    }
    check_finish(check);
    return true;
}

void check_nodes(struct run *run, struct client *client, const struct drain_config *config,
                 const struct node_selection *nodes, const char *group_label)
{
    /* No script reads kubectl's lines from this, so the findings are the result. */
    run->report.stream = stdout;
    if (config->timeout)
        client->deadline = clock_now() + config->timeout;
    struct survey *survey = gather_survey(run, client, config, nodes);
    if (!survey)
        return;
    struct check check = {.arena = arena_new(), .group_label = group_label};
    bool is_whole = check_each_node(run, client, &check, survey, config);
    survey_free(survey);
    if (is_whole)
        check_report(&run->report, &check);
    arena_free(check.arena);
}
