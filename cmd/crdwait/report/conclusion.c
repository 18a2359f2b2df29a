/* The last line: what holds and on what evidence, or what is still awaited. */
#include "cmd/crdwait/report/report.h"

enum {
    NAMES_SHOWN = 2
};

static const struct target_status *only_target_asked_for(const struct wait_status *status)
{
    const struct target_status *only = NULL;
    FOR_EACH (target, &status->targets) {
        if (!target->is_asked_for)
            continue;
        if (only)
            return NULL;
        only = target;
    }
    return only;
}

static size_t count_of_kind(const struct wait_status *status, enum target_kind kind)
{
    size_t count = 0;
    FOR_EACH (target, &status->targets)
        if (target->kind == kind)
            count++;
    return count;
}

static const char *elapsed(struct arena *arena, const struct overview *overview)
{
    millis time = clock_now() - overview->started_at;
    return duration_format(arena, time < SECOND ? time : time / SECOND * SECOND);
}

static void add_lead(struct buf *line, const struct overview *overview,
                     const struct wait_status *status)
{
    struct arena *arena = line->arena;
    const char *stage = stage_names[overview->spec->stage];
    const struct target_status *only = only_target_asked_for(status);
    size_t types = count_of_kind(status, TARGET_TYPE);
    size_t api_services = count_of_kind(status, TARGET_API_SERVICE);
    if (only)
        buf_format(line, "%s: %s", only->label, only->summary);
    else if (types)
        buf_format(line, "%s %s in %s", text_count(arena, types, "type"), stage,
                   elapsed(arena, overview));
    else
        buf_format(line, "All %s in %s", stage, elapsed(arena, overview));

    if (only && only->kind == TARGET_API_SERVICE)
        api_services--;
    if (api_services && overview->spec->stage != STAGE_DELETED)
        buf_format(line, "; %s available", text_count(arena, api_services, "APIService"));
}

static void add_webhooks(struct buf *line, const struct wait_status *status)
{
    static const enum grade best_first[] = {GRADE_PROVED, GRADE_INFERRED, GRADE_DOWN,
                                            GRADE_UNCHECKED};
    struct buf counts = buf_new(line->arena);
    FOR_EACH_IN (grade, best_first) {
        size_t count = status->webhooks[*grade];
        if (count && counts.length)
            buf_format(&counts, ", %zu %s", count, grade_names[*grade]);
        else if (count)
            buf_format(&counts, "%s %s", text_count(line->arena, count, "webhook"),
                       grade_names[*grade]);
    }
    if (counts.length)
        buf_format(line, "; %s", buf_text(&counts));
    else if (status->has_unknown_webhooks)
        buf_add(line, "; webhooks unknown");
    else if (count_of_kind(status, TARGET_TYPE))
        buf_add(line, "; no webhook matches");
}

static void add_objects(struct buf *line, const struct wait_status *status)
{
    struct strings parts = {0};
    struct arena *arena = line->arena;
    if (status->tried_objects)
        VEC_ADD(arena, &parts, text_format(arena, "%zu tried", status->tried_objects));
    if (status->unguarded_objects)
        VEC_ADD(arena, &parts,
                text_format(arena, "%zu not tried since no webhook or policy matches",
                            status->unguarded_objects));
    if (status->untried_objects)
        VEC_ADD(arena, &parts,
                text_format(arena, "%zu could not be tried", status->untried_objects));
    if (parts.count)
        buf_format(line, "; built-in objects: %s", strings_join(arena, &parts, ", "));
}

static const char *describe_success(struct arena *arena, const struct overview *overview,
                                    const struct wait_status *status)
{
    struct buf line = buf_new(arena);
    add_lead(&line, overview, status);
    if (stage_has_dry_runs(overview->spec->stage))
        add_webhooks(&line, status);
    if (status->controllers.count)
        buf_format(&line, "; controller %s",
                   strings_summary(arena, &status->controllers, NAMES_SHOWN));
    if (status->controllers.count && overview->spec->controller_context)
        buf_format(&line, " in context %s", overview->spec->controller_context);
    if (!overview->spec->follows_apply)
        add_objects(&line, status);
    return buf_text(&line);
}

/* For errors that held no wait: those of --existing, and warnings under --strict. */
static const char *describe_errors(struct arena *arena, const struct findings *findings)
{
    struct strings codes = {0};
    FOR_EACH (finding, findings)
        if (finding->severity == SEVERITY_ERROR)
            strings_add_once(arena, &codes, finding->type->code);
    return text_format(arena, "Found %s: %s.",
                       text_count(arena, findings_count(findings, SEVERITY_ERROR), "error"),
                       strings_join(arena, &codes, ", "));
}

static const char *describe_failure(struct arena *arena, const struct overview *overview,
                                    const struct context_view *view)
{
    const struct wait_status *status = view->state->status;
    const char *stage = stage_names[overview->spec->stage];
    struct strings held = {0};
    FOR_EACH (target, &status->targets)
        if (!target->passes)
            strings_add_once(arena, &held, text_or(target->service, target->label));
    if (!held.count)
        return describe_errors(arena, &overview->run->report.findings);

    struct buf line = buf_new(arena);
    if (!view->state->done)
        buf_format(&line, "Timed out after %s: ", elapsed(arena, overview));
    struct target_count count = count_main_targets(status);
    if (count.passing < count.all)
        buf_format(&line, "%zu of %zu %s. ", count.passing, count.all, stage);
    buf_format(&line, "Not %s: %s.", stage, strings_summary(arena, &held, NAMES_SHOWN));
    return buf_text(&line);
}

static const char *describe_result(struct arena *arena, const char *result, const char *stage)
{
    if (text_equal(result, "ok"))
        return stage;
    if (text_equal(result, "failed"))
        return text_format(arena, "not %s", stage);
    return "not fully checked";
}

/* After an apply of plain objects, "ready" would be read as a word on their pods. */
static bool has_nothing_to_add(const struct overview *overview, const struct wait_status *status)
{
    if (!overview->spec->follows_apply || status->webhooks[GRADE_PROVED])
        return false;
    return !count_of_kind(status, TARGET_TYPE) && !count_of_kind(status, TARGET_API_SERVICE);
}

void say_conclusion(const struct overview *overview, const struct context_view *view,
                    const char *result)
{
    struct report *report = &overview->run->report;
    struct arena *arena = report->arena;
    if (view->is_answered && view->holds && has_nothing_to_add(overview, view->state->status))
        return;
    if (overview->contexts.count > 1)
        report_say(report, BOLD, "context %s: %s", view->client->connection->context,
                   describe_result(arena, result, stage_names[overview->spec->stage]));
    else if (view->is_answered && view->holds && view->state->done)
        report_conclude(report, GREEN, describe_success(arena, overview, view->state->status));
    else if (view->is_answered && !view->holds)
        report_conclude(report, BOLD, describe_failure(arena, overview, view));
}
