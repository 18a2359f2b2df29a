#include "cmd/crdwait/apply.h"

#include "cmd/crdwait/apply_loop.h"
#include "cmd/crdwait/contexts.h"
#include "cmd/crdwait/gather/apply.h"
#include "cmd/crdwait/gather/other_contexts.h"
#include "cmd/crdwait/report/applied.h"
#include "common/base/allowance.h"
#include "common/base/signals.h"

struct apply {
    struct run *run;
    struct wait_spec *spec;
    const struct apply_flags *flags;
    struct client *client, *controller_client;
    struct documents documents;
    struct findings findings;

    struct wait_spec watched; /* the flags alone, for the judges of the watcher's cache */
    struct watcher watcher;
    struct arena *plan_arena;
    struct bundle bundle;
};

static void note_hooks(struct apply *apply, const struct documents *hooks)
{
    struct arena *arena = apply->run->arena;
    FOR_EACH (hook, hooks) {
        struct finding *finding = finding_add(
            arena, &apply->findings, &HELM_HOOK_SKIPPED, object_ref_of(arena, NULL, hook->object),
            "It is a Helm hook, so it is skipped: only Helm knows when to run it.");
        finding->location = document_location(hook, NULL);
        finding->group_key = finding->message;
    }
}

static bool select_documents(struct apply *apply, const struct documents *input)
{
    struct run *run = apply->run;
    struct documents hooks = {0};
    struct error err;
    if (!bundle_select(run->arena, input, apply->flags->only_crds, &apply->documents, &hooks, &err))
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    /* What the last wait would refuse is refused now. */
    if (!spec_add_documents(run->arena, &(struct wait_spec){0}, &apply->documents, false, &err))
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    if (!apply->documents.count && hooks.count)
        return run_fail(run, &BAD_INPUT, "there is nothing to apply but Helm's hooks");
    if (!apply->documents.count)
        return run_fail(run, &BAD_INPUT,
                        "there is no CRD to apply; render the chart with --include-crds");
    note_hooks(apply, &hooks);
    return true;
}

static bool connect_client(struct apply *apply)
{
    struct wait_spec *spec = apply->spec;
    apply->client = run_connect(apply->run);
    if (!apply->client || !connect_to_controller(apply->run, spec, &apply->controller_client))
        return false;
    spec->started_at = clock_now();
    apply->client->deadline = spec->started_at + spec_time_limit(spec);
    if (spec->timeout)
        apply->client->retry_for = NEVER;
    return true;
}

/* Returns whether the cache held all that the plan depends on. */
static bool try_to_plan(struct apply *apply)
{
    struct cache *cache = &apply->watcher.cache;
    struct arena *arena = apply->plan_arena;
    arena_reset(arena);
    struct judge_context judge = {.arena = arena, .cache = cache};
    struct findings findings = {0};
    cache->incomplete = !cache->discovery;
    cache_crd_index(cache);
    live_configs(arena, cache);
    if (cache->incomplete)
        return false;

    struct bundle bundle =
        bundle_of(arena, &apply->documents, cache->discovery, cache->namespace, &findings);
    plan_needs(&judge, &bundle, &findings);
    plan_waves(&bundle);
    check_destinations(&judge, &bundle, &findings);
    check_terminating_crds(&judge, &bundle, &findings);
    if (cache->incomplete)
        return false;
    apply->bundle = bundle;
    findings_copy(apply->run->arena, &apply->findings, &findings);
    return true;
}

static bool fail_to_reach(struct apply *apply)
{
    const struct watcher *watcher = &apply->watcher;
    const char *cause = text_or(watcher->fatal.message, apply->client->outage.message);
    return run_fail_request(apply->run, watcher->fatal_status,
                            text_or(cause, "the timeout came first; raise --timeout"),
                            "read the cluster");
}

static bool plan(struct apply *apply)
{
    struct watcher *watcher = &apply->watcher;
    while (!try_to_plan(apply)) {
        do {
            millis due = watcher_request(watcher);
            if (watcher->fatal.message[0] || client_is_stopped(apply->client))
                return fail_to_reach(apply);
            loop_step(MIN(due, apply->client->deadline));
        } while (!watcher_refresh(watcher));
    }
    return true;
}

