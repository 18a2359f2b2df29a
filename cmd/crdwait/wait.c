#include "cmd/crdwait/wait.h"

#define SHORTEST_PAUSE 200
#define LONGEST_PAUSE (2 * SECOND)
/* The server's admission chain hears of a change at about the time that we do. Let it be first. */
#define SETTLING_TIME 25
/* A target that passed longer ago than this, while others were awaited, is tried once more. */
#define PROOF_LIFETIME SECOND
#define PAUSE_BETWEEN_PASSES 250

void wait_init(struct wait *wait, struct client *client, const struct wait_spec *spec)
{
    *wait = (struct wait){.passes_wanted = 1, .proof_arena = arena_new(), .must_judge = true};
    watcher_init(&wait->watcher, client, spec);
}

void wait_stop(struct wait *wait)
{
    if (!wait->proof_arena)
        return;
    probe_round_free(wait->round);
    probe_round_free(wait->last_round);
    FOR_EACH (entry, &wait->results_by_target)
        arena_free(((struct probe_results *)entry->value)->arena);
    arena_free(wait->proof_arena);
    watcher_free(&wait->watcher);
    wait->round = wait->last_round = NULL;
    wait->results_by_target = (struct map){0};
    wait->proof_arena = NULL;
}

/* Each pass of --stable starts from nothing on a new connection, which may reach another server. */
static void start_next_pass(struct wait *wait)
{
    struct client *client = wait->watcher.client;
    const struct wait_spec *spec = wait->watcher.cache.spec;
    wait_stop(wait);
    http_reconnect();
    watcher_init(&wait->watcher, client, spec);
    wait->proof_arena = arena_new();
    wait->must_judge = true;
    wait->next_pass_at = clock_now() + PAUSE_BETWEEN_PASSES;
    wait->next_round_at = 0;
}

/*
 * The pause grows with the round's cost, so that a large cluster or a slow one is not hammered, and
 * with the time that nothing has changed, if a watch would tell of the cure.
 */
static void take_round(struct wait *wait)
{
    struct probe_round *round = wait->round;
    FOR_EACH (entry, &round->results_by_target) {
        struct probe_results *old = map_get(&wait->results_by_target, entry->key);
        map_set(wait->proof_arena, &wait->results_by_target, entry->key, entry->value);
        arena_free(old ? old->arena : NULL);
    }
    round->results_by_target = (struct map){0};
    millis now = clock_now();

    millis pause =
        MAX(now - round->started_at, wait->fix_is_watched ? (now - wait->changed_at) / 20 : 0);
    wait->next_round_at = now + MIN(MAX(pause, SHORTEST_PAUSE), LONGEST_PAUSE);
    wait->lacks_metrics |= round->lacks_metrics;
    probe_round_free(wait->last_round);
    wait->last_round = round;
    wait->round = NULL;
    wait->must_judge = true;
}

static bool is_settled(const struct wait_spec *spec, const struct verdict *verdict)
{
    return !verdict->awaits_probes && verdict_blockers(spec, verdict) == verdict->permanent_errors;
}

/* A watch tells when a controller or a webhook configuration appears, so those need no polling. */
static bool needs_dry_runs(const struct wait_spec *spec, const struct verdict *verdict)
{
    FOR_EACH (finding, &verdict->findings)
        if (finding_blocks(spec, finding) && finding->type != &CONTROLLER_UNAVAILABLE &&
            finding->type != &CONTROLLER_UNCHECKED && finding->type != &WEBHOOK_MISSING)
            return true;
    return verdict->awaits_probes;
}

static bool fix_is_watched(const struct verdicts *verdicts)
{
    FOR_EACH (verdict, verdicts)
        FOR_EACH (finding, &verdict->findings)
            if (finding->type == &WEBHOOK_NO_ENDPOINTS ||
                finding->type == &WEBHOOK_SERVICE_MISSING || finding->type == &WEBHOOK_CA_EMPTY)
                return true;
    return false;
}

struct tally {
    size_t unsettled, blocked, unproved, unadmitted, stale;
    bool ends_wait;
};

static bool is_stale(const struct wait *wait, const struct verdict *verdict)
{
    const struct probe_results *results = map_get(&wait->results_by_target, verdict->target.label);
    return verdict->is_probed && results && clock_now() - results->finished_at > PROOF_LIFETIME;
}

