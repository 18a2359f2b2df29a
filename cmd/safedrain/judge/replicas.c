#include "cmd/safedrain/judge/replicas.h"

/* A controller that misses a pod makes one well within this time. */
#define GUESS_PATIENCE (30 * SECOND)
/* The same where a dry run has said that it cannot. */
#define CREATION_PATIENCE (10 * SECOND)

struct family *census_family_of(const struct plan *plan, const struct pod *pod)
{
    const struct move *move = map_get(&plan->by_uid, pod->uid);
    if (move && move->family->owner.ref)
        return move->family;
    if (pod->family)
        return map_get(&plan->by_family, pod->family);
    FOR_EACH (owner, &pod->owners)
        if (map_has(&plan->by_family, owner->uid))
            return map_get(&plan->by_family, owner->uid);
    return NULL;
}

/* What is there at the start is nobody's replacement. */
static void take_stock(struct plan *plan, struct family *family)
{
    int64_t present = 0;
    FOR_EACH (each, &family->members) {
        const struct pod *pod = *each;
        map_add_key(plan->arena, &family->known, pod->uid);
        /* A StatefulSet's pod has no successor until it is gone. */
        present += !pod->finished && !pod->surge && (!pod->deleted_at || family->stateful);
        const struct move *move = map_get(&plan->by_uid, pod->uid);
        family->served += pod->ready && !pod->deleted_at && (!move || move->family != family);
    }
    int64_t planned = 0;
    FOR_EACH (move, &family->moves) {
        planned += !(*move)->resident.pod->deleted_at;
        family->served += (*move)->resident.pod->ready;
    }
    family->is_guessed = family->desired < 0;
    if (family->is_guessed)
        family->desired = MAX(MAX(present, planned), 1);
    family->counted = true;
}

static void time_outage(struct family *family, millis now)
{
    bool serves = false, has_begun = false;
    FOR_EACH (pod, &family->members)
        serves |= (*pod)->ready && !(*pod)->deleted_at;
    FOR_EACH (move, &family->moves)
        has_begun |= move_is_awaited(*move) && (*move)->stage != STAGE_WAITING &&
                     (*move)->stage != STAGE_DONE;
    family->outage += family->was_out ? now - family->counted_at : 0;
    family->was_out = has_begun && !serves;
    family->counted_at = now;
}

void census_take(struct plan *plan, const struct pods *pods, millis now)
{
    FOR_EACH (move, &plan->moves)
        (*move)->live = NULL;
    FOR_EACH (family, &plan->families)
        (*family)->members.count = 0;
    FOR_EACH (pod, pods) {
        struct move *move = map_get(&plan->by_uid, (*pod)->uid);
        struct family *family = census_family_of(plan, *pod);
        if (move)
            move->live = *pod;
        if (family && family->owner.ref)
            VEC_ADD(plan->arena, &family->members, *pod);
    }
    FOR_EACH (family, &plan->families) {
        if (!(*family)->counted)
            take_stock(plan, *family);
        time_outage(*family, now);
    }
}

/* One that has failed or was skipped never ends, so nothing may wait for it. */
static bool is_surging(const struct move *move)
{
    return move->released && move->stage < STAGE_REPLACING;
}

static bool is_on_its_way_out(const struct move *move)
{
    return is_surging(move) || move->stage == STAGE_EVICTING || move->stage == STAGE_LEAVING;
}

/* A StatefulSet's members are seldom spare, so it waits even for one that was down before. */
static bool is_excused(const struct move *move)
{
    const struct pod *pod = move->resident.pod;
    if (move_is_awaited(move) || move->replaced_at || pod->surge)
        return false;
    if (!pod->ready)
        return !move->family->stateful && !pod->deleted_at && !(move->live && move->live->ready);
    return move->gone && !move->may_be_replaced;
}

static bool is_outstanding(const struct move *move)
{
    if (move->replaced_at || !move->resident.pod->ready)
        return false;
    return is_on_its_way_out(move) ||
           (move_has_left(move) && (move_is_awaited(move) || move->may_be_replaced));
}

struct headcount census_count(const struct plan *plan, const struct family *family,
                              const struct move *except, millis now)
{
    struct headcount count = {.down = family->desired};
    FOR_EACH (each, &family->members) {
        const struct pod *pod = *each;
        const struct move *move = map_get(&plan->by_uid, pod->uid);
        if (pod->surge || (move && move != except && is_on_its_way_out(move)))
            continue;
        if (pod_is_available(pod, family->min_ready, now))
            count.available++;
        else
            count.warming += pod->ready && !pod->deleted_at;
    }
    count.down -= count.available;
    /* A pod that is not Ready may be a rollout's extra one, which leaves no gap to excuse. */
    int64_t gaps = family->desired - family->served;
    FOR_EACH (move, &family->moves) {
        if (except && *move == except)
            continue;
        count.down -= is_excused(*move) && ((*move)->resident.pod->ready || gaps-- > 0);
        count.outstanding += is_outstanding(*move);
        count.surging += is_surging(*move);
    }
    return count;
}

static bool can_stand_in(const struct plan *plan, const struct family *family,
                         const struct pod *pod, millis now)
{
    bool did_the_work = family->habit != HABIT_REPLICATES && pod->succeeded;
    return !map_has(&plan->nodes, pod->node) &&
           (did_the_work || pod_is_available(pod, family->min_ready, now));
}

