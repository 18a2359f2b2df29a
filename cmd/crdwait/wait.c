#include "cmd/crdwait/wait.h"

#define SHORTEST_PAUSE 200
#define LONGEST_PAUSE (2 * SECOND)
/* The server's admission chain hears of a change at about the time that we do. Let it be first. */
#define SETTLING_TIME 25
/* A target that passed longer ago than this, while others were awaited, is tried once more. */
#define PROOF_LIFETIME SECOND
#define PAUSE_BETWEEN_PASSES 250

void wait_init(struct wait *wait, struct client *client, const struct wishes *wishes)
{
    *wait = (struct wait){.passes_wanted = 1, .proof_arena = arena_new(), .must_judge = true};
    cluster_init(&wait->cluster, client, wishes);
}

void wait_stop(struct wait *wait)
{
    if (!wait->proof_arena)
        return;
    round_free(wait->round);
    round_free(wait->last_round);
    FOR_EACH (entry, &wait->proofs)
        arena_free(((struct proof *)entry->value)->arena);
    arena_free(wait->proof_arena);
    cluster_free(&wait->cluster);
    wait->round = wait->last_round = NULL;
    wait->proofs = (struct map){0};
    wait->proof_arena = NULL;
}

/* Each pass of --stable starts from nothing on a new connection, which may reach another server. */
static void start_next_pass(struct wait *wait)
{
    struct client *client = wait->cluster.client;
    const struct wishes *wishes = wait->cluster.facts.wishes;
    wait_stop(wait);
    http_reconnect();
    cluster_init(&wait->cluster, client, wishes);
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
    struct round *round = wait->round;
    FOR_EACH (entry, &round->proofs) {
        struct proof *old = map_get(&wait->proofs, entry->key);
        map_set(wait->proof_arena, &wait->proofs, entry->key, entry->value);
        arena_free(old ? old->arena : NULL);
    }
    round->proofs = (struct map){0};
    millis now = clock_now();

    millis pause =
        MAX(now - round->started_at, wait->cure_is_watched ? (now - wait->changed_at) / 20 : 0);
    wait->next_round_at = now + MIN(MAX(pause, SHORTEST_PAUSE), LONGEST_PAUSE);
    wait->lacks_metrics |= round->lacks_metrics;
    round_free(wait->last_round);
    wait->last_round = round;
    wait->round = NULL;
    wait->must_judge = true;
}

static bool is_settled(const struct wishes *wishes, const struct verdict *verdict)
{
    return !verdict->awaits_proof && verdict_blockers(wishes, verdict) == verdict->lasting_blockers;
}

/* A watch tells when a controller or a webhook configuration appears, so those need no polling. */
static bool needs_dry_runs(const struct wishes *wishes, const struct verdict *verdict)
{
    FOR_EACH (finding, &verdict->findings)
        if (finding_blocks(wishes, finding) && finding->type != &CONTROLLER_UNAVAILABLE &&
            finding->type != &CONTROLLER_UNCHECKED && finding->type != &WEBHOOK_MISSING)
            return true;
    return verdict->awaits_proof;
}

static bool cure_is_watched(const struct verdicts *verdicts)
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
    const struct proof *proof = map_get(&wait->proofs, verdict->target.label);
    return verdict->is_probed && proof && clock_now() - proof->finished_at > PROOF_LIFETIME;
}

static struct tally count(const struct wait *wait, const struct verdicts *verdicts)
{
    const struct wishes *wishes = wait->cluster.facts.wishes;
    struct tally tally = {0};
    FOR_EACH (verdict, verdicts) {
        tally.unsettled += !is_settled(wishes, verdict);
        tally.blocked += !verdict->awaits_proof && verdict_blockers(wishes, verdict) > 0;
        tally.unproved += verdict->awaits_proof;
        tally.unadmitted += needs_dry_runs(wishes, verdict);
        tally.stale += !wait->once && is_stale(wait, verdict);
        tally.ends_wait |= verdict->ends_wait;
    }
    return tally;
}

static void start_round(struct wait *wait, const struct verdicts *verdicts,
                        const struct tally *tally)
{
    const struct wishes *wishes = wait->cluster.facts.wishes;
    bool is_due = !wait->once && clock_now() >= wait->next_round_at;
    struct round *round = round_new(wait->cluster.client);
    FOR_EACH (verdict, verdicts)
        if (verdict->is_probed && (verdict->awaits_proof || !tally->unsettled ||
                                   (is_due && needs_dry_runs(wishes, verdict))))
            round_add(round, verdict, map_get(&wait->proofs, verdict->target.label));
    if (!round->trials.count) {
        round_free(round);
        wait->next_round_at = is_due ? NEVER : wait->next_round_at;
        return;
    }
    round_start(round, wait->last_round);
    wait->round = round;
}

static void decide(struct wait *wait, const struct verdicts *verdicts, bool may_probe)
{
    struct tally tally = count(wait, verdicts);
    bool is_answered = !tally.unsettled && !tally.stale && !wait->round;
    wait->cluster.follows |= tally.blocked && !wait->once;
    wait->cure_is_watched = cure_is_watched(verdicts);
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

static void judge(struct wait *wait, bool may_probe)
{
    struct facts *facts = &wait->cluster.facts;
    struct judging judging = {arena_new(), facts, &wait->proofs, !wait->lacks_metrics};
    struct verdicts verdicts = judge_cluster(&judging);
    if (!facts->incomplete) {
        standing_free(wait->standing);
        wait->standing = standing_new(&verdicts, facts, &wait->proofs);
        decide(wait, &verdicts, may_probe);
    }
    arena_free(judging.arena);
}

millis wait_advance(struct wait *wait)
{
    struct cluster *cluster = &wait->cluster;
    millis now = clock_now();
    if (wait->done || now < wait->next_pass_at)
        return wait->done ? NEVER : wait->next_pass_at;

    if (wait->round && wait->round->done)
        take_round(wait);
    bool changed = cluster_refresh(cluster), settles = changed && cluster->follows;
    wait->changed_at = changed ? now : wait->changed_at;
    if (settles)
        wait->next_round_at = MIN(wait->next_round_at, now + SETTLING_TIME);
    bool is_due = !wait->round && !wait->once && now >= wait->next_round_at;
    wait->must_judge |= changed || is_due;
    if (wait->must_judge && !cluster_is_loading(cluster)) {
        wait->must_judge = false;
        judge(wait, !settles || is_due);
    }
    wait->done |= cluster->fatal.message[0] != '\0';
    if (wait->done || now < wait->next_pass_at)
        return wait->done ? NEVER : wait->next_pass_at;

    millis due = cluster_request(cluster);
    bool awaits_reply =
        wait->round || wait->once || cluster->facts.incomplete || cluster_is_loading(cluster);
    return awaits_reply ? due : MIN(due, wait->next_round_at);
}
