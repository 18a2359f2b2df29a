/* The display while the waits run: a line for each cause, under a count and the time left. */
#include "cmd/crdwait/report/report.h"

#include "common/cli/progress.h"

/* The targets that wait for one thing. */
struct cause {
    const struct target_status *first;
    size_t types, others;
};

struct row {
    const char *subject; /* NULL while the row is not shown */
    size_t targets;
};

static bool deserves_line(const struct context_view *view, const struct target_status *target)
{
    /* A dry run is usually answered at once, so only a slow one is mentioned. */
    millis probing_since = view->state->probing_since;
    bool probes_are_slow = probing_since && clock_now() - probing_since > SECOND;
    return !target->passes && (!target->awaits_probes || probes_are_slow);
}

static struct map causes_of(struct arena *scratch, const struct context_view *view)
{
    struct map causes = {0};
    FOR_EACH (target, &view->state->status->targets) {
        if (!deserves_line(view, target))
            continue;
        struct cause *cause = MAP_ENSURE(scratch, &causes, target->cause_key, struct cause);
        if (!cause->first)
            cause->first = target;
        if (target->kind == TARGET_TYPE)
            cause->types++;
        else
            cause->others++;
    }
    return causes;
}

static const char *subject_of(struct arena *arena, const struct cause *cause)
{
    const struct target_status *first = cause->first;
    size_t count = cause->types + cause->others;
    if (cause->types > 1 && first->service)
        return text_format(arena, "%zu types wait for %s", cause->types, first->service);
    if (count > 1 && !cause->types && first->service)
        return text_format(arena, "%zu checks wait for %s", count, first->service);
    if (count > 1)
        return text_format(arena, "%s and %zu more", first->label, count - 1);
    return first->label;
}

static const char *where_else(struct arena *arena, const struct overview *overview,
                              const struct target_status *target, const char *context)
{
    if (!target->is_missing)
        return "";
    struct strings found = search_find(arena, &overview->search, target->sought, context);
    if (!found.count)
        return "";
    return text_format(arena, " -> it is in context %s", strings_join(arena, &found, ", "));
}

static bool awaits_probes(const struct wait_status *status)
{
    FOR_EACH (target, &status->targets)
        if (target->awaits_probes)
            return true;
    return false;
}

static void hide(struct row *row)
{
    if (row->subject)
        progress_remove(row->subject);
    *row = (struct row){0};
}

static void show_cause(struct arena *scratch, const struct overview *overview,
                       struct context_view *view, const char *key, const struct cause *cause)
{
    struct arena *arena = overview->run->arena;
    const char *context = view->client->connection->context;
    const char *subject = subject_of(scratch, cause);
    if (overview->contexts.count > 1)
        subject = text_format(scratch, "%s in '%s'", subject, context);
    struct row *row = MAP_ENSURE(arena, &view->rows, key, struct row);
    /* A log does not hear of each target that a cause loses. */
    size_t targets = cause->types + cause->others;
    bool is_news = progress_is_live() || targets > row->targets;
    if (is_news && !text_equal(row->subject, subject)) {
        hide(row);
        *row = (struct row){.subject = text_copy(arena, subject), .targets = targets};
    }
    progress_set(row->subject, PROGRESS_WAITING, "%s%s", cause->first->summary,
                 where_else(scratch, overview, cause->first, context));
}

static void show_causes(struct arena *scratch, const struct overview *overview,
                        struct context_view *view)
{
    struct map causes = causes_of(scratch, view);
    /* A cause is out of sight while its target is tried again, and may well come back. */
    if (causes.count || !awaits_probes(view->state->status)) {
        FOR_EACH (entry, &view->rows)
            if (!map_has(&causes, entry->key))
                hide(entry->value);
    }
    FOR_EACH (entry, &causes)
        show_cause(scratch, overview, view, entry->key, entry->value);
}

const char *time_left(struct arena *arena, millis deadline)
{
    millis seconds = (deadline - clock_now() + SECOND - 1) / SECOND;
    return duration_format(arena, seconds * SECOND);
}

void show_progress(struct overview *overview)
{
    struct arena *scratch = arena_new();
    size_t passing = 0;
    size_t total = 0;
    FOR_EACH (view, &overview->contexts) {
        const struct wait_status *status = (*view)->state->status;
        if (!status)
            continue;
        struct target_count count = count_main_targets(status);
        passing += count.passing;
        total += count.all;
        show_causes(scratch, overview, *view);
    }
    const char *left = time_left(scratch, overview->deadline);
    if (total)
        progress_headline("%zu of %zu %s, %s left", passing, total,
                          stage_names[overview->spec->stage], left);
    else
        progress_headline("waiting for the server, %s left", left);
    arena_free(scratch);
}
