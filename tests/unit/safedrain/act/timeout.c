#include "cmd/safedrain/act/timeout.h"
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
    struct drain drain = {.client = &(struct client){0},
                          .options = &(struct drain_options){.timeout = MINUTE},
                          .deadline = MINUTE};
    struct mover mover = {&drain, .scratch = scratch()};
    struct crew crew = {&mover};
    struct move moves[2] = {0};
    VEC_ADD(scratch(), &mover.crews, &crew);
    VEC_ADD(scratch(), &drain.targets, (struct target){"a"});
    VEC_ADD(scratch(), &drain.targets, (struct target){"b"});
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        VEC_ADD(
            scratch(), &crew.errands,
            (struct errand){&crew, &moves[i], &drain.targets.items[i], .clearance = WAIT_FOR_TURN});

    FOR_EACH_IN (row, rows) {
        moves[0].stage = row->stages[0];
        moves[1].stage = row->stages[1];
        timeout_settle(&mover, 10 * SECOND);
        expect_number(row->name, drain.deadline, row->deadline);
        expect_number(row->name, drain.client->deadline, row->deadline);
    }
}
