/* The display while the waits run: a line for each target, under a count and the time left. */
#include "cmd/crdwait/report/report.h"

#include "common/cli/progress.h"

static bool deserves_line(const struct context_view *view, const struct target_status *target)
{
    /* A dry run is usually answered at once, so only a slow one is mentioned. */
    millis probing_since = view->state->probing_since;
    bool probes_are_slow = probing_since && clock_now() - probing_since > SECOND;
    if (target->awaits_probes && !probes_are_slow)
        return false;
    if (!target->passes || progress_is_live())
        return true;
    /* A log hears that a target passes only if it has heard that the target was awaited. */
    return map_has(&view->shown, target->label);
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

static void show_target(struct arena *scratch, const struct overview *overview,
                        struct context_view *view, const struct target_status *target)
{
    const char *context = view->client->connection->context;
    const char *subject = target->label;
    if (overview->contexts.count > 1)
        subject = text_format(scratch, "%s in '%s'", target->label, context);
    map_add_key(overview->run->arena, &view->shown, target->label);
    progress_set(subject, target->passes ? PROGRESS_DONE : PROGRESS_WAITING, "%s%s",
                 target->summary, where_else(scratch, overview, target, context));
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
        passing += status->passing;
        total += status->targets.count;
        FOR_EACH (target, &status->targets)
            if (deserves_line(*view, target))
                show_target(scratch, overview, *view, target);
    }
    millis seconds_left = (overview->deadline - clock_now() + SECOND - 1) / SECOND;
    const char *left = duration_format(scratch, seconds_left * SECOND);
    if (total)
        progress_headline("%zu of %zu %s, %s left", passing, total,
                          stage_names[overview->spec->stage], left);
    else
        progress_headline("waiting for the server, %s left", left);
    arena_free(scratch);
}
