#include "cmd/safedrain/judge/pacing.h"

#include "cmd/safedrain/model/codes.h"

/* Time for a Ready replacement to reach the Service's endpoints and the proxies. */
#define ENDPOINT_LAG SECOND
/* Time for an eviction to show in another drain's watch. */
#define SLOT (3 * SECOND / 10)

enum {
    SLOTS = 8
};

/* A pod of it is yet to be created, or to come up. */
static bool is_in_transit(const struct family *family)
{
    FOR_EACH (each, &family->moves) {
        const struct move *move = *each;
        bool has_begun = move->stage != STAGE_WAITING && move->stage != STAGE_BLOCKED &&
                         !(move->stage == STAGE_EVICTING && move->denied);
        if (has_begun && move->stage < STAGE_DONE && move_is_awaited(move) && !move->replaced_at)
            return true;
    }
    return false;
}

static bool is_next_in_line(const struct family *family)
{
    bool waits = false;
    FOR_EACH (move, &family->moves) {
        if ((*move)->stage == STAGE_BLOCKED || (*move)->held_since || (*move)->denied)
            return false;
        waits |= (*move)->stage == STAGE_WAITING && move_is_awaited(*move);
    }
    return waits;
}

static bool has_awaited_moves_left(const struct family *family)
{
    FOR_EACH (move, &family->moves)
        if ((*move)->stage < STAGE_DONE && move_is_awaited(*move))
            return true;
    return false;
}

/* A webhook's pods move first and alone; one that does not come back goes last. */
static enum clearance check_webhooks(const struct plan *plan, const struct move *move, millis now)
{
    const struct family *own = move->family;
    FOR_EACH (each, &plan->families) {
        const struct family *other = *each;
        if (other == own || (!own->webhook && !other->webhook))
            continue;
        if (!move_is_awaited(move)) {
            if (own->webhook && has_awaited_moves_left(other))
                return WAIT_FOR_TURN;
        } else if (is_in_transit(other) || (!own->webhook && is_next_in_line(other))) {
            return WAIT_FOR_TURN;
        } else if (other->webhook_is_required && other->stopped &&
                   !census_count(plan, other, NULL, now).available) {
            return WAIT_FOR_WEBHOOK;
        }
    }
    return CLEAR;
}

/* Where room is tight, the hardest to place go first. A webhook's pods wait for none of them. */
static bool must_give_way(const struct plan *plan, const struct family *own)
{
    FOR_EACH (each, &plan->families) {
        const struct family *other = *each;
        if (other->is_crowded && other->rank < own->rank && !own->webhook &&
            (is_in_transit(other) || is_next_in_line(other)))
            return true;
    }
    return false;
}

static enum clearance check_other_families(const struct plan *plan, const struct move *move,
                                           millis now)
{
    return must_give_way(plan, move->family) ? WAIT_FOR_TURN : check_webhooks(plan, move, now);
}

static bool lower_ordinals_are_up(const struct move *move, millis now)
{
    const struct family *family = move->family;
    int64_t own = pod_ordinal(move->resident.pod), up = 0;
    FOR_EACH (pod, &family->members)
        up += pod_ordinal(*pod) < own && pod_is_available(*pod, family->min_ready, now);
    return up >= own - family->first_ordinal;
}

/* Never the whole workload: a budget may be lax because it spans several. */
static int64_t most_down(const struct move *move)
{
    const struct family *family = move->family;
    int64_t allowed =
        move->budget ? move->budget->expected - move->budget->needed : family->max_down;
    return family->ordered ? 1 : MAX(MIN(allowed, family->desired - 1), 1);
}

/*
 * Drains of other nodes see a StatefulSet become whole at the same instant, and without a budget
 * each would take a member. So each waits for a slot, by the ordinal that it would take next.
 */
static bool is_before_slot(const struct family *family, millis now)
{
    FOR_EACH (each, &family->moves) {
        const struct move *next = *each;
        if (!family->stateful || next->budget || next->stage != STAGE_WAITING || !move_evicts(next))
            continue;
        int64_t above =
            family->first_ordinal + family->desired - 1 - pod_ordinal(next->resident.pod);
        return family->whole_since && now < family->whole_since + above % SLOTS * SLOT;
    }
    return false;
}

enum clearance pacing_may_evict(const struct plan *plan, const struct move *move, millis now)
{
    const struct family *family = move->family;
    if (move->fate == FATE_SURGE && move->released)
        return move->replaced_at && now >= move->replaced_at + ENDPOINT_LAG ? CLEAR : WAIT_FOR_TURN;
    if (plan->options->like_kubectl || move->live->deleted_at ||
        (!move->live->ready && !move->resident.pod->ready))
        return CLEAR;
    enum clearance clearance = check_other_families(plan, move, now);
    if (clearance != CLEAR || !family->owner.ref || family->habit == HABIT_RUNS_TO_THE_END)
        return clearance;

    struct headcount count = census_count(plan, family, move, now);
    int64_t limit = most_down(move);
    bool is_last = move_is_awaited(move) && family->desired > 1 && count.available <= 1;
    bool is_short = count.down >= limit || is_last;
    /* A pod that falters while a sibling moves may only be reacting to that, as in an election. */
    if (count.outstanding >= limit || (count.outstanding && (is_short || !move->live->ready)))
        return WAIT_FOR_TURN;
    if (!move->live->ready)
        return CLEAR;
    if (family->ordered && move_is_awaited(move) && !lower_ordinals_are_up(move, now))
        return WAIT_FOR_ORDER;
    if (is_before_slot(family, now))
        return WAIT_FOR_TURN;
    /* A budget's own verdict takes an attempt, but it knows nothing of minReadySeconds. */
    bool is_guarded = budget_guards(move->budget, is_last, family->desired);
    bool is_up_to_others = is_guarded ? !count.warming : plan_allows(plan, &WORKLOAD_DEGRADED);
    return !is_short || is_up_to_others ? CLEAR : WAIT_FOR_SIBLINGS;
}

enum clearance pacing_may_surge(const struct plan *plan, const struct move *move, millis now)
{
    if (census_count(plan, move->family, move, now).surging >= MAX(move->family->max_surge, 1))
        return WAIT_FOR_TURN;
    return check_other_families(plan, move, now);
}
