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
    round->finished_at = clock_now();
    FOR_EACH (entry, &round->results_by_target) {
        struct probe_results *results = entry->value;
        results->metered = round->metered;
        results->calls = counters_since(results->arena, &round->before, &round->counters);
        results->finished_at = round->finished_at;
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
    if (!counters.started_at)
        round->lacks_metrics = true;
    return counters;
}

static void on_counters_after(void *context, const struct kube_reply *reply)
{
    struct probe_round *round = context;
    round->counters = take_counters(round, reply);
    finish(round);
}

static void on_run_done(void *context)
{
    struct probe_round *round = context;
    round->open_runs--;
    if (round->open_runs)
        return;
    if (round->before.started_at)
        read_counters(round, on_counters_after);
    else
        finish(round);
}

static void start_runs(struct probe_round *round)
{
    round->open_runs = round->runs.count;
    FOR_EACH (run, &round->runs)
        probe_run_start(*run);
}

static void on_counters_before(void *context, const struct kube_reply *reply)
{
    struct probe_round *round = context;
    round->before = take_counters(round, reply);
    start_runs(round);
}

static struct probe copy_probe(struct arena *arena, const struct probe *probe)
{
    struct probe copy = {.kind = probe->kind,
                         .user_object = probe->user_object,
                         .selector = text_copy(arena, probe->selector)};
    copy.attributes.namespace = text_copy(arena, probe->attributes.namespace);
    FOR_EACH (label, &probe->attributes.labels)
        VEC_ADD(arena, &copy.attributes.labels,
                (struct label){.key = text_copy(arena, label->key),
                               .value = text_copy(arena, label->value)});
    return copy;
}

/* Validating webhooks are called side by side, so of several, none is the last. */
static const char *last_webhook(const struct hooks *hooks)
{
    const struct hook *last = NULL;
    FOR_EACH (hook, hooks) {
        if (!hook->webhook)
            continue;
        if (last && last->type == HOOK_VALIDATING)
            return NULL;
        last = hook;
    }
    return last ? last->name : NULL;
}

static void add_run(struct probe_round *round, struct arena *arena, const struct verdict *verdict,
                    const struct probe *probe, struct probe_reply *reply)
{
    const struct target *target = &verdict->target;
    const char *version = probe->attributes.version;
    struct probe_run *run = NEW(round->arena, struct probe_run);
    *run = (struct probe_run){
        .arena = arena,
        .client = round->client,
        .resource = resource_copy(arena, &target->resource),
        .probe = copy_probe(arena, probe),
        .reply = reply,
        .calls_webhooks = verdict->plan.hooks.count || verdict->plan.hooks_unknown,
        .last_webhook = text_copy(arena, last_webhook(&verdict->plan.hooks)),
        .is_in_stand_in = probe->attributes.future_labels.count > 0,
        .on_done = on_run_done,
        .context = round,
    };
    run->resource.version = text_copy(arena, version);
    if (target->live_crd && probe->kind == PROBE_SYNTHETIC)
        run->schema = text_copy(round->arena, map_get(&target->live_crd->schemas, version));
    VEC_ADD(round->arena, &round->runs, run);
}

/* Repairs take many requests, so a repaired object is used again until its CRD or plan changes. */
static void keep_repairs(struct probe_results *results, const struct probe_results *earlier)
{
    if (!earlier || !text_equal(earlier->fingerprint, results->fingerprint))
        return;
    for (size_t i = 0; i < results->reply_count; i++) {
        results->replies[i].object = value_copy(results->arena, earlier->replies[i].object);
        results->replies[i].is_beyond_repair = earlier->replies[i].is_beyond_repair;
        results->replies[i].is_stored_copy = earlier->replies[i].is_stored_copy;
    }
}

void probe_round_add(struct probe_round *round, const struct verdict *verdict,
                     const struct probe_results *earlier)
{
    const struct target *target = &verdict->target;
    const struct probe_plan *plan = &verdict->plan;
    struct arena *arena = arena_new();
    struct probe_results *results = NEW(arena, struct probe_results);
    *results = (struct probe_results){
        .arena = arena,
        .fingerprint = text_copy(arena, plan->fingerprint),
        .replies = NEW_ARRAY(arena, struct probe_reply, plan->count),
        .reply_count = plan->count,
        .without_controller = verdict->controller.holds_the_wait,
    };
    map_set(round->arena, &round->results_by_target, text_copy(arena, target->label), results);
    if (verdict->wants_metrics)
        round->metered = true;
    if (target->live_crd)
        keep_repairs(results, earlier);
    for (size_t i = 0; i < plan->count; i++)
        add_run(round, arena, verdict, &plan->items[i], &results->replies[i]);
}

void probe_round_start(struct probe_round *round, const struct probe_round *previous)
{
    if (!round->metered) {
        start_runs(round);
    } else if (previous && previous->counters.started_at) {
        round->before = counters_copy(round->arena, &previous->counters);
        start_runs(round);
    } else {
        read_counters(round, on_counters_before);
    }
}

void probe_round_free(struct probe_round *round)
{
    if (!round)
        return;
    kube_cancel(round->call);
    FOR_EACH (run, &round->runs)
        probe_run_cancel(*run);
    FOR_EACH (entry, &round->results_by_target)
        probe_results_free(entry->value);
    arena_free(round->arena);
}
