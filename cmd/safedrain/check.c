/* The outline of --check: read the cluster once, and plan the drain of each node by itself. */
#include "cmd/safedrain/judge/check.h"

#include "cmd/safedrain/gather/gather.h"
#include "cmd/safedrain/gather/survey.h"
#include "cmd/safedrain/judge/room_search.h"
#include "cmd/safedrain/report/check.h"
#include "cmd/safedrain/safedrain.h"

static bool check_each_node(struct run *run, const struct client *client, struct check *check,
                            struct survey *survey, const struct drain_config *config)
{
    FOR_EACH (node, &survey->nodes) {
        struct strings names = {.items = &(*node)->name, .count = 1};
        struct drain_plan *plan = survey_plan_with_room(survey, config, &names);
        if (!plan_is_whole(run, client))
            return false;
        report_weigh(&run->report, &plan->findings);
        check_add_node(check, plan);
    }
    check_note_under_way(check, survey);
    check_finish(check);
    return true;
}

void check_nodes(struct run *run, struct client *client, const struct drain_config *config,
                 const struct node_selection *nodes, const char *group_label)
{
    /* No script reads kubectl's lines from this, so the findings are the result. */
    run->report.stream = stdout;
    if (config->timeout > 0)
        client->deadline = clock_now() + config->timeout;
    struct survey *survey = gather_survey(run, client, config, nodes);
    if (!survey)
        return;
    struct check check = {.arena = arena_new(), .config = config, .group_label = group_label};
    bool is_whole = check_each_node(run, client, &check, survey, config);
    survey_free(survey);
    if (is_whole)
        check_report(&run->report, &check);
    arena_free(check.arena);
}
