#include "cmd/crdwait/apply_loop.h"

#include "cmd/crdwait/act/write.h"
#include "cmd/crdwait/report/applied.h"

#define PAUSE_BETWEEN_DISPLAYS 250

struct apply_loop {
    struct run *run;
    struct gates *gates;
    struct watcher *watcher;
    struct bundle *bundle;
    struct writer writer;
    struct apply_display display;
    struct findings *findings;

    struct arena *causes_arena;
    struct findings causes; /* as of the last turn */
    bool must_judge, is_over;
    millis retry_due;
};

static void on_write_reply(void *context, const struct step *step)
{
    struct apply_loop *loop = context;
    loop->must_judge = true;
    if (step->progress.stage != STEP_APPLIED)
        return;
    say_applied(&loop->run->report, step);
    note_kept_placeholder(loop->run->arena, step, loop->findings);
}

/* An operator may create the CRD of some of the bundle's objects. */
static void find_new_types(struct apply_loop *loop)
{
    FOR_EACH (step, &loop->bundle->steps)
        if (!(*step)->resource.plural)
            step_find_type(loop->run->arena, *step, loop->watcher->cache.discovery,
                           loop->bundle->namespace);
}

static bool is_idle(const struct apply_loop *loop)
{
    FOR_EACH (step, &loop->bundle->steps)
        if ((*step)->progress.stage == STEP_WRITING)
            return false;
    return !loop->gates->count;
}

static void carry_out(struct apply_loop *loop, const struct turn *turn)
{
    FOR_EACH (step, &turn->to_write)
        write_step(&loop->writer, *step);
    FOR_EACH (entry, &turn->to_gate)
        gates_open(loop->gates, entry->value);
    findings_copy(loop->run->arena, loop->findings, &turn->notes);

    arena_reset(loop->causes_arena);
    loop->causes = (struct findings){0};
    findings_copy(loop->causes_arena, &loop->causes, &turn->causes);
    loop->retry_due = turn->due;
    bool may_wait = loop->gates->spec->timeout > 0;
    loop->is_over = turn->is_over || (!may_wait && is_idle(loop));
}

/* What would have refused the bundle at the start stops it later too. */
static void judge_and_act(struct apply_loop *loop)
{
    struct cache *cache = &loop->watcher->cache;
    struct judge_context judge = {.arena = arena_new(), .cache = cache};
    struct findings refusals = {0};
    cache->incomplete = false;
    cache->wants_discovery = false;
    find_new_types(loop);
    check_terminating_crds(&judge, loop->bundle, &refusals);
    struct turn turn = take_turn(&judge, loop->bundle, clock_now());

    loop->must_judge = false;
    loop->retry_due = NEVER;
    if (!cache->incomplete && refusals.count) {
        findings_copy(loop->run->arena, loop->findings, &refusals);
        loop->is_over = true;
    } else if (!cache->incomplete) {
        carry_out(loop, &turn);
    }
    arena_free(judge.arena);
}

/* A step's own failure says less than what its gate has found since. */
static struct findings all_causes(const struct apply_loop *loop, struct arena *arena)
{
    struct findings causes = {0};
    findings_copy(arena, &causes, &loop->causes);
    size_t before = causes.count;
    gates_add_causes(loop->gates, arena, &causes);
    bool gates_explain = causes.count > before;
    FOR_EACH (each, &loop->bundle->steps) {
        const struct step_progress *progress = &(*each)->progress;
        bool is_explained =
            progress->needs_gate && progress->stage == STEP_AT_GATE && gates_explain;
        if (!is_explained)
            findings_copy(arena, &causes, &progress->failure);
    }
    return causes;
}

static void display(struct apply_loop *loop)
{
    struct arena *scratch = arena_new();
    struct findings causes = all_causes(loop, scratch);
    show_apply_progress(&loop->display, loop->bundle, &causes, loop->gates->client->deadline);
    arena_free(scratch);
}

/* Returns when there is next something to do. */
static millis advance(struct apply_loop *loop)
{
    millis due = NEVER;
    bool gate_has_ended = gates_advance(loop->gates, &due);
    bool has_news = watcher_refresh(loop->watcher);
    if (gate_has_ended || has_news || clock_now() >= loop->retry_due)
        loop->must_judge = true;
    if (loop->must_judge) {
        judge_and_act(loop);
        due = 0; /* for the gates that it has opened */
    }
    millis watcher_due = watcher_request(loop->watcher);
    return MIN(due, MIN(watcher_due, loop->retry_due));
}

void apply_steps(struct gates *gates, struct watcher *watcher, struct bundle *bundle,
                 const struct apply_flags *flags, struct findings *findings)
{
    struct client *client = gates->client;
    struct apply_loop loop = {
        .run = gates->run,
        .gates = gates,
        .watcher = watcher,
        .bundle = bundle,
        .writer = {.client = client, .bundle = bundle, .flags = flags, .on_reply = on_write_reply},
        .findings = findings,
        .causes_arena = arena_new(),
        .must_judge = true,
    };
    loop.writer.context = &loop;
    watcher->follows = true;
    millis next_display = clock_now() + PAUSE_BETWEEN_DISPLAYS;
    while (!client_is_stopped(client) && !watcher->fatal.message[0]) {
        millis due = advance(&loop);
        if (loop.is_over)
            break;
        if (clock_now() >= next_display) {
            display(&loop);
            next_display = clock_now() + PAUSE_BETWEEN_DISPLAYS;
        }
        loop_step(MIN(due, MIN(next_display, client->deadline)));
    }

    struct findings causes = all_causes(&loop, loop.causes_arena);
    findings_copy(loop.run->arena, findings, &causes);
    gates_free(gates);
    while (!is_idle(&loop))
        loop_step(NEVER);
    apply_display_end(&loop.display);
    arena_free(loop.causes_arena);
}
