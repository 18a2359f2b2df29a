#include "cmd/safedrain/report/progress.h"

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

/* Why the family is short of pods, in a few words. */
static const char *sketch_shortage(const struct crew *crew)
{
    const struct mover *mover = crew->mover;
    const struct pod *laggard = census_laggard(mover->plan, crew->family, mover->now);
    if (!laggard || crew->creation_failure)
        return text_or(crew->creation_failure, "no new pod yet");
    const char *problem = text_or(laggard->problem, "is within minReadySeconds");
    return text_format(mover->scratch, "%s %s",
                       map_has(&crew->family->known, laggard->uid) || crew->family->stateful
                           ? laggard->name
                           : "the new pod",
                       text_before(mover->scratch, problem, " (container"));
}

static const char *describe_wait(const struct errand *errand)
{
    struct arena *arena = errand->crew->mover->scratch;
    const struct move *move = errand->move;
    const char *name = move->resident.pod->name;
    if (move->fate == FATE_OUTWAIT)
        return text_format(arena, "waiting for %s to complete", name);
    if (move->held_since && errand->clearance != WAIT_FOR_WEBHOOK)
        return text_format(arena, "holding %s: %s", name, sketch_shortage(errand->crew));
    switch (move->stage) {
    case STAGE_WAITING:
        return "waiting for its turn";
    case STAGE_RELEASING:
    case STAGE_SURGING:
        return move->replaced_at ? "the replacement serves"
                                 : text_format(arena, "surging: %s", sketch_shortage(errand->crew));
    case STAGE_BLOCKED:
    case STAGE_EVICTING:
        if (errand->budget)
            return text_format(arena, "%s waits for its budget", name);
        return text_format(arena, move->denied ? "%s waits for its operator" : "evicting %s", name);
    case STAGE_LEAVING:
        return text_format(arena, "%s is terminating", name);
    default:
        return move_is_awaited(move) ? sketch_shortage(errand->crew) : "gone";
    }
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
            progress_set(title, PROGRESS_WAITING, "%s, %s", count, describe_wait(telling));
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
