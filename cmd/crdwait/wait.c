#include "cmd/crdwait/wait.h"

#include "cmd/crdwait/judge/judge.h"

/* We wait this long after a change, so that the server's admission chain has heard of it too. */
#define SETTLING_TIME 25
#define PAUSE_BETWEEN_PASSES 250
/* What is kept of the timeout for the last dry runs, after a doubt has held the wait. */
#define TIME_TO_CONFIRM (5 * SECOND)

/* What holds for at least one target. */
struct tally {
    bool is_unsettled;   /* waiting may change its verdict */
    bool is_blocked;     /* it has an error, and not merely an unanswered dry run */
    bool awaits_probes;  /* its dry runs have yet to be answered */
    bool needs_dry_runs; /* only another dry run can show that it has become ready */
    bool is_stale;       /* its dry runs are too old to end the wait on */
    bool awaits_time;
    bool upsets_webhook;
    bool ends_wait;
};

static bool checks_once(const struct waiter *wait)
{
    return wait->spec->timeout == 0;
}

static void start_pass(struct waiter *wait)
{
    wait->pass_arena = arena_new();
    watcher_init(&wait->watcher, wait->client, wait->spec);
    if (wait->controller_client)
        watcher_init(&wait->controller_watcher, wait->controller_client, wait->spec);
    wait->must_judge = true;
    wait->next_round_at = 0;
}

static void make_patient(const struct waiter *wait, struct client *client)
{
    if (checks_once(wait))
        return;
    client->waits_for_server = true;
    client->retry_for = NEVER;
}

void wait_init(struct waiter *wait, struct client *client, const struct wait_spec *spec)
{
    *wait = (struct waiter){.client = client, .spec = spec};
    make_patient(wait, client);
    start_pass(wait);
}

void wait_seek_controller_in(struct waiter *wait, struct client *client)
{
    if (!client)
        return;
    wait->controller_client = client;
    client->deadline = wait->client->deadline;
    make_patient(wait, client);
    watcher_init(&wait->controller_watcher, client, wait->spec);
}

bool wait_has_passed(const struct waiter *wait)
{
    return wait->state.done && wait->state.passes == wait->spec->passes_wanted;
}

void wait_stop(struct waiter *wait)
{
    if (!wait->pass_arena)
        return;
    probe_round_free(wait->round);
    probe_round_free(wait->last_round);
    FOR_EACH (entry, &wait->results_by_target)
        probe_results_free(entry->value);
    arena_free(wait->pass_arena);
    watcher_free(&wait->watcher);
    if (wait->controller_client)
        watcher_free(&wait->controller_watcher);
    wait->round = NULL;
    wait->last_round = NULL;
    wait->results_by_target = (struct map){0};
    wait->pass_arena = NULL;
    wait->state.probing_since = 0;
}

void wait_free(struct waiter *wait)
{
    wait_stop(wait);
    wait_status_free(wait->state.status);
    wait->state.status = NULL;
}

void wait_again(struct waiter *wait)
{
    wait_stop(wait);
    wait->state.done = false;
    wait->state.passes--;
    wait->pacing.blocked_until = 0;
    start_pass(wait);
}

/* Each pass of --stable starts from nothing on a new connection, which may reach another server. */
static void start_next_pass(struct waiter *wait)
{
    wait_stop(wait);
    http_reconnect();
    start_pass(wait);
    wait->next_pass_at = clock_now() + PAUSE_BETWEEN_PASSES;
}

static void take_round(struct waiter *wait)
{
    struct probe_round *round = wait->round;
    FOR_EACH (entry, &round->results_by_target) {
        /* The old results hold the map's key, so they are freed only after it is replaced. */
        struct probe_results *old = map_get(&wait->results_by_target, entry->key);
        map_set(wait->pass_arena, &wait->results_by_target, entry->key, entry->value);
        probe_results_free(old);
    }
    round->results_by_target = (struct map){0};

    millis now = clock_now();
    wait->pacing.round_started_at = round->started_at;
    wait->pacing.round_finished_at = round->finished_at;
    wait->next_round_at = now + pause_after_round(&wait->pacing, now);
    if (round->lacks_metrics)
        wait->lacks_metrics = true;
    probe_round_free(wait->last_round);
    wait->last_round = round;
    wait->round = NULL;
    wait->state.probing_since = 0;
    wait->must_judge = true;
}

/* A watch reports a new controller or webhook configuration, so those need no polling. */
static bool is_fixed_without_dry_run(const struct finding_type *type)
{
    return type == &CONTROLLER_UNAVAILABLE || type == &CONTROLLER_UNCHECKED ||
           type == &WEBHOOK_MISSING || type == &WEBHOOK_EXPECTED || type == &WEBHOOK_FOREIGN_PODS;
}

