#include "cmd/safedrain/act/loop.h"

#include "cmd/safedrain/act/owed_record.h"
#include "cmd/safedrain/act/requests.h"
#include "cmd/safedrain/act/timeout.h"
#include "cmd/safedrain/act/undo.h"
#include "cmd/safedrain/report/failures.h"
#include "cmd/safedrain/report/progress.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

/* Finalizers and kubelets take a moment even when all is well. */
#define OVERDUE_MARGIN (3 * SECOND)
/* For a pod that may come back to the node, before the node counts as empty. */
#define RETURN_WINDOW (2 * SECOND)
/* A webhook can turn an eviction into a dry run, which is accepted and does nothing. */
#define NO_EFFECT_AFTER (15 * SECOND)

enum {
    MOST_RELAPSES = 3
};

static void abandon(struct errand *errand)
{
    errand_cancel(errand);
    errand_enter(errand, STAGE_FAILED);
}

static void fail(struct errand *errand)
{
    setback_failed(errand);
    abandon(errand);
}

/* No more of the workload is evicted. A surge that has led nowhere is handed back. */
static void wind_down(struct errand *errand)
{
    const struct move *move = errand->move;
    if (move->stage >= STAGE_DONE || move->stage == STAGE_LEAVING || errand->call ||
        (move->stage == STAGE_REPLACING && (move->replaced_at || !move_is_awaited(move))))
        return;
    errand->must_revert = move->released && move->stage < STAGE_REPLACING;
    abandon(errand);
}

static void skip(struct errand *errand)
{
    struct move *move = errand->move;
    errand_cancel(errand);
    bool is_transient = setback_skipped(errand);
    move->why = "long overdue";
    move->skipped = move_is_awaited(move) && !move->family->stateful;
    if (move->skipped) {
        errand_enter(errand, STAGE_REPLACING);
    } else {
        errand_enter(errand, is_transient ? STAGE_DONE : STAGE_FAILED);
        move->fate = FATE_SKIP;
    }
}

static void note_departure(struct errand *errand)
{
    const struct drain *drain = errand->crew->mover->drain;
    errand_cancel(errand);
    if (errand->announced)
        drain_say(drain, "pod/%s %s", errand->move->resident.pod->name,
                  drain->options->disable_eviction ? "deleted" : "evicted");
    errand->move->gone = true;
    errand_enter(errand, STAGE_REPLACING);
}

/* Its ReplicaSet has taken the pod back, and deletes the replacement. */
static void note_revert(struct errand *errand)
{
    errand->move->released = false;
    errand->move->family->stopped = true;
    setback_reverted(errand);
    abandon(errand);
}

/* Takes in what has happened to the pod, by our doing or not. */
static void observe(struct errand *errand)
{
    struct move *move = errand->move;
    const struct pod *pod = move->live;
    if (move->stage >= STAGE_REPLACING)
        return;
    errand->saw_surge |= move->released && pod && pod->surge;
    if (!pod) {
        note_departure(errand);
    } else if (pod_is_past_waiting(pod, errand->crew->mover->drain->options->skip_wait_seconds,
                                   clock_wall())) {
        skip(errand);
    } else if (pod->deleted_at) {
        move->down_at = move->down_at ? move->down_at : errand->crew->mover->now;
        if ((move->stage != STAGE_WAITING || move->fate == FATE_OUTWAIT) && !errand->call)
            errand_enter(errand, STAGE_LEAVING);
    } else if (errand->saw_surge && !pod->surge && move->stage < STAGE_EVICTING) {
        note_revert(errand);
    } else if (pod->finished && move->fate == FATE_OUTWAIT) {
        errand_enter(errand, STAGE_DONE);
    } else if (pod->succeeded && move->fate == FATE_MOVE &&
               move->family->habit != HABIT_REPLICATES) {
        move->fate = FATE_REMOVE;
        move->why = "has finished";
    }
}

static bool has_waited(const struct errand *errand, millis since)
{
    const struct mover *mover = errand->crew->mover;
    return mover->now - since >= mover->drain->options->replacement_timeout;
}

static bool is_cleared(struct errand *errand, enum clearance clearance)
{
    struct move *move = errand->move;
    errand->clearance = clearance;
    if (clearance == CLEAR || clearance == WAIT_FOR_TURN)
        move->held_since = 0;
    else if (!move->held_since)
        move->held_since = errand->crew->mover->now;
    if (clearance == WAIT_FOR_WEBHOOK || (move->held_since && has_waited(errand, move->held_since)))
        fail(errand);
    return clearance == CLEAR;
}

static bool budget_has_opened(struct errand *errand)
{
    const struct pod *pod = errand->move->live;
    const struct watch_cache *budgets =
        live_budgets(&errand->crew->mover->live, errand->move->resident.pod->namespace);
    if (!budgets->loaded || budgets->changes == errand->budget_changes)
        return false;
    FOR_EACH (entry, &budgets->objects)
        if (budget_covers(entry->value, pod) && !budget_admits(entry->value, pod))
            return false;
    errand->budget_changes = budgets->changes;
    errand->retry_at = 0;
    return true;
}

