/*
 * Decides, on the watched state, which steps may go now. Waves start in order, but a step that
 * waits for something holds only the steps that need it.
 *
 * A webhook that fails closed needs no check before a write, since the write itself would fail.
 * Anything else that could let an object in too early is a gate's to check, just before the write.
 */
#include "cmd/crdwait/judge/apply/guards.h"

enum {
    MOST_WRITES = 32, /* as many as the client sends at once, so that none goes stale in a queue */
    SAMPLES_OF_EACH = 3,
};

/* How long a gate's word holds for a webhook whose failure a write would not show. */
#define CLEARANCE_LIFETIME SECOND
/* A webhook that looks at other objects has heard of one this long after it was stored. */
#define SETTLING_TIME SECOND

enum answer {
    ANSWER_UNKNOWN,
    ANSWER_MET,
    ANSWER_UNMET
};

struct taker {
    struct judge_context *judge;
    const struct bundle *bundle;
    millis now;
    struct turn turn;
    struct hooks hooks;
    bool hooks_are_unknown;
    enum answer (*answers)[UNTIL_READY + 1]; /* by a step's index, and milestone */
    struct map sample_counts;                /* size_t */
    size_t writing;
    unsigned open_wave; /* the earliest that has a first write under way, or 0 */
    bool crds_are_applied;
};

/* The live webhooks that a step's write would call. */
struct guards {
    bool fail_open, fail_open_on_pods, hold;
    struct buf services, names;
    struct strings excused;
    struct findings notes;
};

static bool is_settled(const struct bundle *bundle, const struct step *step)
{
    const struct step_progress *progress = &step->progress;
    return progress->is_refused && progress->tried_at > bundle->last_stored_at + SETTLING_TIME;
}

static bool is_met(struct taker *taker, const struct need *need)
{
    if (need->step->progress.stage != STEP_APPLIED)
        return false;
    if (need->until == UNTIL_APPLIED)
        return true;
    enum answer *answer = &taker->answers[need->step->index][need->until];
    if (*answer == ANSWER_UNKNOWN)
        *answer = need_is_met(taker->judge, need, &taker->turn.causes) ? ANSWER_MET : ANSWER_UNMET;
    return *answer == ANSWER_MET;
}

static bool needs_are_met(struct taker *taker, const struct step *step)
{
    if (!taker->crds_are_applied && !step_is_in_first_wave(step))
        return false;
    bool are_met = true;
    FOR_EACH (need, &step->needs)
        if (!is_met(taker, need))
            are_met = false;
    if (!are_met || step->is_early || step_is_in_first_wave(step))
        return are_met;
    return required_webhooks_exist(taker->judge, &taker->turn.causes);
}

static bool pause_is_over(struct taker *taker, const struct step *step)
{
    const struct step_progress *progress = &step->progress;
    if (!progress->tries)
        return true;
    if (is_settled(taker->bundle, step) || !taker->judge->cache->spec->timeout)
        return false;
    millis due = progress->tried_at + backoff(progress->tries);
    if (due > taker->now)
        taker->turn.due = MIN(taker->turn.due, due);
    return due <= taker->now;
}

static void report_deadlock(struct taker *taker, const struct step *step, const struct hook *hook)
{
    struct arena *arena = taker->judge->arena;
    struct finding *cause = step_finding(
        arena, &taker->turn.causes, &DEPENDENCY_CYCLE, step,
        "It must pass the %s, which is down, and whose operator needs this very object.",
        hook_describe(arena, hook));
    cause->group_key = cause->message;
    cause->advice = text_format(arena,
                                "If the operator does not come up by itself, delete %s, and run "
                                "the command again.",
                                object_ref_format(arena, hook->owner));
    if (bundle_find(taker->bundle, hook->owner.kind, NULL, hook->owner.name))
        cause->accept = (struct acceptance){
            .damage = "its webhooks are skipped until you apply the bundle again",
            .command = object_ref_command(arena, "delete", hook->owner),
        };
}

