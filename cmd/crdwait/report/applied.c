#include "cmd/crdwait/report/applied.h"

#include "cmd/crdwait/model/verdict.h"
#include "cmd/crdwait/report/report.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

enum {
    NAMES_SHOWN = 3
};

static size_t count_applied(const struct bundle *bundle)
{
    size_t count = 0;
    FOR_EACH (step, &bundle->steps)
        if ((*step)->progress.stage == STEP_APPLIED)
            count++;
    return count;
}

/* The last link of the chain of causes is the one that changes. */
static const char *cause_in_brief(struct arena *arena, const struct finding *cause)
{
    const char *link = NULL;
    FOR_EACH (detail, &cause->details)
        if (!text_starts_with(*detail, QUOTED) && !text_starts_with(*detail, "also, "))
            link = *detail;
    if (!link)
        return cause->message;
    return text_format(arena, "%s -> %s", text_before(arena, cause->message, ", "), link);
}

void show_apply_progress(struct apply_display *display, const struct bundle *bundle,
                         const struct findings *causes, millis deadline)
{
    struct apply_display next = {.arena = arena_new()};
    struct arena *arena = next.arena;
    struct map told = {0};
    FOR_EACH (cause, causes) {
        const char *subject = text_or(object_ref_format(arena, cause->object), "the bundle");
        const char *key =
            text_format(arena, "%s %s", cause->type->code, text_or(cause->group_key, subject));
        if (cause->type == &DRY_RUN_UNANSWERED || !map_add_key(arena, &told, key))
            continue;
        bool is_first = map_add_key(arena, &next.subjects, subject);
        if (is_first && map_has(&display->subjects, subject))
            progress_set(subject, PROGRESS_WAITING, "[%s] %s", cause->type->code,
                         cause_in_brief(arena, cause));
    }
    FOR_EACH (entry, &display->subjects)
        if (!map_has(&next.subjects, entry->key))
            progress_remove(entry->key);

    progress_headline("%zu of %zu applied, %s left", count_applied(bundle), bundle->steps.count,
                      time_left(arena, deadline));
    arena_free(display->arena);
    *display = next;
}

void apply_display_end(struct apply_display *display)
{
    progress_end();
    arena_free(display->arena);
    *display = (struct apply_display){0};
}

/* "deployment.apps/web". */
static const char *kubectl_name(struct arena *arena, const struct step *step)
{
    return text_format(arena, "%s%s%s/%s", text_lower(arena, step->ref.kind),
                       *step->group ? "." : "", step->group, step->ref.name);
}

void say_applied(struct report *report, const struct step *step)
{
    struct arena *scratch = arena_new();
    report_say(report, PLAIN, "%s serverside-applied", kubectl_name(scratch, step));
    arena_free(scratch);
}

/* What the step waits for, beyond the waves before it. */
static struct strings awaited_by(struct arena *arena, const struct step *step)
{
    struct strings awaited = {0};
    if (!step->resource.plural)
        VEC_ADD(arena, &awaited, "its CRD, which is neither in the bundle nor in the cluster");
    FOR_EACH (need, &step->needs) {
        if (need->until == UNTIL_APPLIED || step_is_webhook_config(need->step))
            continue;
        const char *name =
            object_key(arena, text_lower(arena, need->step->ref.kind), need->step->ref.name);
        strings_add_once(arena, &awaited,
                         need->until == UNTIL_READY ? name
                                                    : text_format(arena, "pods of %s", name));
    }
    return awaited;
}

void say_waves(struct report *report, const struct bundle *bundle)
{
    unsigned wave = 0;
    FOR_EACH (each, &bundle->steps) {
        const struct step *step = *each;
        struct buf line = buf_new(report->arena);
        if (step->wave != wave)
            report_say(report, BOLD, "Wave %u", step->wave);
        wave = step->wave;
        buf_format(&line, "  %s", kubectl_name(report->arena, step));
        if (step->ref.namespace)
            buf_format(&line, " -n %s", step->ref.namespace);
        struct strings awaited = awaited_by(report->arena, step);
        if (awaited.count)
            buf_format(&line, " (waits for %s)",
                       strings_summary(report->arena, &awaited, NAMES_SHOWN));
        report_say(report, PLAIN, "%s", buf_text(&line));
    }
}