static void try_eviction(struct errand *errand)
{
    struct mover *mover = errand->crew->mover;
    struct move *move = errand->move;
    bool is_blocked = move->stage == STAGE_BLOCKED;
    if (move->denied && !errand->told_denied)
        setback_denied(errand);
    errand->told_denied |= move->denied;
    /* A closed budget is no news until it has had time to count our own replacements. */
    if (is_blocked && mover->now - MAX(move->since, move->family->whole_since) >= SECOND / 2 &&
        !census_count(mover->plan, move->family, move, mover->now).outstanding)
        setback_blocked(errand);
    if (mover->now < errand->retry_at && !(is_blocked && budget_has_opened(errand)))
        return;
    if (move->fate == FATE_SURGE && move->released && !move->replaced_at && !move->live->deleted_at)
        errand_enter(errand, STAGE_SURGING);
    else if (move->live->deleted_at ||
             is_cleared(errand, pacing_may_evict(mover->plan, move, mover->now)))
        errand_evict(errand);
}

static void await_departure(struct errand *errand)
{
    const struct mover *mover = errand->crew->mover;
    const struct pod *pod = errand->move->live;
    if (!pod->deleted_at) {
        if (mover->now - errand->move->since >= NO_EFFECT_AFTER + live_lag(&mover->live))
            errand_enter(errand, STAGE_EVICTING);
        return;
    }
    if (clock_wall() < pod->deleted_at && !pod->grace_is_zero)
        return;
    errand->overdue_since = errand->overdue_since ? errand->overdue_since : mover->now;
    millis overdue = mover->now - errand->overdue_since;
    if (overdue >= SECOND)
        errand_read_events(errand);
    if (overdue >= drain_patience(mover->drain) + OVERDUE_MARGIN) {
        fail(errand);
    } else if (overdue >= OVERDUE_MARGIN && !errand->told_overdue) {
        errand->told_overdue = true;
        setback_overdue(errand);
    }
}

static void await_replacement(struct errand *errand)
{
    struct move *move = errand->move;
    bool may_yet_return =
        move->may_return && errand->crew->mover->now - move->since < RETURN_WINDOW;
    if (move->replaced_at || (!move_is_awaited(move) && !may_yet_return)) {
        errand_enter(errand, STAGE_DONE);
    } else if (move_is_awaited(move) &&
               (has_waited(errand, move->since) || errand->crew->has_given_up)) {
        setback_failed(errand);
        move->family->stopped = true;
        wind_down(errand);
    }
}

/* A replacement that was available and is no longer has not replaced anything. */
static void check_for_relapse(struct errand *errand)
{
    struct move *move = errand->move;
    if (!move_is_awaited(move) || move->replaced_at)
        return;
    errand_enter(errand, STAGE_REPLACING);
    if (++move->relapses > MOST_RELAPSES)
        move->since = move->down_at;
}

static void advance(struct errand *errand)
{
    struct mover *mover = errand->crew->mover;
    struct move *move = errand->move;
    if (move->family->stopped)
        wind_down(errand);
    if (move->stage == STAGE_FAILED || errand->call)
        return;
    if (move->stage == STAGE_DONE) {
        if (!move->family->stopped)
            check_for_relapse(errand);
    } else if (move->stage == STAGE_REPLACING ||
               (move->stage == STAGE_SURGING && !move->replaced_at)) {
        await_replacement(errand);
    } else if (move->stage == STAGE_LEAVING) {
        await_departure(errand);
    } else if (errand->refused) {
        errand->must_revert = move->released;
        move->family->stopped |= move->released;
        fail(errand);
    } else if (move->stage == STAGE_RELEASING) {
        if (mover->now >= errand->retry_at)
            errand_release(errand);
    } else if (move->fate == FATE_SURGE && !move->released && !move->live->deleted_at) {
        if (is_cleared(errand, pacing_may_surge(mover->plan, move, mover->now)))
            errand_release(errand);
    } else if (move->fate != FATE_OUTWAIT) {
        try_eviction(errand);
    }
}

/* While a new pod is starting, its owner plainly still wants it. */
static void recheck_if_slow(struct crew *crew)
{
    millis now = crew->mover->now;
    const struct pod *laggard = census_laggard(crew->mover->plan, crew->family, now);
    if (laggard && !laggard->finished && !laggard->deleted_at &&
        !map_has(&crew->family->known, laggard->uid)) {
        crew->creation_failure = NULL;
        return;
    }
    FOR_EACH (errand, &crew->errands) {
        const struct move *move = errand->move;
        bool depends_on_owner =
            move->held_since || move->stage == STAGE_SURGING || move->stage == STAGE_REPLACING;
        if (depends_on_owner && now >= MAX(crew->recheck_at, move->since + SECOND)) {
            crew->recheck_at =
                now + MIN(RECHECK_PAUSE + (now - move->since) / 10, 5 * RECHECK_PAUSE);
            crew_recheck(crew);
        }
    }
}