static struct tally count(const struct wait *wait, const struct verdicts *verdicts)
{
    const struct wait_spec *spec = wait->watcher.cache.spec;
    struct tally tally = {0};
    FOR_EACH (verdict, verdicts) {
        tally.unsettled += !is_settled(spec, verdict);
        tally.blocked += !verdict->awaits_probes && verdict_blockers(spec, verdict) > 0;
        tally.unproved += verdict->awaits_probes;
        tally.unadmitted += needs_dry_runs(spec, verdict);
        tally.stale += !wait->once && is_stale(wait, verdict);
        tally.ends_wait |= verdict->ends_wait;
    }
    return tally;
}

static void start_round(struct wait *wait, const struct verdicts *verdicts,
                        const struct tally *tally)
{
    const struct wait_spec *spec = wait->watcher.cache.spec;
    bool is_due = !wait->once && clock_now() >= wait->next_round_at;
    struct probe_round *round = probe_round_new(wait->watcher.client);
    FOR_EACH (verdict, verdicts)
        if (verdict->is_probed && (verdict->awaits_probes || !tally->unsettled ||
                                   (is_due && needs_dry_runs(spec, verdict))))
            probe_round_add(round, verdict,
                            map_get(&wait->results_by_target, verdict->target.label));
    if (!round->runs.count) {
        probe_round_free(round);
        wait->next_round_at = is_due ? NEVER : wait->next_round_at;
        return;
    }
    probe_round_start(round, wait->last_round);
    wait->round = round;
}

static void decide(struct wait *wait, const struct verdicts *verdicts, bool may_probe)
{
    struct tally tally = count(wait, verdicts);
    bool is_answered = !tally.unsettled && !tally.stale && !wait->round;
    wait->watcher.follows |= tally.blocked && !wait->once;
    wait->fix_is_watched = fix_is_watched(verdicts);
    if (tally.blocked)
        wait->passes = 0;
    if (wait->on_admitted && tally.blocked && !tally.unadmitted && !wait->was_admitted) {
        wait->was_admitted = true;
        wait->on_admitted(wait->context, wait, verdicts);
    }

    if (tally.ends_wait || (tally.blocked && (is_answered || (wait->once && !tally.unproved)))) {
        wait->done = true;
    } else if (is_answered && ++wait->passes < wait->passes_wanted) {
        start_next_pass(wait);
    } else if (is_answered) {
        wait->done = true;
        if (wait->on_admitted)
            wait->on_admitted(wait->context, wait, verdicts);
    } else if (!wait->round && may_probe) {
        start_round(wait, verdicts, &tally);
    }
}

static void judge_and_decide(struct wait *wait, bool may_probe)
{
    struct cache *cache = &wait->watcher.cache;
    struct judge_context judge = {arena_new(), cache, &wait->results_by_target,
                                  !wait->lacks_metrics};
    struct verdicts verdicts = check_readiness(&judge);
    if (!cache->incomplete) {
        wait_status_free(wait->status);
        wait->status = wait_status_new(&verdicts, cache, &wait->results_by_target);
        decide(wait, &verdicts, may_probe);
    }
    arena_free(judge.arena);
}

millis wait_advance(struct wait *wait)
{
    struct watcher *watcher = &wait->watcher;
    millis now = clock_now();
    if (wait->done || now < wait->next_pass_at)
        return wait->done ? NEVER : wait->next_pass_at;

    if (wait->round && wait->round->done)
        take_round(wait);
    bool changed = watcher_refresh(watcher), settles = changed && watcher->follows;
    wait->changed_at = changed ? now : wait->changed_at;
    if (settles)
        wait->next_round_at = MIN(wait->next_round_at, now + SETTLING_TIME);
    bool is_due = !wait->round && !wait->once && now >= wait->next_round_at;
    wait->must_judge |= changed || is_due;
    if (wait->must_judge && !watcher_is_loading(watcher)) {
        wait->must_judge = false;
        judge_and_decide(wait, !settles || is_due);
    }
    wait->done |= watcher->fatal.message[0] != '\0';
    if (wait->done || now < wait->next_pass_at)
        return wait->done ? NEVER : wait->next_pass_at;

    millis due = watcher_request(watcher);
    bool awaits_reply =
        wait->round || wait->once || watcher->cache.incomplete || watcher_is_loading(watcher);
    return awaits_reply ? due : MIN(due, wait->next_round_at);
}
