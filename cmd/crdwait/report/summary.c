/* The report at the end of the waits: what holds, what does not, and why. */
#include "cmd/crdwait/report/report.h"

#include "common/base/allowance.h"
#include "common/base/log.h"
#include "common/base/signals.h"

enum {
    LOG_DETAILS = 1, /* the level of -v */
    MOST_TARGETS_LISTED = 3
};

static bool has_failing_target(const struct wait_state *state)
{
    return state->status && state->status->passing < state->status->targets.count;
}

/* The client that the trouble, if there is any, is with. */
static const struct client *client_in_trouble(const struct overview *overview,
                                              const struct context_view *view)
{
    if (view->state->fatal_client)
        return view->state->fatal_client;
    const struct client *controller = overview->controller_client;
    return controller && controller->outage.message[0] ? controller : view->client;
}

/* Why the last status cannot be believed, or NULL if it can. */
static const char *connection_trouble(const struct wait_state *state, const struct client *client)
{
    if (state->fatal.message[0])
        return state->fatal.message;
    if (state->done)
        return NULL;
    if (client->outage.message[0])
        return client->outage.message;
    if (state->passes || has_failing_target(state))
        return NULL;
    return "the timeout came before all its answers; raise --timeout";
}

static void add_findings_of(const struct overview *overview, const struct context_view *view,
                            const struct target_status *target, struct findings *findings)
{
    struct arena *arena = overview->run->arena;
    /* A dry run that is still under way is no cause if the wait has ended or was passing. */
    bool reports_unanswered = !view->state->done && !view->state->passes;
    FOR_EACH (finding, &target->findings) {
        if (finding->type == &DRY_RUN_UNANSWERED && !reports_unanswered)
            continue;
        /* Beside an error, this note only pushes the fix up the screen. */
        if (finding->type == &NO_CONTROLLER && !target->passes &&
            report_is_text(&overview->run->report))
            continue;
        struct finding *copy = finding_copy(arena, findings, finding);
        if (finding->type == &CRD_MISSING)
            explain_missing_crd(arena, &overview->search, target->sought,
                                view->client->connection->context, copy);
    }
}

/* Text shows only the first of the findings that fold, so that one gets each CRD's line. */
static void gather_differences(struct arena *arena, struct findings *findings)
{
    struct map firsts = {0};
    FOR_EACH (finding, findings) {
        if (finding->type != &CRD_DIFFERS)
            continue;
        finding->field = NULL;
        struct finding *first = map_get(&firsts, finding->group_key);
        if (first)
            VEC_ADD(arena, &first->details, finding->details.items[0]);
        else
            map_set(arena, &firsts, finding->group_key, finding);
    }
}

static void add_target_findings(const struct overview *overview, const struct context_view *view,
                                struct findings *findings)
{
    for (int harm = HARM_DROPS_STORED_VERSION; harm >= HARM_NONE; harm--)
        FOR_EACH (target, &view->state->status->targets)
            if ((int)target->harm == harm)
                add_findings_of(overview, view, target, findings);
    if (!report_is_text(&overview->run->report))
        return;
    gather_differences(overview->run->arena, findings);
    allow_flags_widen(overview->run->arena, findings);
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
        findings_copy(arena, findings, &(*check)->findings);
}

static void add_count(struct report *report, const char *key, size_t count)
{
    struct value *counts = value_ensure(report->arena, report->fields, "builtInObjects");
    int64_t sum = value_int(counts, key, 0) + (int64_t)count;
    value_put_int(report->arena, counts, key, sum);
}

static void put_targets(struct report *report, const struct context_view *view)
{
    const struct wait_status *status = view->state->status;
    FOR_EACH (target, &status->targets) {
        struct value *list =
            value_get(report->fields, target->is_asked_for ? "targets" : "otherTargets");
        struct value *item = value_put_copy(report->arena, list, NULL, target->json);
        value_put_text(report->arena, item, "context", view->client->connection->context);
    }
    add_count(report, "tried", status->tried_objects);
    add_count(report, "notTried", status->untried_objects);
    add_count(report, "unguarded", status->unguarded_objects);
}

