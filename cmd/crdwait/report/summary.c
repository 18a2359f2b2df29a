/* The report at the end of the waits: what holds, what does not, and why. */
#include "cmd/crdwait/contexts.h"

#include "common/base/log.h"
#include "common/base/signals.h"

/* Returns false if the standing is not to be believed, because contact was lost. */
static bool add_connection_trouble(struct context_waits *waits, const struct context_wait *each,
                                   struct findings *findings)
{
    const struct wait *wait = &each->wait;
    const char *fatal = wait->watcher.fatal.message;
    const char *trouble = text_or(fatal, wait->done ? NULL : each->client->outage.message);
    bool unconfirmed = !wait->done && !wait->passes &&
                       (!wait->status || wait->status->passing == wait->status->targets.count);
    if (text_is_empty(trouble) && !unconfirmed)
        return true;
    if (!signal_received())
        finding_add(waits->run->arena, findings,
                    failure_type(*fatal ? wait->watcher.fatal_status : 0), (struct object_ref){0},
                    "cannot check %s: %s",
                    connection_describe(waits->run->arena, each->client->connection),
                    text_or(trouble, "the timeout came before all its answers; raise --timeout"));
    return false;
}

static void explain_missing(struct context_waits *waits, const struct context_wait *each,
                            struct sought sought, struct finding *finding)
{
    struct run *run = waits->run;
    if (waits->search.started)
        search_explain(run->arena, &waits->search, sought, each->client->connection->context,
                       finding);
    else
        finding->advice = "Apply it, or check that this is the right cluster: --search-contexts "
                          "looks for it in the kubeconfig's other contexts.";
}

static void add_standing(struct context_waits *waits, const struct context_wait *each,
                         struct findings *findings)
{
    struct arena *arena = waits->run->arena;
    const struct wait *wait = &each->wait;
    /* Between the passes of --stable, a dry run that is still under way is no cause. */
    bool was_passing = !wait->done && wait->passes;
    FOR_EACH (warning, &wait->status->warnings)
        log_warning("%s", *warning);
    FOR_EACH (target, &wait->status->targets) {
        FOR_EACH (finding, &target->findings) {
            if (finding->type == &DRY_RUN_UNANSWERED && (was_passing || wait->done))
                continue;
            struct finding *copy = finding_copy(arena, findings, finding);
            if (finding->type == &CRD_MISSING)
                explain_missing(waits, each, target->sought, copy);
        }
    }
    if (was_passing)
        finding_add(arena, findings, &NOT_STABLE, (struct object_ref){0},
                    "Only %d of the %d passes in a row were made before the timeout.",
                    (int)wait->passes, (int)wait->passes_wanted)
            ->advice = "Raise --timeout, or lower --stable.";
    FOR_EACH (stored_check, &each->stored_checks)
        FOR_EACH (finding, &(*stored_check)->findings)
            finding_copy(arena, findings, finding);
}

static void say_targets(struct context_waits *waits, const struct context_wait *each,
                        const char *context)
{
    struct report *report = &waits->run->report;
    struct value *list = value_get(report->fields, "targets");
    FOR_EACH (target, &each->wait.status->targets) {
        value_put_text(report->arena, value_put_copy(report->arena, list, NULL, target->json),
                       "context", each->client->connection->context);
        if (!target->passes)
            continue;
        report_say(report, GREEN, "%s%s%s: %s", target->label, context ? " in context " : "",
                   text_or(context, ""), target->summary);
        FOR_EACH (detail, &target->details)
            report_say(report, PLAIN, "  %s", *detail);
    }
}

static void say_audits(struct context_waits *waits, const struct context_wait *each)
{
    struct report *report = &waits->run->report;
    FOR_EACH (stored_check, &each->stored_checks)
        report_say(report, PLAIN, "%s: tried %s, %zu with a finding",
                   resource_name(report->arena, &(*stored_check)->resource),
                   text_count(report->arena, (*stored_check)->checked, "stored object"),
                   (*stored_check)->findings.count);
    if (waits->settings->existing && !each->stored_checks.count &&
        each->wait.passes == each->wait.passes_wanted)
        report_say(report, PLAIN,
                   "No admission webhook applies, so stored objects were not tried.");
}

/* Returns the context's own result, as the JSON document words it. */
static const char *report_context(struct context_waits *waits, const struct context_wait *each)
{
    struct run *run = waits->run;
    const char *context = waits->count > 1 ? each->client->connection->context : NULL;
    struct report own = {.findings = {0}};
    if (add_connection_trouble(waits, each, &own.findings)) {
        add_standing(waits, each, &own.findings);
        say_targets(waits, each, context);
        say_audits(waits, each);
    }
    FOR_EACH (finding, &own.findings)
        finding->context = context;
    report_add(&run->report, &own.findings);
    report_weigh(&run->report, &own.findings);
    return signal_received() && !each->wait.done ? "incomplete" : report_result(&own);
}

static void say_conclusion(struct context_waits *waits, const struct context_wait *each,
                           const char *result)
{
    struct report *report = &waits->run->report;
    const struct wait_status *status = each->wait.status;
    const char *stage = stage_names[waits->spec->stage];
    const char *elapsed = duration_format(report->arena, clock_now() - waits->started_at);
    if (waits->count > 1)
        report_say(report, BOLD, "context %s: %s", each->client->connection->context,
                   text_equal(result, "ok")       ? stage
                   : text_equal(result, "failed") ? text_format(report->arena, "not %s", stage)
                                                  : "not fully checked");
    else if (status && !each->wait.done && status->passing < status->targets.count &&
             !signal_received())
        report_say(report, BOLD, "Timed out after %s: %zu of %zu %s.", elapsed, status->passing,
                   status->targets.count, stage);
}

void waits_report(struct context_waits *waits)
{
    struct report *report = &waits->run->report;
    struct arena *arena = report->arena;
    value_put_text(arena, report->fields, "for", stage_names[waits->spec->stage]);
    value_put_int(arena, report->fields, "elapsedMs", clock_now() - waits->started_at);
    value_put(arena, report->fields, "targets", VALUE_ARRAY);
    struct value *contexts = value_put(arena, report->fields, "contexts", VALUE_ARRAY);
    struct strings results = {0};
    FOR_EACH (entry, waits) {
        const struct connection *connection = (*entry)->client->connection;
        struct value *item = value_put(arena, contexts, NULL, VALUE_OBJECT);
        VEC_ADD(arena, &results, report_context(waits, *entry));
        value_put_text(arena, item, "context", connection->context);
        value_put_text(arena, item, "server", connection->server);
        value_put_text(arena, item, "result", *VEC_LAST(&results));
    }
    report_flush(report);
    for (size_t i = 0; i < results.count; i++)
        say_conclusion(waits, waits->items[i], results.items[i]);
}
