#include "cmd/safedrain/act/owed_wait.h"

#include "cmd/safedrain/act/requests.h"
#include "cmd/safedrain/gather/preflight.h"
#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/failures.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

/* One debt, and the workload as it is now. */
struct due {
    struct target *target;
    const struct debt *debt;
    struct crew *crew;
    millis lagged_at; /* when a pod of it was last seen to be down */
    bool is_settled;
};

struct dues {
    VEC(struct due);
};

static bool has_failed_move(const struct drain *drain, const struct target *target)
{
    FOR_EACH (plan, &drain->plans)
        FOR_EACH (move, &(*plan)->moves)
            if ((*move)->stage != STAGE_DONE &&
                text_equal((*move)->resident.pod->node, target->name))
                return true;
    return false;
}

/* A crew without errands, since its pods have left already. */
static struct crew *crew_for(struct mover *mover, const struct debt *debt)
{
    struct plan *plan = mover->plan;
    FOR_EACH (crew, &mover->crews)
        if (text_equal((*crew)->family->key, debt->family))
            return *crew;
    struct family *family = NEW(plan->arena, struct family);
    struct object_ref ref = owner_object(&debt->owner, debt->namespace);
    *family = (struct family){
        .key = debt->family,
        .ref = ref,
        .title = workload_title(plan->arena, ref),
        .habit = owner_is(&debt->owner, "Deployment", "apps") ? HABIT_REPLICATES
                                                              : owner_habit(&debt->owner),
        .owner.ref = &debt->owner,
        .counted = true,
    };
    VEC_ADD(plan->arena, &plan->families, family);
    map_set(plan->arena, &plan->by_family, family->key, family);
    struct crew *crew = NEW(plan->arena, struct crew);
    *crew = (struct crew){mover, family};
    VEC_ADD(plan->arena, &mover->crews, crew);
    return crew;
}

static void look_up_owners(struct mover *mover)
{
    struct plan *plan = mover->plan;
    gather_owners(mover->drain->client, plan);
    FOR_EACH (each, &plan->families) {
        struct family *family = *each;
        family->owner = survey_owner(plan->survey, family->owner.ref, family->ref.namespace);
        const struct value *object = family->owner.object;
        family->desired = family->owner.standing == OWNER_GONE
                              ? 0
                              : value_int(object, "spec.replicas", INT32_MAX);
        family->min_ready = value_int(object, "spec.minReadySeconds", 0) * SECOND;
        family->is_guessed = !object || family->habit == HABIT_UNKNOWN;
    }
}

static bool is_paid(const struct due *due, millis now)
{
    const struct family *family = due->crew->family;
    int64_t up = 0;
    FOR_EACH (pod, &family->members)
        up += pod_is_available(*pod, family->min_ready, now) ||
              (family->habit != HABIT_REPLICATES && (*pod)->succeeded);
    return up >= MIN(due->debt->available, family->desired);
}

/* Where the owner does not say how many pods it wants, one that makes none has all it wants. */
static bool has_lapsed(struct mover *mover, struct due *due)
{
    const struct family *family = due->crew->family;
    FOR_EACH (pod, &family->members)
        if (!(*pod)->finished && !(*pod)->deleted_at &&
            !pod_is_available(*pod, family->min_ready, mover->now))
            due->lagged_at = mover->now;
    if (!family->is_guessed || mover->now - due->lagged_at < census_guess_patience(mover->plan))
        return false;
    const struct reading *reading = family->owner.reading;
    finding_add(mover->scratch, &mover->news, &NOT_CHECKED, family->ref,
                "It has fewer pods than before the drain and starts no more, so it is taken to be "
                "scaled down or gone. Not checked: whether it is (%s).",
                text_or(reading->failure, "its kind is not known"));
    return true;
}

static void report_unpaid(struct mover *mover, const struct due *due)
{
    const char *command, *reason = setback_explain_shortage(due->crew, &command);
    struct finding *finding =
        finding_add(mover->scratch, &mover->news, &REPLACEMENT_OWED, due->crew->family->ref,
                    "An earlier run took a pod of it off %s, and no replacement is available: %s",
                    due->target->name, reason);
    finding->advice = "Repair that and drain again, or go on with --allow replacement-owed.";
    finding->command = command;
}

/* Returns whether any debt is left to wait for. */
static bool take_turn(struct mover *mover, struct dues *dues, bool is_last)
{
    struct pods pods = live_pods(mover->scratch, &mover->live);
    census_take(mover->plan, &pods, mover->now);
    bool is_busy = false;
    FOR_EACH (due, dues) {
        struct crew *crew = due->crew;
        due->is_settled = is_paid(due, mover->now) || has_lapsed(mover, due);
        if (due->is_settled) {
            if (crew->recheck_at)
                progress_set(crew->family->title, PROGRESS_DONE, "no longer owed a pod");
            continue;
        }
        if (is_last || crew->has_given_up) {
            report_unpaid(mover, due);
            continue;
        }
        is_busy = true;
        const char *command;
        progress_set(crew->family->title, PROGRESS_WAITING, "owed a pod: %s",
                     setback_explain_shortage(crew, &command));
        if (mover->now >= crew->recheck_at) {
            crew->recheck_at = mover->now + RECHECK_PAUSE;
            crew_recheck(crew);
        }
    }
    return is_busy;
}

static bool run_loop(struct mover *mover, struct dues *dues)
{
    struct drain *drain = mover->drain;
    millis end = MIN(clock_now() + drain->options->replacement_timeout, drain->deadline);
    for (;;) {
        mover->now = clock_now();
        enum liveness liveness = live_check(&mover->live);
        if (signal_received() || liveness == LIVE_LOST)
            return false;
        if (liveness == LIVE_BEHIND && mover->now >= drain->deadline)
            return run_fail_request(drain->run, 0, "no answer before the --timeout",
                                    "check the workloads of an earlier run");
        if (liveness == LIVE_CURRENT && !take_turn(mover, dues, mover->now >= end))
            return true;
        mover->news = (struct findings){0}; /* only the last turn's verdict is told */
        arena_reset(mover->scratch);
        loop_step(MIN(mover->now + TICK, drain->deadline));
    }
}

bool arrears_await(struct drain *drain)
{
    struct plan plan = {drain->arena, drain->options, survey_new(drain->arena, clock_wall())};
    struct mover mover = {drain, &plan};
    struct dues dues = {0};
    FOR_EACH (target, &drain->targets) {
        if (has_failed_move(drain, target))
            continue;
        FOR_EACH (debt, &target->debts)
            if (debt->is_inherited)
                VEC_ADD(drain->arena, &dues,
                        (struct due){target, debt, crew_for(&mover, debt), clock_now()});
    }
    if (!dues.count)
        return true;

    look_up_owners(&mover);
    mover.scratch = arena_new();
    live_start(&mover.live, drain, &plan);
    bool may_go_on = run_loop(&mover, &dues);
    progress_end();
    drain_tell_delay(drain, &mover.news);
    FOR_EACH (due, &dues)
        due->target->is_in_arrears |= !due->is_settled;
    FOR_EACH (crew, &mover.crews)
        kube_cancel((*crew)->recheck);
    live_stop(&mover.live);
    arena_free(mover.scratch);
    return may_go_on;
}