static void excuse(struct taker *taker, const struct step *step, const struct hook *hook,
                   struct guards *guards)
{
    struct arena *arena = taker->judge->arena;
    strings_add_once(arena, &guards->excused, service_key(arena, hook->address));
    struct findings unused = {0};
    bool has_met_it = hook_fails_open(hook) || step->progress.needs_gate;
    if (!has_met_it || !hook_is_plainly_down(taker->judge, hook, step, &unused))
        return;
    if (!hook_fails_open(hook)) {
        report_deadlock(taker, step, hook);
        guards->hold = true;
        return;
    }
    struct finding *note =
        step_finding(arena, &guards->notes, &OWN_WEBHOOK_SKIPPED, step,
                     "It did not wait for the %s, which is down and needs it in order to start.",
                     hook_describe(arena, hook));
    note->group_key = note->message;
}

static void add_guard(struct taker *taker, const struct step *step, const struct hook *hook,
                      struct guards *guards)
{
    struct guard_question question = {.judge = taker->judge, .bundle = taker->bundle, .step = step};
    bool on_object = guards_object(&question, hook->webhook);
    if (!on_object && hook_fails_open(hook))
        on_object = guards_stored_object(&question, hook->webhook);
    bool on_pods = !step->is_early && guards_pod_creation(&question, hook->webhook);
    if (!on_object && !on_pods)
        return;
    const char *service = service_key(taker->judge->arena, hook->address);
    if (service && strings_contain(&step->excused, service)) {
        excuse(taker, step, hook, guards);
        buf_format(&guards->services, " -%s", service);
        return;
    }
    bool would_go_unnoticed = on_pods || hook_fails_open(hook);
    if (would_go_unnoticed && hook_is_plainly_down(taker->judge, hook, step, &taker->turn.causes))
        guards->hold = true;
    if (hook_fails_open(hook))
        guards->fail_open = true;
    else if (!on_object)
        return;
    if (!on_object && step->ref.namespace)
        guards->fail_open_on_pods = true;
    buf_format(&guards->names, " %s", hook->name);
    const char *address = text_format(taker->judge->arena, " +%s;", text_or(service, hook->name));
    if (!text_contains(buf_text(&guards->services), address))
        buf_add(&guards->services, address);
}

static struct guards guards_of(struct taker *taker, const struct step *step)
{
    struct arena *arena = taker->judge->arena;
    struct guards guards = {.services = buf_new(arena), .names = buf_new(arena)};
    FOR_EACH (hook, &taker->hooks)
        add_guard(taker, step, hook, &guards);
    return guards;
}

/* What has just come up may have registered a webhook that our watch has yet to show. */
static bool follows_a_start(const struct step *step)
{
    FOR_EACH (need, &step->needs)
        if (need->until == UNTIL_READY)
            return true;
    return false;
}

static bool must_pass_gate(const struct taker *taker, const struct step *step,
                           const struct guards *guards)
{
    const struct step_progress *progress = &step->progress;
    if (step_is_webhook_config(step))
        return false;
    if (progress->cleared_at)
        return guards->fail_open && taker->now > progress->cleared_at + CLEARANCE_LIFETIME;
    if (step->is_custom || progress->needs_gate || !step->resource.plural)
        return true;
    return guards->fail_open || taker->hooks_are_unknown || follows_a_start(step);
}

/* A gate looks for the controller only if the bundle does not bring it. */
static enum stage stage_of_gate(const struct wait_spec *spec, const struct step *step)
{
    bool may_be_needed_first = step->is_early && spec->controllers.count;
    if (!step->is_custom || step->has_controller || may_be_needed_first)
        return STAGE_ADMITTED;
    return spec->stage == STAGE_READY ? STAGE_READY : STAGE_ADMITTED;
}

/* Objects of one type and namespace that meet the same webhooks stand for each other. */
static bool is_sample(struct taker *taker, const char *gate_key, const struct step *step,
                      const struct guards *guards)
{
    struct arena *arena = taker->judge->arena;
    const char *key =
        text_format(arena, "%s %s %s %s%s", gate_key, step->ref.api_version, step->ref.kind,
                    text_or(step->ref.namespace, ""), buf_text(&guards->names));
    size_t *count = MAP_ENSURE(arena, &taker->sample_counts, key, size_t);
    ++*count;
    return *count <= SAMPLES_OF_EACH;
}

/* A type that does not exist yet gets a gate of its own, since the others may be what creates it.
 */
