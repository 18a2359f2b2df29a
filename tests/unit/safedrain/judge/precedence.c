#include "tests/unit/safedrain/fixtures.h"

#define HELPED                                                                                     \
    NODES_AB POD("user", "a", "", "")                                                              \
        POD("helper", "a", "", "priorityClassName: system-node-critical")
#define CATALOG "operators.coreos.com/v1"
#define OPERATED                                                                                   \
    NODES_AB APP("catalog-operator", "") MEMBER("catalog-operator", "spare", "b")                  \
        OBJECT(CATALOG, "CatalogSource", "o", "")                                                  \
            POD("index", "a", OWNER(CATALOG, "CatalogSource", "o", "true"), "")

static struct drain_progress *begin(const char *cluster)
{
    struct drain_progress *progress = progress_of(cluster, &(struct drain_config){.force = true});
    look(progress, cluster, SECOND);
    return progress;
}

Test(precedence, the_second_pod_goes_once_the_first_is_far_enough)
{
    static const struct {
        const char *name, *cluster;
        enum stage first;
        enum wait_reason second;
    } cases[] = {
        {"a user has yet to go", HELPED, STAGE_WAITING, WAIT_FOR_TURN},
        {"a budget holds the user", HELPED, STAGE_BLOCKED, WAIT_FOR_TURN},
        {"the user terminates", HELPED, STAGE_LEAVING, WAIT_FOR_TURN},
        {"the user has left", HELPED, STAGE_REPLACING, WAIT_NONE},
        {"the user stays", HELPED, STAGE_FAILED, WAIT_FOR_USERS},
        {"the operator has yet to go", OPERATED, STAGE_WAITING, WAIT_FOR_TURN},
        {"the operator starts", OPERATED, STAGE_REPLACING, WAIT_FOR_TURN},
        {"the operator has moved", OPERATED, STAGE_DONE, WAIT_NONE},
        {"a budget keeps the operator up", OPERATED, STAGE_BLOCKED, WAIT_NONE},
    };
    FOR_EACH_IN (row, cases) {
        struct drain_progress *progress = begin(row->cluster);
        progress->pods.items[0]->stage = row->first;
        expect_number(row->name, pacing_before_eviction(progress, progress->pods.items[1], SECOND),
                      row->second);
    }
}

Test(precedence, an_operator_waits_while_it_has_a_pod_to_recreate)
{
    struct drain_progress *progress = begin(OPERATED);
    progress->pods.items[1]->stage = STAGE_REPLACING;
    expect_text("in transit", first_wave(progress, SECOND), "");
    progress->pods.items[1]->stage = STAGE_DONE;
    expect_text("recreated", first_wave(progress, SECOND), "catalog-operator-1");
}

Test(precedence, pods_stay_if_their_operator_does_not_come_back)
{
    struct drain_progress *progress = begin(OPERATED);
    progress->pods.items[0]->stage = STAGE_FAILED;
    progress->workloads.items[0]->stopped = true;
    look(progress, POD("index", "a", OWNER(CATALOG, "CatalogSource", "o", "true"), ""), SECOND);
    expect_number("reason", pacing_before_eviction(progress, progress->pods.items[1], SECOND),
                  WAIT_FOR_OPERATOR);
}
