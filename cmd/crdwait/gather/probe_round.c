#include "cmd/crdwait/gather/probe_round.h"

struct round *round_new(struct client *client)
{
    struct arena *arena = arena_new();
    struct round *round = NEW(arena, struct round);
    round->arena = arena;
    round->client = client;
    round->started_at = clock_now();
    return round;
}

static void finish(struct round *round)
{
    FOR_EACH (entry, &round->proofs) {
        struct proof *proof = entry->value;
        proof->metered = round->metered;
        proof->calls = counters_since(proof->arena, &round->before, &round->counters);
        proof->finished_at = clock_now();
    }
    round->done = true;
}

static void read_counters(struct round *round, kube_callback *callback)
{
    struct kube_request request = {.path = "/metrics", .accept = ACCEPT_TEXT};
    round->call = kube_send(round->client, &request, callback, round);
}

static struct counters take_counters(struct round *round, const struct kube_reply *reply)
{
    struct counters counters = counters_parse(round->arena, reply->text);
    round->call = NULL;
    round->lacks_metrics |= !counters.started_at;
    return counters;
}

static void on_counters_after(void *context, const struct kube_reply *reply)
{
    struct round *round = context;
    round->counters = take_counters(round, reply);
    finish(round);
}

static void on_trial_done(void *context)
{
    struct round *round = context;
    if (--round->open_trials)
        return;
    if (round->before.started_at)
        read_counters(round, on_counters_after);
    else
        finish(round);
}

static void start_trials(struct round *round)
{
    round->open_trials = round->trials.count;
    FOR_EACH (trial, &round->trials)
        trial_start(*trial);
}

static void on_counters_before(void *context, const struct kube_reply *reply)
{
    struct round *round = context;
    round->before = take_counters(round, reply);
    start_trials(round);
}

static struct probe copy_probe(struct arena *arena, const struct probe *probe)
{
    struct probe copy = {probe->kind, .sample = probe->sample,
                         .selector = text_copy(arena, probe->selector)};
    copy.situation.namespace = text_copy(arena, probe->situation.namespace);
    FOR_EACH (label, &probe->situation.labels)
        VEC_ADD(arena, &copy.situation.labels,
                (struct label){text_copy(arena, label->key), text_copy(arena, label->value)});
    return copy;
}

void round_add(struct round *round, const struct verdict *verdict, const struct proof *earlier)
{
    const struct target *target = &verdict->target;
    struct arena *arena = arena_new();
    struct proof *proof = NEW(arena, struct proof);
    proof->arena = arena;
    proof->fingerprint = text_copy(arena, verdict->plan.fingerprint);
    proof->replies = NEW_ARRAY(arena, struct probe_reply, verdict->plan.count);
    proof->reply_count = verdict->plan.count;
    proof->without_controller = verdict->controller.holds_the_wait;
    map_set(round->arena, &round->proofs, text_copy(arena, target->label), proof);
    round->metered |= verdict->wants_metrics;

    for (size_t i = 0; i < verdict->plan.count; i++) {
        const struct probe *probe = &verdict->plan.items[i];
        const char *version = probe->situation.version;
        if (earlier && text_equal(earlier->fingerprint, proof->fingerprint) && target->definition) {
            proof->replies[i].object = value_copy(arena, earlier->replies[i].object);
            proof->replies[i].is_beyond_repair = earlier->replies[i].is_beyond_repair;
        }
        struct trial *trial = NEW(round->arena, struct trial);
        *trial = (struct trial){
            .arena = arena,
            .client = round->client,
            .resource = resource_copy(arena, &target->resource),
            .probe = copy_probe(arena, probe),
            .schema = target->definition && probe->kind == PROBE_MADE_UP
                          ? text_copy(round->arena, map_get(&target->definition->schemas, version))
                          : NULL,
            .reply = &proof->replies[i],
            .on_done = on_trial_done,
            .context = round,
        };
        trial->resource.version = text_copy(arena, version);
        VEC_ADD(round->arena, &round->trials, trial);
    }
}

void round_start(struct round *round, const struct round *previous)
{
    if (round->metered && previous && previous->counters.started_at) {
        struct counters zero = {.started_at = previous->counters.started_at};
        round->before.calls = counters_since(round->arena, &zero, &previous->counters);
        round->before.started_at = text_copy(round->arena, zero.started_at);
    }
    if (round->metered && !round->before.started_at)
        read_counters(round, on_counters_before);
    else
        start_trials(round);
}

void round_free(struct round *round)
{
    if (!round)
        return;
    kube_cancel(round->call);
    FOR_EACH (trial, &round->trials)
        trial_cancel(*trial);
    FOR_EACH (entry, &round->proofs)
        arena_free(((struct proof *)entry->value)->arena);
    arena_free(round->arena);
}
