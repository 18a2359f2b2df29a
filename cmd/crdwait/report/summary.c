/* The report at the end of the waits: what holds, what does not, and why. */
#include "cmd/crdwait/report/report.h"

#include "common/base/log.h"
#include "common/base/signals.h"

static bool has_failing_target(const struct wait_state *state)
{
    return state->status && state->status->passing < state->status->targets.count;
}

/* Why the last status cannot be believed, or NULL if it can. */
static const char *connection_trouble(const struct context_view *view)
{
    const struct wait_state *state = view->state;
    if (state->fatal.message[0])
        return state->fatal.message;
    if (state->done)
        return NULL;
    if (view->client->outage.message[0])
        return view->client->outage.message;
    if (state->passes || has_failing_target(state))
        return NULL;
    return "the timeout came before all its answers; raise --timeout";
}

static void add_connection_trouble(struct arena *arena, const struct context_view *view,
                                   const char *trouble, struct findings *findings)
{
    finding_add(arena, findings, failure_type(view->state->fatal_status), (struct object_ref){0},
                "cannot check %s: %s", connection_describe(arena, view->client->connection),
                trouble);
}

static void add_target_findings(const struct overview *overview, const struct context_view *view,
                                struct findings *findings)
{
    struct arena *arena = overview->run->arena;
    const struct wait_state *state = view->state;
    /* A dry run that is still under way is no cause if the wait has ended or was passing. */
    bool reports_unanswered = !state->done && !state->passes;
    FOR_EACH (target, &state->status->targets) {
        FOR_EACH (finding, &target->findings) {
            if (finding->type == &DRY_RUN_UNANSWERED && !reports_unanswered)
                continue;
            struct finding *copy = finding_copy(arena, findings, finding);
            if (finding->type == &CRD_MISSING)
                explain_missing_crd(arena, &overview->search, target->sought,
                                    view->client->connection->context, copy);
        }
    }
}

static void add_findings(const struct overview *overview, const struct context_view *view,
                         struct findings *findings)
{
    struct arena *arena = overview->run->arena;
    const struct wait_state *state = view->state;
    add_target_findings(overview, view, findings);
    if (!state->done && state->passes) {
        struct finding *finding =
            finding_add(arena, findings, &NOT_STABLE, (struct object_ref){0},
                        "Only %d of the %d passes in a row were made before the timeout.",
                        (int)state->passes, (int)overview->spec->passes_wanted);
        finding->advice = "Raise --timeout, or lower --stable.";
    }
    FOR_EACH (check, &view->stored_checks)
        FOR_EACH (finding, &(*check)->findings)
            finding_copy(arena, findings, finding);
}

/* `context` is NULL in a run on one cluster, whose lines need not name it. */
static void say_targets(struct report *report, const struct context_view *view, const char *context)
{
    struct value *list = value_get(report->fields, "targets");
    const char *where = context ? text_format(report->arena, " in context %s", context) : "";
    FOR_EACH (target, &view->state->status->targets) {
        struct value *item = value_put_copy(report->arena, list, NULL, target->json);
        value_put_text(report->arena, item, "context", view->client->connection->context);
        if (!target->passes)
            continue;
        report_say(report, GREEN, "%s%s: %s", target->label, where, target->summary);
        FOR_EACH (detail, &target->details)
            report_say(report, PLAIN, "  %s", *detail);
    }
}

static void say_stored_checks(struct report *report, const struct wait_spec *spec,
                              const struct context_view *view)
{
    FOR_EACH (check, &view->stored_checks)
        report_say(report, PLAIN, "%s: tried %s, %zu with a finding",
                   resource_name(report->arena, &(*check)->resource),
                   text_count(report->arena, (*check)->checked, "stored object"),
                   (*check)->findings.count);
    bool has_passed = view->state->passes == spec->passes_wanted;
    if (spec->checks_stored_objects && has_passed && !view->stored_checks.count)
        report_say(report, PLAIN,
                   "No admission webhook applies, so stored objects were not tried.");
}

/* Returns the context's own result, as the JSON document words it. */
static const char *report_context(const struct overview *overview, const struct context_view *view)
{
    struct report *report = &overview->run->report;
    const char *context = overview->contexts.count > 1 ? view->client->connection->context : NULL;
    const char *trouble = connection_trouble(view);
    struct report own = {0};
    if (!trouble) {
        FOR_EACH (warning, &view->state->status->warnings)
            log_warning("%s", *warning);
        add_findings(overview, view, &own.findings);
        say_targets(report, view, context);
        say_stored_checks(report, overview->spec, view);
    } else if (!signal_received()) {
        add_connection_trouble(overview->run->arena, view, trouble, &own.findings);
    }
    FOR_EACH (finding, &own.findings)
        finding->context = context;
    report_add(report, &own.findings);

    if (signal_received() && !view->state->done)
        return "incomplete";
    report_weigh(report, &own.findings);
    return report_result(&own);
}

static const char *describe_result(struct arena *arena, const char *result, const char *stage)
{
    if (text_equal(result, "ok"))
        return stage;
    if (text_equal(result, "failed"))
        return text_format(arena, "not %s", stage);
    return "not fully checked";
}

static void say_conclusion(const struct overview *overview, const struct context_view *view,
                           const char *result)
{
    struct report *report = &overview->run->report;
    const struct wait_state *state = view->state;
    const char *stage = stage_names[overview->spec->stage];
    bool timed_out = !state->done && !signal_received();
    if (overview->contexts.count > 1)
        report_say(report, BOLD, "context %s: %s", view->client->connection->context,
                   describe_result(report->arena, result, stage));
    else if (timed_out && has_failing_target(state))
        report_say(report, BOLD, "Timed out after %s: %zu of %zu %s.",
                   duration_format(report->arena, clock_now() - overview->started_at),
                   state->status->passing, state->status->targets.count, stage);
}

void report_summary(const struct overview *overview)
{
    struct report *report = &overview->run->report;
    struct arena *arena = report->arena;
    value_put_text(arena, report->fields, "for", stage_names[overview->spec->stage]);
    value_put_int(arena, report->fields, "elapsedMs", clock_now() - overview->started_at);
    value_put(arena, report->fields, "targets", VALUE_ARRAY);
    struct value *contexts = value_put(arena, report->fields, "contexts", VALUE_ARRAY);
    struct strings results = {0};
    FOR_EACH (view, &overview->contexts) {
        const struct connection *connection = (*view)->client->connection;
        const char *result = report_context(overview, *view);
        VEC_ADD(arena, &results, result);
        struct value *item = value_put(arena, contexts, NULL, VALUE_OBJECT);
        value_put_text(arena, item, "context", connection->context);
        value_put_text(arena, item, "server", connection->server);
        value_put_text(arena, item, "result", result);
    }
    report_flush(report);
    if (overview->omits_conclusion)
        return;
    for (size_t i = 0; i < results.count; i++)
        say_conclusion(overview, overview->contexts.items[i], results.items[i]);
}
