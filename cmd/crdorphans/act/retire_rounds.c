/* The loop of retire, and the one gate that each of its destructive writes passes. */
#include "cmd/crdorphans/act/retire.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"
#include "cmd/crdorphans/report/retire.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

/* An operator that is going to adopt a Secret again has done so by then. */
#define READOPTION_TIME SECOND

bool retire_print_findings(struct retire_run *retire)
{
    struct round *round = retire->round;
    struct report *report = &retire->run->report;
    struct findings news = {0};
    struct strings keys = {0};
    report_weigh(report, &round->findings);
    FOR_EACH (finding, &round->findings) {
        const char *key =
            text_format(round->arena, "%s %d %s", finding->type->code, finding->severity,
                        object_ref_format(round->arena, finding->object));
        /* A signal fails every request, which says nothing about the cluster. */
        if (map_has(&retire->shown, key) || signal_received())
            continue;
        VEC_ADD(round->arena, &keys, key);
        VEC_ADD(round->arena, &news, *finding);
    }
    FOR_EACH (key, &keys)
        map_add_key(retire->run->arena, &retire->shown, *key);
    return print_findings(report, &news);
}

/* What the user must have agreed to. A sweep only does what the garbage collector would. */
static struct strings approval_keys(struct arena *arena, const struct retire_step *step)
{
    struct strings keys = {0};
    const char *uid = step->object->uid;
    if (step_protects(step) || step_waits(step) || step->action == RETIRE_SWEEP)
        return keys;
    if (step->live) {
        /* By name, since an operator may make its webhook configuration again. */
        VEC_ADD(arena, &keys, object_ref_format(arena, object_ref(arena, step->object)));
    } else if (step->names.count) {
        FOR_EACH (finalizer, &step->names)
            VEC_ADD(arena, &keys, text_format(arena, "%s %s", uid, *finalizer));
    } else {
        VEC_ADD(arena, &keys, uid);
    }
    return keys;
}

void retire_approve(struct retire_run *retire)
{
    FOR_EACH (step, &retire->round->steps) {
        struct strings keys = approval_keys(retire->round->arena, step);
        FOR_EACH (key, &keys)
            map_add_key(retire->run->arena, &retire->approved, *key);
    }
}

static bool is_approved(const struct retire_run *retire, const struct retire_step *step)
{
    struct strings keys = approval_keys(retire->round->arena, step);
    FOR_EACH (key, &keys)
        if (!map_has(&retire->approved, *key))
            return false;
    return true;
}

static void add_unplanned(struct round *round, const struct retire_step *step)
{
    struct arena *arena = round->arena;
    struct finding *finding =
        finding_add(arena, &round->findings, &RETIRE_STOPPED, object_ref(arena, step->object),
                    "This is new or has changed since the plan was shown, so it was left alone.");
    if (retirement_attempts(round->retirement, step_key(arena, step)))
        finding->advice = "Something has put it back. Stop that, and run the command again.";
    else
        finding->advice = "Run the command again, for a plan that has it.";
    finding->group_key = finding->advice;
}

bool retire_may_go_on(struct retire_run *retire)
{
    FOR_EACH (step, &retire->round->steps)
        if (!is_approved(retire, step))
            add_unplanned(retire->round, step);
    return retire_print_findings(retire);
}

/* The steps of the first action that has any, from `first` on. */
static struct retire_steps steps_from(const struct round *round, size_t first)
{
    struct retire_steps steps = {0};
    for (size_t i = first; i < round->steps.count; i++) {
        const struct retire_step *step = &round->steps.items[i];
        if (step->action != round->steps.items[first].action || step->action == RETIRE_LOSE)
            break;
        VEC_ADD(round->arena, &steps, *step);
    }
    return steps;
}

/* Unless a Secret is at stake, it takes at least one, so that a busy cluster cannot stall it. */
static bool take_steps(const struct retire_run *retire, const struct retire_steps *steps)
{
    millis until = clock_now() + retire->round->read_for;
    size_t taken = 0;
    FOR_EACH (step, steps) {
        if (retire->alarm.saw_adoption && !step_protects(step))
            break;
        enum step_outcome outcome = retire_take_step(retire, step);
        if (outcome == STEP_FAILED || signal_received())
            return false;
        if (outcome == STEP_PUT_OFF)
            break;
        taken++;
        bool is_outdated = retire->alarm.has_rung || clock_now() >= until;
        if (is_outdated && !step_protects(step))
            break;
    }
    show_steps_taken(retire->round, steps, taken);
    return true;
}

/* These come before the gate: if the run is to stop, what is going already must still be safe. */
static bool protect(const struct retire_run *retire)
{
    size_t first = 0;
    for (;;) {
        struct retire_steps steps = steps_from(retire->round, first);
        if (!steps.count || !step_protects(&steps.items[0]))
            return true;
        if (!take_steps(retire, &steps))
            return false;
        if (steps.items[0].action == RETIRE_DETACH)
            loop_sleep(clock_now() + READOPTION_TIME);
        first += steps.count;
    }
}

static bool take_round(struct retire_run *retire, const struct retire_steps *steps,
                       struct patience *patience)
{
    retire->alarm.has_rung = false;
    if (!retire_save(retire))
        return false;
    if (!protect(retire))
        return false;
    if (!retire_may_go_on(retire))
        return false;
    if (!steps->count || step_protects(&steps->items[0]))
        return true;
    if (step_waits(&steps->items[0]))
        return retire_await(retire, steps, patience);
    patience->since = 0;
    return take_steps(retire, steps);
}

static bool take_rounds(struct retire_run *retire)
{
    struct patience patience = {0};
    while (retire->round) {
        struct retire_steps steps = steps_from(retire->round, 0);
        bool is_well = take_round(retire, &steps, &patience);
        progress_end();
        if (!is_well) {
            retire_print_findings(retire);
            return false;
        }
        if (!steps.count)
            return true;
        round_free(retire->round);
        /* Not afterwards: the reading may miss an adoption that happens while it goes on. */
        retire->alarm.saw_adoption = false;
        retire->round = round_read(retire->run, retire->client, retire->retirement);
    }
    return false;
}

bool retire_take_rounds(struct retire_run *retire)
{
    alarm_start(&retire->alarm, retire->client, retire->round);
    bool is_finished = take_rounds(retire);
    alarm_stop(&retire->alarm);
    return is_finished;
}
