#include "cmd/safedrain/act/timeout.h"

enum activity {
    FINISHED,
    QUEUED,
    UNDER_WAY,
};

static enum activity activity_of(const struct errand *errand)
{
    enum stage stage = errand->move->stage;
    if (stage >= STAGE_DONE)
        return FINISHED;
    /* A budget that is closed for a moment turns all replicas away, and they then queue again. */
    bool is_idle = stage == STAGE_WAITING || stage == STAGE_BLOCKED;
    return is_idle && errand->clearance == WAIT_FOR_TURN ? QUEUED : UNDER_WAY;
}

void timeout_settle(struct mover *mover, millis elapsed)
{
    struct drain *drain = mover->drain;
    struct target *targets = drain->targets.items;
    enum activity *activities = NEW_ARRAY(mover->scratch, enum activity, drain->targets.count);
    bool any_is_under_way = false;
    FOR_EACH (crew, &mover->crews) {
        FOR_EACH (errand, &(*crew)->errands) {
            if (!errand->target)
                continue;
            enum activity *activity = &activities[errand->target - targets];
            *activity = MAX(*activity, activity_of(errand));
            any_is_under_way |= *activity == UNDER_WAY;
        }
    }

    millis least = NEVER;
    for (size_t i = 0; i < drain->targets.count; i++) {
        targets[i].queued_for += activities[i] == QUEUED && any_is_under_way ? elapsed : 0;
        if (activities[i] != FINISHED)
            least = MIN(least, targets[i].queued_for);
    }
    if (least == NEVER)
        return;
    drain->deadline = MAX(drain->deadline, drain->started_at + drain->options->timeout + least);
    drain->client->deadline = drain->deadline;
}