static const char *result_of(const struct step *step)
{
    const struct step_progress *progress = &step->progress;
    if (progress->stage == STEP_APPLIED)
        return progress->was_created ? "created" : "applied";
    return progress->tries ? "failed" : "pending";
}

static void put_json(struct report *report, const struct bundle *bundle,
                     const struct apply_flags *flags)
{
    struct arena *arena = report->arena;
    struct value *apply = value_put(arena, report->fields, "apply", VALUE_OBJECT);
    value_put_text(arena, apply, "scope", flags->only_crds ? "crds" : "all");
    value_put_bool(arena, apply, "dryRun", flags->is_dry_run);
    value_put_text(arena, apply, "fieldManager", flags->field_manager);
    struct value *objects = value_put(arena, apply, "objects", VALUE_ARRAY);
    FOR_EACH (step, &bundle->steps) {
        struct value *item = value_put(arena, objects, NULL, VALUE_OBJECT);
        object_ref_put(arena, item, "object", (*step)->ref);
        value_put_int(arena, item, "wave", (*step)->wave);
        value_put_text(arena, item, "result", result_of(*step));
    }
}

static void conclude_done(struct report *report, const struct bundle *bundle)
{
    size_t created = 0;
    FOR_EACH (step, &bundle->steps)
        if ((*step)->progress.was_created)
            created++;
    report_conclude(report, PLAIN,
                    text_format(report->arena, "Applied %s (%zu new).",
                                text_count(report->arena, bundle->steps.count, "object"), created));
}

static void conclude_unfinished(struct report *report, const struct bundle *bundle,
                                const struct apply_flags *flags, const struct wait_spec *spec)
{
    struct arena *arena = report->arena;
    struct strings left = {0};
    FOR_EACH (step, &bundle->steps)
        if ((*step)->progress.stage != STEP_APPLIED)
            VEC_ADD(arena, &left, object_ref_format(arena, (*step)->ref));
    bool timed_out = spec->timeout && clock_now() >= spec->started_at + spec->timeout;
    const char *ending = "Stopped";
    if (timed_out)
        ending = text_format(arena, "Timed out after %s", duration_format(arena, spec->timeout));
    report_conclude(report, RED,
                    text_format(arena, "%s: applied %zu of %s. Not applied: %s.", ending,
                                count_applied(bundle),
                                text_count(arena, bundle->steps.count, "object"),
                                strings_summary(arena, &left, NAMES_SHOWN)));
    if (!flags->command)
        report_conclude(report, PLAIN, "Run the same command again to finish.");
    else if (signal_received())
        report_suggest(report, "To finish, run", flags->command);
    else
        report_suggest(report, "Once that is put right, run", flags->command);
}

void report_applied(struct report *report, const struct bundle *bundle,
                    const struct apply_flags *flags, const struct wait_spec *spec)
{
    struct arena *arena = report->arena;
    put_json(report, bundle, flags);
    if (!bundle->has_begun && report_exit_code(report) != EXIT_HOLDS)
        report_conclude(report, RED, "Refused. Nothing was applied.");
    else if (flags->is_dry_run)
        report_conclude(report, BOLD,
                        text_format(arena, "Dry run: %s in %s. Nothing was applied.",
                                    text_count(arena, bundle->steps.count, "object"),
                                    text_count(arena, bundle_waves(bundle), "wave")));
    else if (bundle_is_applied(bundle))
        conclude_done(report, bundle);
    else
        conclude_unfinished(report, bundle, flags, spec);
}