static void take_census(struct mover *mover)
{
    struct pods pods = live_pods(mover->scratch, &mover->live);
    census_take(mover->plan, &pods, mover->now);
    FOR_EACH (crew, &mover->crews) {
        FOR_EACH (errand, &(*crew)->errands)
            observe(errand);
        census_match(mover->plan, (*crew)->family, mover->now);
    }
}

/* Returns whether any move is left. */
static bool take_turn(struct mover *mover)
{
    bool is_busy = false;
    take_census(mover);
    FOR_EACH (each, &mover->crews) {
        struct crew *crew = *each;
        const struct pod *returnee = census_returnee(mover->plan, crew->family);
        if (returnee && !crew->family->stopped) {
            setback_returned(crew, returnee);
            crew->family->stopped = true;
        }
        FOR_EACH (errand, &crew->errands) {
            advance(errand);
            is_busy |= errand->move->stage < STAGE_DONE;
        }
        recheck_if_slow(crew);
    }
    status_show(mover);
    return is_busy;
}

static void report_timeout(struct mover *mover)
{
    struct drain *drain = mover->drain;
    const char *outage = drain->client->outage.message;
    if (*outage || !live_is_loaded(&mover->live))
        run_fail_request(drain->run, 0, text_or(outage, "no answer before the --timeout"),
                         "follow the drain");
    if (!live_is_loaded(&mover->live))
        return;
    take_census(mover);
    FOR_EACH (crew, &mover->crews) {
        FOR_EACH (errand, &(*crew)->errands) {
            const struct move *move = errand->move;
            if (move->stage == STAGE_REPLACING && (move->replaced_at || !move_is_awaited(move)))
                errand_enter(errand, STAGE_DONE);
            else if (move->stage < STAGE_DONE)
                fail(errand);
        }
    }
}

static void form_crews(struct mover *mover)
{
    struct arena *arena = mover->drain->arena;
    FOR_EACH (family, &mover->plan->families) {
        struct crew *crew = NEW(arena, struct crew);
        *crew = (struct crew){mover, *family};
        FOR_EACH (move, &(*family)->moves)
            VEC_ADD(arena, &crew->errands,
                    (struct errand){crew, *move,
                                    drain_target(mover->drain, (*move)->resident.pod->node)});
        FOR_EACH (errand, &crew->errands) {
            errand->move->since = clock_now();
            if (errand->move->fate == FATE_SKIP)
                skip(errand);
            else if (errand->move->fate == FATE_STAY)
                errand_enter(errand, STAGE_DONE);
        }
        VEC_ADD(arena, &mover->crews, crew);
    }
}

/* Returns false if the drain must stop. */
static bool run_loop(struct mover *mover)
{
    struct drain *drain = mover->drain;
    bool is_recorded = false;
    for (bool is_busy = true; is_busy;) {
        millis before = mover->now;
        mover->now = clock_now();
        timeout_settle(mover, mover->now - before);
        if (signal_received())
            return false;
        if (mover->now >= drain->deadline) {
            report_timeout(mover);
            return true;
        }
        enum liveness liveness = live_check(&mover->live);
        if (liveness == LIVE_LOST)
            return false;
        if (liveness == LIVE_CURRENT && !is_recorded) {
            take_census(mover);
            if (!ledger_write(drain, mover->plan))
                return false;
            is_recorded = true;
            continue;
        }
        is_busy = liveness == LIVE_BEHIND || take_turn(mover);
        drain_tell_delay(drain, &mover->news);
        arena_reset(mover->scratch);
        if (is_busy)
            loop_step(MIN(mover->now + TICK, drain->deadline));
    }
    return true;
}

bool move_pods(struct drain *drain, struct plan *plan)
{
    struct mover mover = {drain, plan, .scratch = arena_new()};
    mover.now = mover.shown_at = clock_now();
    live_start(&mover.live, drain, plan);
    form_crews(&mover);
    bool may_go_on = run_loop(&mover);
    progress_end();
    drain_tell_delay(drain, &mover.news);

    FOR_EACH (crew, &mover.crews) {
        kube_cancel((*crew)->recheck);
        FOR_EACH (errand, &(*crew)->errands)
            errand_cancel(errand);
    }
    live_stop(&mover.live);
    FOR_EACH (crew, &mover.crews)
        FOR_EACH (errand, &(*crew)->errands)
            if (errand->must_revert && !client_is_stopped(drain->client))
                errand->move->released =
                    !undo_surge(drain, errand->move->resident.pod, errand->move->surge);
    arena_free(mover.scratch);
    return may_go_on;
}
