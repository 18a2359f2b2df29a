#include "cmd/safedrain/act/loop.h"
#include "tests/unit/safedrain/fixtures.h"

Test(timeout, each_node_has_its_own)
{
    /* Each row lasts 10 s, and follows the one before. A pod that waits does so for its turn. */
    static const struct {
        const char *name;
        enum stage stages[2];
        millis deadline;
    } rows[] = {
        {"side by side", {STAGE_LEAVING, STAGE_EVICTING}, 60 * SECOND},
        {"the first has the least left", {STAGE_REPLACING, STAGE_WAITING}, 60 * SECOND},
        {"neither moves", {STAGE_WAITING, STAGE_WAITING}, 60 * SECOND},
        {"they take turns", {STAGE_WAITING, STAGE_LEAVING}, 70 * SECOND},
        {"the first again, under a budget", {STAGE_LEAVING, STAGE_BLOCKED}, 70 * SECOND},
        {"the second has its rest", {STAGE_DONE, STAGE_WAITING}, 80 * SECOND},
        {"also once it moves", {STAGE_DONE, STAGE_LEAVING}, 80 * SECOND},
        {"and so has the verification", {STAGE_DONE, STAGE_DONE}, 80 * SECOND},
    };
    struct drain_result result = {0};
    VEC_ADD(scratch(), &result.nodes, (struct drain_node){.name = "a"});
    VEC_ADD(scratch(), &result.nodes, (struct drain_node){.name = "b"});
    struct drain drain = {
        .client = &(struct client){0},
        .config = &(struct drain_config){.timeout = MINUTE},
        .result = &result,
        .deadline = MINUTE,
    };
    struct pod_progress pods[] = {{.wait_reason = WAIT_FOR_TURN}, {.wait_reason = WAIT_FOR_TURN}};
    struct workload_task task = {0};
    for (size_t i = 0; i < COUNT_OF(pods); i++)
        VEC_ADD(scratch(), &task.pods,
                (struct pod_task){.pod = &pods[i], .node = &result.nodes.items[i]});
    struct drain_loop loop = {.drain = &drain, .turn.scratch = scratch()};
    VEC_ADD(scratch(), &loop.workloads, task);

    FOR_EACH_IN (row, rows) {
        pods[0].stage = row->stages[0];
        pods[1].stage = row->stages[1];
        timeout_extend(&loop, 10 * SECOND);
        expect_number(row->name, drain.deadline, row->deadline);
        expect_number(row->name, drain.client->deadline, row->deadline);
    }
}