static void keep_or_drop_successor(struct plan *plan, struct move *move, millis now)
{
    struct family *family = move->family;
    const struct pod *successor = NULL;
    FOR_EACH (pod, &family->members)
        if (text_equal((*pod)->uid, move->successor_uid) && !(*pod)->deleted_at)
            successor = *pod;
    /* An owner that does not say how many pods it wants may have removed it for good. */
    if (successor ? can_stand_in(plan, family, successor, now) : family->habit != HABIT_REPLICATES)
        return;
    map_remove(&family->known, move->successor_uid);
    move->successor = move->successor_uid = move->destination = NULL;
    move->replaced_at = 0;
}

static bool has_begun(const struct move *move)
{
    return move_has_left(move) || move->stage == STAGE_LEAVING ||
           (move->released && move->stage != STAGE_RELEASING);
}

static void find_successor(struct plan *plan, struct move *move, millis now)
{
    struct family *family = move->family;
    FOR_EACH (each, &family->members) {
        const struct pod *pod = *each;
        if (map_has(&family->known, pod->uid) || !can_stand_in(plan, family, pod, now) ||
            (family->stateful && !text_equal(pod->name, move->resident.pod->name)))
            continue;
        move->successor = text_copy(plan->arena, pod->name);
        move->successor_uid = text_copy(plan->arena, pod->uid);
        move->destination = text_copy(plan->arena, pod->node);
        move->replaced_at = move->replaced_at ? move->replaced_at : now;
        map_add_key(plan->arena, &family->known, pod->uid);
        return;
    }
}

/* Under --allow some replicas may be replaced after all, so the next goes once that is known. */
static void write_off(const struct plan *plan, const struct family *family, millis now)
{
    int64_t created = 0, unplaced = 0;
    bool is_rejected = false;
    FOR_EACH (pod, &family->members) {
        bool is_new = !map_has(&family->known, (*pod)->uid);
        created += is_new;
        unplaced += is_new && (*pod)->unschedulable;
    }
    FOR_EACH (each, &family->moves) {
        struct move *move = *each;
        if (!move->gone || move->replaced_at || !move->resident.pod->ready)
            continue;
        is_rejected |= move->was_rejected && !created &&
                       now - move->since >= MIN(CREATION_PATIENCE, census_guess_patience(plan));
        if (unplaced-- > 0 || now - move->down_at >= plan->options->replacement_timeout)
            move->may_be_replaced = false;
    }
    /* Admission gives the others the same answer. */
    FOR_EACH (move, &family->moves)
        if (is_rejected && (*move)->was_rejected)
            (*move)->may_be_replaced = false;
}

millis census_guess_patience(const struct plan *plan)
{
    return MIN(GUESS_PATIENCE, plan->options->replacement_timeout / 2);
}

/* A head count taken in a rollout, or before a scale-down, would hold pods for nothing. */
static void correct_guess(const struct plan *plan, struct family *family, millis now)
{
    millis patience = census_guess_patience(plan);
    FOR_EACH (move, &family->moves)
        if (family->is_guessed && (*move)->held_since && now - (*move)->held_since >= patience &&
            !census_laggard(plan, family, now))
            family->desired = MIN(family->desired, census_count(plan, family, NULL, now).available);
}

/*
 * A move is also made good when the family is whole without a new pod: it was scaled down, or an
 * earlier run started the replacement. Before an eviction, that must hold up to the last moment.
 */
void census_match(struct plan *plan, struct family *family, millis now)
{
    FOR_EACH (each, &family->moves) {
        struct move *move = *each;
        if (move->successor_uid && family->habit != HABIT_RUNS_TO_THE_END)
            keep_or_drop_successor(plan, move, now);
        if (!move->successor_uid && move_is_awaited(move) && has_begun(move))
            find_successor(plan, move, now);
    }
    FOR_EACH (move, &family->moves)
        if (!(*move)->successor_uid && has_begun(*move))
            find_successor(plan, *move, now);

    write_off(plan, family, now);
    correct_guess(plan, family, now);

    bool is_whole = census_count(plan, family, NULL, now).down <= 0;
    family->whole_since = !is_whole ? 0 : family->whole_since ? family->whole_since : now;
    FOR_EACH (each, &family->moves) {
        struct move *move = *each;
        if (move->successor_uid || !move_is_awaited(move) || !has_begun(move))
            continue;
        if (is_whole && !move->replaced_at)
            move->replaced_at = now;
        else if (!is_whole && move->stage < STAGE_LEAVING)
            move->replaced_at = 0;
    }
}

const struct pod *census_returnee(const struct plan *plan, const struct family *family)
{
    bool began = false;
    FOR_EACH (move, &family->moves)
        began |= has_begun(*move);
    FOR_EACH (pod, &family->members)
        if (began && map_has(&plan->nodes, (*pod)->node) && !(*pod)->deleted_at &&
            !map_has(&family->known, (*pod)->uid))
            return *pod;
    return NULL;
}

const struct pod *census_laggard(const struct plan *plan, const struct family *family, millis now)
{
    const struct pod *laggard = NULL;
    int best = 0;
    FOR_EACH (each, &family->members) {
        const struct pod *pod = *each;
        if (pod_is_available(pod, family->min_ready, now) || pod->succeeded ||
            (map_has(&plan->by_uid, pod->uid) && pod->deleted_at && !family->stateful))
            continue;
        int rank =
            1 + 2 * !map_has(&family->known, pod->uid) + (!pod->deleted_at && !pod->finished);
        if (!laggard || rank > best ||
            (rank == best && text_compare(pod->name, laggard->name) < 0)) {
            laggard = pod;
            best = rank;
        }
    }
    return laggard;
}