static bool needs_dry_runs(const struct wait_spec *spec, const struct verdict *verdict)
{
    FOR_EACH (finding, &verdict->findings)
        if (finding_blocks(spec, finding) && !is_fixed_without_dry_run(finding->type))
            return true;
    return verdict->awaits_probes;
}

static bool is_fault_of_watched_object(const struct finding_type *type)
{
    return type == &WEBHOOK_NO_ENDPOINTS || type == &WEBHOOK_SERVICE_MISSING ||
           type == &WEBHOOK_CA_EMPTY;
}

static bool fix_is_watched(const struct verdicts *verdicts)
{
    FOR_EACH (verdict, verdicts)
        FOR_EACH (finding, &verdict->findings)
            if (is_fault_of_watched_object(finding->type))
                return true;
    return false;
}

static const struct probe_results *results_of(const struct waiter *wait,
                                              const struct verdict *verdict)
{
    return map_get(&wait->results_by_target, verdict->target.label);
}

static bool is_stale(const struct waiter *wait, const struct verdict *verdict)
{
    if (checks_once(wait) || !verdict->is_probed)
        return false;
    const struct probe_results *results = results_of(wait, verdict);
    return results && results_are_stale(&wait->pacing, results->finished_at);
}

static struct tally tally_verdicts(const struct waiter *wait, const struct verdicts *verdicts)
{
    struct tally tally = {0};
    FOR_EACH (verdict, verdicts) {
        size_t errors = verdict_blockers(wait->spec, verdict);
        if (verdict->awaits_probes)
            tally.awaits_probes = true;
        else if (errors)
            tally.is_blocked = true;
        if (verdict->awaits_probes || errors != verdict->permanent_errors)
            tally.is_unsettled = true;
        if (needs_dry_runs(wait->spec, verdict))
            tally.needs_dry_runs = true;
        if (is_stale(wait, verdict))
            tally.is_stale = true;
        if (verdict->awaits_time)
            tally.awaits_time = true;
        if (verdict->upsets_webhook)
            tally.upsets_webhook = true;
        if (verdict->ends_wait)
            tally.ends_wait = true;
    }
    return tally;
}

static bool round_is_due(const struct waiter *wait, millis now)
{
    return !wait->round && !checks_once(wait) && now >= wait->next_round_at;
}

static bool should_probe(const struct waiter *wait, const struct verdict *verdict,
                         const struct tally *tally, bool is_due)
{
    if (!verdict->is_probed)
        return false;
    if (verdict->awaits_probes)
        return true;
    /* If nothing but stale results holds the wait, all targets are confirmed together. */
    if (!tally->is_unsettled)
        return true;
    return is_due && needs_dry_runs(wait->spec, verdict);
}

static void start_round(struct waiter *wait, const struct verdicts *verdicts,
                        const struct tally *tally)
{
    bool is_due = round_is_due(wait, clock_now());
    struct probe_round *round = probe_round_new(wait->client);
    FOR_EACH (verdict, verdicts)
        if (should_probe(wait, verdict, tally, is_due))
            probe_round_add(round, verdict, results_of(wait, verdict));
    if (!round->runs.count) {
        probe_round_free(round);
        if (is_due)
            wait->next_round_at = tally->awaits_time ? clock_now() + SECOND : NEVER;
        return;
    }
    probe_round_start(round, wait->last_round);
    wait->round = round;
    wait->state.probing_since = round->started_at;
}

static void notify_admitted(struct waiter *wait, const struct verdicts *verdicts)
{
    if (wait->on_admitted)
        wait->on_admitted(wait->context, &wait->watcher.cache, verdicts);
}

static void note_blocked(struct waiter *wait, const struct verdicts *verdicts,
                         const struct tally *tally)
{
    wait->state.passes = 0;
    if (!checks_once(wait))
        wait->watcher.follows = true;
    if (!tally->needs_dry_runs && !wait->was_admitted) {
        wait->was_admitted = true;
        notify_admitted(wait, verdicts);
    }
}

static void count_pass(struct waiter *wait, const struct verdicts *verdicts)
{
    wait->state.passes++;
    if (wait->state.passes < wait->spec->passes_wanted) {
        start_next_pass(wait);
        return;
    }
    wait->state.done = true;
    notify_admitted(wait, verdicts);
}

/* Whether the verdicts are current, and waiting would not change them. */
static bool is_answered(const struct waiter *wait, const struct tally *tally)
{
    return !tally->is_unsettled && !tally->is_stale && !wait->round;
}

