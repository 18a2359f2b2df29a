#include "cmd/crdwait/contexts.h"

#include "common/base/signals.h"
#include "common/cli/progress.h"

/* A single check still needs a bound: a webhook may take 30 s to fail. */
#define SINGLE_CHECK_LIMIT MINUTE
/* Shorter delays than this are not worth a line in a log. */
#define QUIET_START 250

/* Not only at the end: the objects that it finds may be what keeps the controller down. */
static void start_audits(void *context, struct wait *wait, const struct verdicts *verdicts)
{
    struct context_wait *each = context;
    struct run *run = each->waits->run;
    each->stored_checks.count = 0;
    FOR_EACH (verdict, verdicts) {
        struct stored_check *stored_check =
            stored_check_start(run->arena, each->client, &wait->watcher.cache, &verdict->target,
                               text_or(run->connection_flags.namespace, NULL));
        if (stored_check)
            VEC_ADD(run->arena, &each->stored_checks, stored_check);
    }
}

static void add_wait(struct context_waits *waits, struct client *client)
{
    const struct wait_settings *settings = waits->settings;
    struct context_wait *each = NEW(waits->run->arena, struct context_wait);
    each->client = client;
    each->waits = waits;
    client->deadline = waits->deadline;
    client->waits_for_server = settings->timeout > 0;
    client->retry_for = settings->timeout > 0 ? NEVER : client->retry_for;
    wait_init(&each->wait, client, waits->spec);
    each->wait.once = !settings->timeout;
    each->wait.passes_wanted = settings->stable;
    each->wait.on_admitted = settings->existing ? start_audits : NULL;
    each->wait.context = each;
    VEC_ADD(waits->run->arena, waits, each);
}

static bool connect_all(struct context_waits *waits)
{
    struct run *run = waits->run;
    struct strings contexts = {0};
    FOR_EACH (context, &run->connection_flags.contexts)
        strings_add_once(run->arena, &contexts, *context);
    if (contexts.count <= 1) {
        struct client *client = run_connect(run);
        if (client)
            add_wait(waits, client);
        return client != NULL;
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

static void show_target(struct context_wait *each, const struct target_status *target,
                        struct arena *scratch)
{
    struct context_waits *waits = each->waits;
    const char *context = each->client->connection->context;
    const char *subject = waits->count > 1
                              ? text_format(scratch, "%s in '%s'", target->label, context)
                              : target->label;
    struct strings elsewhere = target->is_missing
                                   ? search_find(scratch, &waits->search, target->sought, context)
                                   : (struct strings){0};
    /* A dry run is usually answered at once, and then its own line follows. */
    if (target->awaits_probes &&
        !(each->wait.round && clock_now() - each->wait.round->started_at > SECOND))
        return;
    if (target->passes && !map_has(&each->shown, target->label) && !progress_is_live())
        return;
    map_add_key(waits->run->arena, &each->shown, target->label);
    progress_set(subject, target->passes ? PROGRESS_DONE : PROGRESS_WAITING, "%s%s%s",
                 target->summary, elsewhere.count ? " -> it is in context " : "",
                 strings_join(scratch, &elsewhere, ", "));
}

static void show_progress(struct context_waits *waits)
{
    struct arena *scratch = arena_new();
    size_t passing = 0, total = 0;
    FOR_EACH (entry, waits) {
        const struct wait_status *status = (*entry)->wait.status;
        if (!status)
            continue;
        passing += status->passing;
        total += status->targets.count;
        FOR_EACH (target, &status->targets)
            show_target(*entry, target, scratch);
    }
    millis left = (waits->deadline - clock_now() + SECOND - 1) / SECOND * SECOND;
    if (total)
        progress_headline("%zu of %zu %s, %s left", passing, total, stage_names[waits->spec->stage],
                          duration_format(scratch, left));
    else
        progress_headline("waiting for the server, %s left", duration_format(scratch, left));
    arena_free(scratch);
}

static bool any_is_missing(const struct context_waits *waits)
{
    FOR_EACH (entry, waits)
        if ((*entry)->wait.status)
            FOR_EACH (target, &(*entry)->wait.status->targets)
                if (target->is_missing)
                    return true;
    return false;
}

static void start_search(struct context_waits *waits)
{
    struct strings awaited = {0};
    FOR_EACH (entry, waits)
        VEC_ADD(waits->run->arena, &awaited, (*entry)->client->connection->context);
    search_start(&waits->search, waits->run, &awaited, waits->deadline);
}

static void wait_for_all(struct context_waits *waits)
{
    millis next_display = waits->started_at + QUIET_START;
    while (clock_now() < waits->deadline && !signal_received()) {
        millis due = MIN(waits->deadline, next_display);
        bool all_done = true;
        FOR_EACH (entry, waits) {
            struct wait *wait = &(*entry)->wait;
            millis next = wait_advance(wait);
            due = MIN(due, next);
            if (wait->done)
                wait_stop(wait);
            all_done &= wait->done;
        }
        bool searches = waits->settings->search_contexts && any_is_missing(waits);
        if (searches && !waits->search.started)
            start_search(waits);
        if (all_done && !(searches && search_is_running(&waits->search)))
            return;
        if (clock_now() >= next_display) {
            if (waits->settings->timeout)
                show_progress(waits);
            next_display = clock_now() + QUIET_START / 2;
        }
        loop_step(due);
    }
}

void waits_run(struct run *run, const struct wait_spec *spec, const struct wait_settings *settings)
{
    struct context_waits waits = {
        .run = run, .spec = spec, .settings = settings, .started_at = clock_now()};
    waits.deadline =
        waits.started_at + (settings->timeout ? settings->timeout : SINGLE_CHECK_LIMIT);
    bool connected = connect_all(&waits);
    if (connected)
        wait_for_all(&waits);
    FOR_EACH (entry, &waits) {
        wait_stop(&(*entry)->wait);
        if ((*entry)->stored_checks.count) {
            progress_headline("trying the stored objects");
            kube_wait((*entry)->client);
        }
    }
    progress_end();
    if (connected)
        waits_report(&waits);
    FOR_EACH (entry, &waits)
        wait_status_free((*entry)->wait.status);
}