static void check_stored_objects(struct apply *apply)
{
    const struct collection *index = cache_crd_index(&apply->watcher.cache);
    struct steps live = {0};
    FOR_EACH (step, &apply->bundle.steps) {
        bool is_new = collection_is_known(index) && !map_has(&index->objects, (*step)->ref.name);
        if (step_is(*step, &CRDS) && !is_new)
            VEC_ADD(apply->plan_arena, &live, *step);
    }
    check_crd_changes(apply->run->arena, apply->client, &live, apply->flags, &apply->findings);
}

/* Returns whether the run may go on. */
static bool report_findings(struct apply *apply)
{
    struct report *report = &apply->run->report;
    allow_flags_widen(report->arena, &apply->findings);
    report_add(report, &apply->findings);
    apply->findings = (struct findings){0};
    return report_exit_code(report) == EXIT_HOLDS && !signal_received();
}

static void explain_unfinished(struct apply *apply)
{
    if (apply->watcher.fatal.message[0] || apply->client->outage.message[0])
        fail_to_reach(apply);
    bool is_explained = report_exit_code(&apply->run->report) != EXIT_HOLDS || signal_received();
    if (is_explained)
        return;
    struct finding *finding = finding_add(apply->run->arena, &apply->findings, &APPLY_UNFINISHED,
                                          (struct object_ref){0}, "Not every object was applied.");
    finding->advice = "Put right what the notes say, or raise --timeout.";
    report_findings(apply);
}

static void write_all(struct apply *apply)
{
    struct gates gates = {.run = apply->run,
                          .client = apply->client,
                          .controller_client = apply->controller_client,
                          .spec = apply->spec};
    report_flush(&apply->run->report);
    apply->bundle.has_begun = true;
    apply->client->waits_for_server = apply->spec->timeout > 0;
    apply_steps(&gates, &apply->watcher, &apply->bundle, apply->flags, &apply->findings);
    report_findings(apply);
    if (!bundle_is_applied(&apply->bundle))
        explain_unfinished(apply);
}

/* Every object has just been stored, so one of each custom type is enough to try again. */
static void add_bundle_to_spec(struct apply *apply)
{
    struct arena *arena = apply->run->arena;
    struct documents documents = {0};
    struct map types = {0};
    FOR_EACH (each, &apply->bundle.steps) {
        const struct step *step = *each;
        bool is_new = map_add_key(arena, &types, object_key(arena, step->group, step->ref.kind));
        if (is_new || !step->is_custom)
            VEC_ADD(arena, &documents, *step->document);
    }
    struct error err;
    apply->spec->follows_apply = true;
    spec_add_documents(arena, apply->spec, &documents, false, &err);
}

/* Returns whether the bundle is applied. */
static bool plan_and_write(struct apply *apply)
{
    struct report *report = &apply->run->report;
    if (!plan(apply))
        return false;
    check_stored_objects(apply);
    bool may_go_on = report_findings(apply);
    if (may_go_on && apply->flags->is_dry_run)
        say_waves(report, &apply->bundle);
    else if (may_go_on)
        write_all(apply);
    report_applied(report, &apply->bundle, apply->flags, apply->spec);
    if (!apply->bundle.has_begun || !bundle_is_applied(&apply->bundle))
        return false;
    add_bundle_to_spec(apply);
    return report_exit_code(report) == EXIT_HOLDS;
}

void apply_bundle(struct run *run, struct wait_spec *spec, const struct apply_flags *flags,
                  const struct documents *input)
{
    struct apply apply = {.run = run, .spec = spec, .flags = flags};
    if (!select_documents(&apply, input) || !connect_client(&apply))
        return;
    if (flags->only_crds)
        apply.documents = without_crds_of_helm(run->arena, apply.client, input, &apply.documents,
                                               &apply.findings);
    apply.watched = (struct wait_spec){
        .stage = spec->stage,
        .timeout = spec->timeout,
        .required_webhooks = spec->required_webhooks,
        .controllers = spec->controllers,
        .allowed = spec->allowed,
    };
    apply.plan_arena = arena_new();
    watcher_init(&apply.watcher, apply.client, &apply.watched);
    bool is_applied = plan_and_write(&apply);
    watcher_free(&apply.watcher);
    if (is_applied && apply.bundle.steps.count)
        wait_with_client(run, spec, apply.client);
    bundle_free(&apply.bundle);
    arena_free(apply.plan_arena);
}