static void send_to_gate(struct taker *taker, struct step *step, const struct guards *guards)
{
    struct arena *arena = taker->judge->arena;
    enum stage stage = stage_of_gate(taker->judge->cache->spec, step);
    const char *key = text_format(arena, "%s/%s %s %d%s", step->is_custom ? step->group : "",
                                  step->resource.plural ? "" : step->ref.kind, stage_names[stage],
                                  step->is_early, buf_text(&guards->services));
    struct gate_request *request = map_get(&taker->turn.to_gate, key);
    if (!request) {
        request = NEW(arena, struct gate_request);
        *request = (struct gate_request){
            .stage = stage,
            .takes_flags = step->is_custom && !step->is_early,
            .excused = guards->excused,
        };
        map_set(arena, &taker->turn.to_gate, key, request);
    }
    VEC_ADD(arena, &request->steps, step);
    if (!is_sample(taker, key, step, guards))
        return;
    VEC_ADD(arena, &request->samples, step);
    if (guards->fail_open_on_pods)
        VEC_ADD(arena, &request->pod_samples, step);
}

static void open_wave(struct taker *taker, const struct step *step)
{
    if (!taker->open_wave && !step->progress.tries)
        taker->open_wave = step->wave;
}

static void consider(struct taker *taker, struct step *step)
{
    struct arena *arena = taker->judge->arena;
    if (!needs_are_met(taker, step) || !pause_is_over(taker, step))
        return;
    struct guards guards = guards_of(taker, step);
    if (guards.hold)
        return;
    if (must_pass_gate(taker, step, &guards)) {
        send_to_gate(taker, step, &guards);
    } else if (!step->resource.plural) {
        taker->judge->cache->wants_discovery = true;
    } else {
        VEC_ADD(arena, &taker->turn.to_write, step);
        FOR_EACH (note, &guards.notes)
            VEC_ADD(arena, &taker->turn.notes, *note);
        taker->writing++;
        open_wave(taker, step);
    }
}

/* Needs are in earlier waves, so one pass in order finds all that can never go. */
static bool is_over(const struct taker *taker)
{
    const struct bundle *bundle = taker->bundle;
    bool *is_lost = NEW_ARRAY(taker->judge->arena, bool, bundle->steps.count);
    bool crd_is_lost = false;
    FOR_EACH (each, &bundle->steps) {
        const struct step *step = *each;
        enum step_stage stage = step->progress.stage;
        if (stage == STEP_APPLIED)
            continue;
        if (stage == STEP_WRITING || stage == STEP_AT_GATE)
            return false;
        bool lost = stage == STEP_FAILED || is_settled(bundle, step);
        if (crd_is_lost && !step_is_in_first_wave(step))
            lost = true;
        FOR_EACH (need, &step->needs)
            if (is_lost[need->step->index])
                lost = true;
        if (!lost)
            return false;
        is_lost[step->index] = true;
        if (step_is(step, &CRDS))
            crd_is_lost = true;
    }
    return true;
}

static void list_hooks(struct taker *taker)
{
    struct arena *arena = taker->judge->arena;
    struct live_configs configs = live_configs(arena, taker->judge->cache);
    taker->hooks_are_unknown = configs.problem != NULL;
    FOR_EACH (live, &configs)
        FOR_EACH (webhook, &(*live)->config.hooks)
            VEC_ADD(arena, &taker->hooks, admission_hook(arena, &(*live)->config, webhook));
}

struct turn take_turn(struct judge_context *judge, const struct bundle *bundle, millis now)
{
    struct taker taker = {
        .judge = judge,
        .bundle = bundle,
        .now = now,
        .turn.due = NEVER,
        .answers = arena_alloc(judge->arena, bundle->steps.count, sizeof *taker.answers),
        .crds_are_applied = true,
    };
    list_hooks(&taker);
    FOR_EACH (step, &bundle->steps) {
        if ((*step)->progress.stage == STEP_WRITING)
            taker.writing++;
        if ((*step)->progress.stage != STEP_APPLIED && step_is(*step, &CRDS))
            taker.crds_are_applied = false;
    }
    FOR_EACH (each, &bundle->steps) {
        struct step *step = *each;
        bool is_past_open_wave = taker.open_wave && step->wave > taker.open_wave;
        if (is_past_open_wave || taker.writing >= MOST_WRITES)
            break;
        if (step->progress.stage == STEP_WRITING)
            open_wave(&taker, step);
        else if (step->progress.stage == STEP_WAITING)
            consider(&taker, step);
    }
    taker.turn.is_over = is_over(&taker);
    return taker.turn;
}
