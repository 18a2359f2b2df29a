#include "cmd/crdwait/judge/pacing.h"

#include "tests/unit/common/check.h"

static size_t rounds_in(millis time, struct pacing pacing, millis cost)
{
    size_t rounds = 0;
    for (millis now = 0; now < time; rounds++) {
        pacing.round_started_at = now;
        now += cost;
        now += pause_after_round(&pacing, now);
    }
    return rounds;
}

Test(pacing, backs_off_where_dry_runs_are_dear_or_do_harm)
{
    static const struct {
        const char *about;
        struct pacing pacing;
        millis cost;
        size_t fewest, most;
    } rows[] = {
        {"only a dry run shows the fix", {0}, 10, 250, 300},
        {"a watch shows the fix", {.fix_is_watched = true}, 10, 50, 100},
        {"a round takes a second", {0}, SECOND, 30, 30},
        {"a webhook crashes", {.upsets_webhook = true}, 10, 10, 14},
    };
    FOR_EACH_IN (row, rows) {
        size_t rounds = rounds_in(MINUTE, row->pacing, row->cost);
        cr_expect(rounds >= row->fewest && rounds <= row->most, "%s: %zu", row->about, rounds);
    }
}

Test(pacing, keeps_results_however_long_it_takes_to_judge_them)
{
    static const struct {
        const char *about;
        struct pacing pacing;
        bool is_stale;
    } rows[] = {
        {"of a slow last round", {.round_started_at = 1, .round_finished_at = MINUTE}},
        {"of a round just before it", {.round_finished_at = MINUTE + SECOND}},
        {"of a round long before it", {.round_finished_at = 2 * MINUTE}, true},
        {"the wait was held since",
         {.round_finished_at = MINUTE, .blocked_until = 2 * MINUTE},
         true},
    };
    FOR_EACH_IN (row, rows)
        expect_number(row->about, results_are_stale(&row->pacing, MINUTE), row->is_stale);
}