/* `context` is NULL in a run on one cluster, whose lines need not name it. */
static void say_targets(struct report *report, const struct context_view *view, const char *context)
{
    const struct wait_status *status = view->state->status;
    bool is_verbose = log_is_enabled(LOG_DETAILS);
    bool lists_passes =
        has_failing_target(view->state) && count_main_targets(status).all <= MOST_TARGETS_LISTED;
    const char *where = context ? text_format(report->arena, " in context %s", context) : "";
    FOR_EACH (target, &status->targets) {
        if (!target->passes)
            continue;
        if (is_verbose || (lists_passes && target->is_asked_for))
            report_say(report, GREEN, "%s%s: %s", target->label, where, target->summary);
        if (is_verbose)
            FOR_EACH (detail, &target->details)
                report_say(report, PLAIN, "  %s", *detail);
    }
}

static void say_stored_checks(struct report *report, const struct context_view *view)
{
    FOR_EACH (check, &view->stored_checks)
        if ((*check)->checked || view->stored_checks.count == 1)
            report_say(report, PLAIN, "%s: tried %s, %zu with a finding",
                       resource_name(report->arena, &(*check)->resource),
                       text_count(report->arena, (*check)->checked, "stored object"),
                       (*check)->findings.count);
}

/* Returns the context's own result, as the JSON document words it. */
static const char *report_context(const struct overview *overview, struct context_view *view)
{
    struct report *report = &overview->run->report;
    const char *context = overview->contexts.count > 1 ? view->client->connection->context : NULL;
    const struct client *client = client_in_trouble(overview, view);
    const char *trouble = connection_trouble(view->state, client);
    struct report own = {0};
    view->is_answered = !trouble;
    if (!trouble) {
        FOR_EACH (warning, &view->state->status->warnings)
            log_warning("%s", *warning);
        add_findings(overview, view, &own.findings);
        put_targets(report, view);
        say_targets(report, view, context);
        say_stored_checks(report, view);
    } else if (!signal_received()) {
        finding_add(report->arena, &own.findings, failure_type(view->state->fatal_status),
                    (struct object_ref){0}, "cannot check %s: %s",
                    connection_describe(report->arena, client->connection), trouble);
    }
    FOR_EACH (finding, &own.findings)
        finding->context = text_or(finding->context, context);
    report_add(report, &own.findings);

    if (signal_received() && !view->state->done)
        return "incomplete";
    report_weigh(report, &own.findings);
    view->holds = report_exit_code(&own) == EXIT_HOLDS;
    return report_result(&own);
}

/* The first error's fix may have scrolled off, under other findings. */
static void suggest_next(struct report *report)
{
    const struct finding *first = NULL;
    bool has_others = false;
    FOR_EACH (finding, &report->findings)
        if (!first && finding->severity == SEVERITY_ERROR)
            first = finding;
    if (!first || !first->command)
        return;
    FOR_EACH (finding, &report->findings)
        if (finding->type != first->type || !text_equal(finding->group_key, first->group_key))
            has_others = true;
    if (has_others)
        report_say(report, CYAN, "Next: %s", first->command);
}

void report_summary(const struct overview *overview)
{
    struct report *report = &overview->run->report;
    struct arena *arena = report->arena;
    value_put_text(arena, report->fields, "for", stage_names[overview->spec->stage]);
    value_put_int(arena, report->fields, "elapsedMs", clock_now() - overview->started_at);
    value_put(arena, report->fields, "targets", VALUE_ARRAY);
    value_put(arena, report->fields, "otherTargets", VALUE_ARRAY);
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
    if (signal_received() && results.count == 1)
        return;
    for (size_t i = 0; i < results.count; i++)
        say_conclusion(overview, overview->contexts.items[i], results.items[i]);
    suggest_next(report);
}
