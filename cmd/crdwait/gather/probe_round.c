#include "cmd/crdwait/gather/probe_round.h"

struct probe_round *probe_round_new(struct client *client)
{
    struct arena *arena = arena_new();
    struct probe_round *round = NEW(arena, struct probe_round);
    round->arena = arena;
    round->client = client;
    round->started_at = clock_now();
    return round;
}

static void finish(struct probe_round *round)
{
    FOR_EACH (entry, &round->results_by_target) {
        struct probe_results *results = entry->value;
        results->metered = round->metered;
        results->calls = counters_since(results->arena, &round->before, &round->counters);
        results->finished_at = clock_now();
    }
    round->done = true;
}

static void read_counters(struct probe_round *round, kube_callback *callback)
{
    struct kube_request request = {.path = "/metrics", .accept = ACCEPT_TEXT};
    round->call = kube_send(round->client, &request, callback, round);
}

static struct counters take_counters(struct probe_round *round, const struct kube_reply *reply)
{
    struct counters counters = counters_parse(round->arena, reply->text);
    round->call = NULL;
    round->lacks_metrics |= !counters.started_at;
    return counters;
}

static void on_counters_after(void *context, const struct kube_reply *reply)
{
    struct probe_round *round = context;
    round->counters = take_counters(round, reply);
    finish(round);
}

static void on_trial_done(void *context)
{
    struct probe_round *round = context;
    if (--round->open_runs)
        return;
    if (round->before.started_at)
        read_counters(round, on_counters_after);
    else
        finish(round);
}

static void start_trials(struct probe_round *round)
{
    round->open_runs = round->runs.count;
    FOR_EACH (run, &round->runs)
        probe_run_start(*run);
}

static void on_counters_before(void *context, const struct kube_reply *reply)
{
    struct probe_round *round = context;
    round->before = take_counters(round, reply);
    start_trials(round);
}

static struct probe copy_probe(struct arena *arena, const struct probe *probe)
{
    struct probe copy = {probe->kind, .user_object = probe->user_object,
                         .selector = text_copy(arena, probe->selector)};
    copy.attributes.namespace = text_copy(arena, probe->attributes.namespace);
    FOR_EACH (label, &probe->attributes.labels)
        VEC_ADD(arena, &copy.attributes.labels,
                (struct label){text_copy(arena, label->key), text_copy(arena, label->value)});
    return copy;
}

void probe_round_add(struct probe_round *round, const struct verdict *verdict,
                     const struct probe_results *earlier)
{
    const struct target *target = &verdict->target;
    struct arena *arena = arena_new();
    struct probe_results *results = NEW(arena, struct probe_results);
    results->arena = arena;
    results->fingerprint = text_copy(arena, verdict->plan.fingerprint);
    results->replies = NEW_ARRAY(arena, struct probe_reply, verdict->plan.count);
    results->reply_count = verdict->plan.count;
    results->without_controller = verdict->controller.holds_the_wait;
    map_set(round->arena, &round->results_by_target, text_copy(arena, target->label), results);
    round->metered |= verdict->wants_metrics;

    for (size_t i = 0; i < verdict->plan.count; i++) {
        const struct probe *probe = &verdict->plan.items[i];
        const char *version = probe->attributes.version;
        if (earlier && text_equal(earlier->fingerprint, results->fingerprint) && target->live_crd) {
            results->replies[i].object = value_copy(arena, earlier->replies[i].object);
            results->replies[i].is_beyond_repair = earlier->replies[i].is_beyond_repair;
        }
        struct probe_run *run = NEW(round->arena, struct probe_run);
        *run = (struct probe_run){
            .arena = arena,
            .client = round->client,
            .resource = resource_copy(arena, &target->resource),
            .probe = copy_probe(arena, probe),
            .schema = target->live_crd && probe->kind == PROBE_SYNTHETIC
                          ? text_copy(round->arena, map_get(&target->live_crd->schemas, version))
                          : NULL,
            .reply = &results->replies[i],
            .on_done = on_trial_done,
            .context = round,
        };
        run->resource.version = text_copy(arena, version);
        VEC_ADD(round->arena, &round->runs, run);
    }
}

void probe_round_start(struct probe_round *round, const struct probe_round *previous)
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

void probe_round_free(struct probe_round *round)
{
    if (!round)
        return;
    kube_cancel(round->call);
    FOR_EACH (run, &round->runs)
        probe_run_cancel(*run);
    FOR_EACH (entry, &round->results_by_target)
        arena_free(((struct probe_results *)entry->value)->arena);
    arena_free(round->arena);
}
