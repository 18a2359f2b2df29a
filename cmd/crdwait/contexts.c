#include "cmd/crdwait/contexts.h"

#include "cmd/crdwait/gather/gather.h"
#include "cmd/crdwait/report/report.h"
#include "cmd/crdwait/wait.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

/* Shorter delays than this are not worth a line in a log. */
#define QUIET_START 250
#define PAUSE_BETWEEN_DISPLAYS 125
/* A context that passed this long before another is looked at once more. */
#define PASS_LIFETIME SECOND

struct context_wait {
    struct waiter wait;
    struct context_view view;
    struct arena *arena;
    millis done_at;
    bool is_repeated;
};

struct context_waits {
    VEC(struct context_wait *);
    struct overview overview;
    millis last_news; /* when a wait last ended, other than by confirming its pass */
};

/* This may run before the wait ends, since stored objects may be what keeps the controller down. */
static void start_stored_checks(void *context, struct cache *cache, const struct verdicts *verdicts)
{
    struct context_wait *each = context;
    each->view.stored_checks.count = 0;
    FOR_EACH (verdict, verdicts) {
        struct stored_check *check =
            stored_check_start(each->arena, each->wait.client, cache, &verdict->target);
        if (check)
            VEC_ADD(each->arena, &each->view.stored_checks, check);
    }
}

static void add_wait(struct context_waits *waits, struct client *client)
{
    struct overview *overview = &waits->overview;
    struct arena *arena = overview->run->arena;
    struct context_wait *each = NEW(arena, struct context_wait);
    each->arena = arena;
    each->view = (struct context_view){.client = client, .state = &each->wait.state};
    client->deadline = overview->deadline;
    wait_init(&each->wait, client, overview->spec);
    if (overview->spec->checks_stored_objects) {
        each->wait.on_admitted = start_stored_checks;
        each->wait.context = each;
    }
    VEC_ADD(arena, waits, each);
    VEC_ADD(arena, &overview->contexts, &each->view);
}

static bool connect_all(struct run *run, struct context_waits *waits)
{
    struct strings contexts = {0};
    FOR_EACH (context, &run->connection_flags.contexts)
        strings_add_once(run->arena, &contexts, *context);
    if (contexts.count <= 1) {
        struct client *client = run_connect(run);
        if (!client)
            return false;
        add_wait(waits, client);
        return true;
    }
    FOR_EACH (context, &contexts) {
        struct error err;
        struct client *client = run_client_for(run, *context, &err);
        if (!client)
            return run_fail(run, &BAD_INPUT, "%s", err.message);
        if (!run->flags.quiet)
            print_line(stderr, DIM, "Using %s",
                       connection_describe(run->arena, client->connection));
        add_wait(waits, client);
    }
    return true;
}

/* Returns when the first of the waits next has something to do. */
static millis advance_all(struct context_waits *waits)
{
    millis due = NEVER;
    FOR_EACH (each, waits) {
        struct waiter *wait = &(*each)->wait;
        if (wait->state.done)
            continue;
        millis next = wait_advance(wait);
        due = MIN(due, next);
        if (!wait->state.done)
            continue;
        wait_stop(wait);
        (*each)->done_at = clock_now();
        if (!(*each)->is_repeated || wait->pacing.blocked_until)
            waits->last_news = (*each)->done_at;
    }
    return due;
}

static bool all_are_done(const struct context_waits *waits)
{
    FOR_EACH (each, waits)
        if (!(*each)->wait.state.done)
            return false;
    return true;
}

/* Exit 0 must hold for all contexts at once. Returns whether any wait has started again. */
static bool repeat_stale_passes(struct context_waits *waits)
{
    if (!waits->overview.spec->timeout)
        return false;
    FOR_EACH (each, waits)
        if (!wait_has_passed(&(*each)->wait))
            return false;
    FOR_EACH (each, waits) {
        if (waits->last_news - (*each)->done_at <= PASS_LIFETIME)
            continue;
        wait_again(&(*each)->wait);
        (*each)->is_repeated = true;
    }
    return !all_are_done(waits);
}

static bool any_crd_is_missing(const struct context_waits *waits)
{
    FOR_EACH (each, waits) {
        const struct wait_status *status = (*each)->wait.state.status;
        if (!status)
            continue;
        FOR_EACH (target, &status->targets)
            if (target->is_missing)
                return true;
    }
    return false;
}

/* Starts --search-contexts once a CRD is missing. Returns whether its answer is still awaited. */
static bool search_if_missing(struct context_waits *waits)
{
    struct overview *overview = &waits->overview;
    if (!overview->spec->searches_contexts || !any_crd_is_missing(waits))
        return false;
    if (!overview->search.started) {
        struct strings awaited = {0};
        FOR_EACH (each, waits)
            VEC_ADD(overview->run->arena, &awaited, (*each)->wait.client->connection->context);
        search_start(&overview->search, overview->run, &awaited, overview->deadline);
    }
    return search_is_running(&overview->search);
}

static void wait_for_all(struct context_waits *waits)
{
    struct overview *overview = &waits->overview;
    millis next_display = overview->started_at + QUIET_START;
    while (clock_now() < overview->deadline && !signal_received()) {
        millis next_step = advance_all(waits);
        millis due = MIN(next_step, MIN(overview->deadline, next_display));
        if (repeat_stale_passes(waits))
            continue;
        bool is_searching = search_if_missing(waits);
        if (all_are_done(waits) && !is_searching)
            return;
        if (clock_now() >= next_display) {
            if (overview->spec->timeout)
                show_progress(overview);
            next_display = clock_now() + PAUSE_BETWEEN_DISPLAYS;
        }
        loop_step(due);
    }
}

static void stop_waits_and_finish_stored_checks(struct context_waits *waits)
{
    FOR_EACH (each, waits) {
        wait_stop(&(*each)->wait);
        if ((*each)->view.stored_checks.count) {
            progress_headline("trying the stored objects");
            kube_wait((*each)->wait.client);
        }
    }
}

static struct context_waits no_waits(struct run *run, const struct wait_spec *spec)
{
    millis start = spec->started_at ? spec->started_at : clock_now();
    millis limit = spec_time_limit(spec);
    return (struct context_waits){
        .overview = {.run = run, .spec = spec, .started_at = start, .deadline = start + limit},
    };
}

static void wait_and_report(struct context_waits *waits)
{
    struct overview *overview = &waits->overview;
    if (!connect_to_controller(overview->run, overview->spec, &overview->controller_client))
        return;
    if (overview->controller_client && !overview->run->flags.quiet)
        print_line(
            stderr, DIM, "Looking for the controller in %s",
            connection_describe(overview->run->arena, overview->controller_client->connection));
    FOR_EACH (each, waits)
        wait_seek_controller_in(&(*each)->wait, overview->controller_client);
    wait_for_all(waits);
    stop_waits_and_finish_stored_checks(waits);
    progress_end();
    report_summary(&waits->overview);
}

static void free_waits(struct context_waits *waits)
{
    FOR_EACH (each, waits)
        wait_free(&(*each)->wait);
}

void wait_in_contexts(struct run *run, const struct wait_spec *spec)
{
    struct context_waits waits = no_waits(run, spec);
    if (connect_all(run, &waits))
        wait_and_report(&waits);
    free_waits(&waits);
}

void wait_with_client(struct run *run, const struct wait_spec *spec, struct client *client)
{
    struct context_waits waits = no_waits(run, spec);
    add_wait(&waits, client);
    wait_and_report(&waits);
    free_waits(&waits);
}