static bool has_failed(const struct waiter *wait, const struct tally *tally)
{
    if (tally->ends_wait)
        return true;
    if (!tally->is_blocked)
        return false;
    if (is_answered(wait, tally))
        return true;
    return checks_once(wait) && !tally->awaits_probes;
}

static void decide(struct waiter *wait, const struct verdicts *verdicts, bool may_probe)
{
    if (wait->is_blocked)
        wait->pacing.blocked_until = clock_now();
    struct tally tally = tally_verdicts(wait, verdicts);
    wait->is_blocked = tally.is_blocked;
    wait->pacing.upsets_webhook = tally.upsets_webhook;
    wait->pacing.fix_is_watched = fix_is_watched(verdicts);
    if (tally.is_blocked)
        note_blocked(wait, verdicts, &tally);

    if (has_failed(wait, &tally))
        wait->state.done = true;
    else if (is_answered(wait, &tally))
        count_pass(wait, verdicts);
    else if (!wait->round && may_probe)
        start_round(wait, verdicts, &tally);
}

/* Only a wait that was long enough to outlast a doubt may set that doubt aside. */
static bool is_nearly_out_of_time(const struct waiter *wait)
{
    if (wait->spec->timeout < TIME_TO_REGISTER)
        return false;
    return wait->client->deadline - clock_now() < TIME_TO_CONFIRM;
}

static void judge_and_decide(struct waiter *wait, bool may_probe)
{
    struct cache *cache = &wait->watcher.cache;
    struct judge_context judge = {
        .arena = arena_new(),
        .cache = cache,
        .controller_cache = wait->controller_client ? &wait->controller_watcher.cache : NULL,
        .results_by_target = &wait->results_by_target,
        .has_metrics = !wait->lacks_metrics,
        .is_nearly_out_of_time = is_nearly_out_of_time(wait),
    };
    struct verdicts verdicts = check_readiness(&judge);
    if (!cache->incomplete) {
        wait_status_free(wait->state.status);
        wait->state.status = wait_status_new(&verdicts, cache, &wait->results_by_target);
        decide(wait, &verdicts, may_probe);
    }
    arena_free(judge.arena);
}

/* Returns whether anything is new, in either cluster. */
static bool refresh(struct waiter *wait)
{
    bool changed = watcher_refresh(&wait->watcher);
    if (!wait->controller_client)
        return changed;
    bool controller_changed = watcher_refresh(&wait->controller_watcher);
    return changed || controller_changed;
}

static bool is_loading(const struct waiter *wait)
{
    return watcher_is_loading(&wait->watcher) || watcher_is_loading(&wait->controller_watcher);
}

static void end_if_unusable(struct waiter *wait, const struct watcher *watcher)
{
    if (!watcher->fatal.message[0])
        return;
    wait->state.done = true;
    wait->state.fatal = watcher->fatal;
    wait->state.fatal_status = watcher->fatal_status;
    wait->state.fatal_client = watcher->client;
}

/* Takes in what has arrived, and judges again if anything is new or a round is due. */
static void take_news(struct waiter *wait, millis now)
{
    struct watcher *watcher = &wait->watcher;
    if (wait->round && wait->round->done)
        take_round(wait);

    bool changed = refresh(wait);
    bool is_settling = changed && watcher->follows;
    if (changed)
        wait->pacing.changed_at = now;
    if (is_settling)
        wait->next_round_at = MIN(wait->next_round_at, now + SETTLING_TIME);

    bool is_due = round_is_due(wait, now);
    if (changed || is_due)
        wait->must_judge = true;
    if (wait->must_judge && !is_loading(wait)) {
        wait->must_judge = false;
        judge_and_decide(wait, !is_settling || is_due);
    }

    end_if_unusable(wait, &wait->controller_watcher);
    end_if_unusable(wait, watcher);
}

/* Whether the wait's next step follows from a reply, and not from the time. */
static bool awaits_reply(const struct waiter *wait)
{
    if (wait->round || checks_once(wait))
        return true;
    return wait->watcher.cache.incomplete || is_loading(wait);
}

millis wait_advance(struct waiter *wait)
{
    millis now = clock_now();
    if (!wait->state.done && now >= wait->next_pass_at)
        take_news(wait, now);
    if (wait->state.done)
        return NEVER;
    if (now < wait->next_pass_at)
        return wait->next_pass_at;

    millis due = watcher_request(&wait->watcher);
    if (wait->controller_client) {
        if (wait->watcher.follows)
            wait->controller_watcher.follows = true;
        millis controller_due = watcher_request(&wait->controller_watcher);
        due = MIN(due, controller_due);
    }
    return awaits_reply(wait) ? due : MIN(due, wait->next_round_at);
}
