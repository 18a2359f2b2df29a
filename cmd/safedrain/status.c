#include "cmd/safedrain/status.h"

#include "cmd/safedrain/setbacks.h"
#include "common/cli/progress.h"

struct score {
    size_t pods, done, failed;
};

/* The furthest one that is not finished says most about the workload. */
static const struct errand *tally(const struct crew *crew, struct score *score)
{
    const struct errand *telling = NULL;
    FOR_EACH (errand, &crew->errands) {
        const struct move *move = errand->move;
        if (move->fate > FATE_OUTWAIT)
            continue;
        score->pods++;
        score->done += move->stage == STAGE_DONE;
        score->failed += move->stage == STAGE_FAILED;
        if (move->stage < STAGE_DONE && (!telling || move->stage > telling->move->stage))
            telling = errand;
    }
    return telling;
}

void status_show(struct mover *mover)
{
    bool is_live = progress_is_live();
    if (mover->now - mover->shown_at < (is_live ? SECOND / 10 : SECOND))
        return;
    mover->shown_at = mover->now;
    struct score all = {0};
    FOR_EACH (crew, &mover->crews) {
        struct score own = {0};
        const struct errand *telling = tally(*crew, &own);
        const char *title = (*crew)->family->title;
        const char *count = text_format(mover->scratch, "%zu/%zu", own.done, own.pods);
        if (telling)
            progress_set(title, PROGRESS_WAITING, "%s, %s", count, setback_describe(telling));
        else if (own.pods && is_live)
            progress_set(title, own.failed ? PROGRESS_FAILED : PROGRESS_DONE, "%s, %s", count,
                         own.failed ? "failed" : "done");
        all.pods += own.pods;
        all.done += own.done;
    }
    millis elapsed = mover->now - mover->drain->started_at;
    progress_headline("Draining: %zu of %s done, %s", all.done,
                      text_count(mover->scratch, all.pods, "pod"),
                      duration_format(mover->scratch, MAX(elapsed / SECOND, 1) * SECOND));
}
