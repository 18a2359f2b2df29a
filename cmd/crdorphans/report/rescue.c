#include "cmd/crdorphans/report/rescue.h"

#include "common/base/escape.h"
#include "common/model/helm.h"

/* What the plan says of an object, or NULL if the rescue leaves it alone. */
static const char *recreate_words(const struct rescued_object *object)
{
    if (needs_recreating(object))
        return "create again";
    if (object->live.is_left_out || is_crd(object) || object->saved->was_terminating)
        return NULL;
    return "if it is deleted meanwhile, create again";
}

static void plan_recreation(struct arena *arena, struct plan *plan,
                            const struct rescued_object *object)
{
    const char *words = recreate_words(object);
    if (words)
        plan_add(arena, plan, "recreate", object_id_ref(arena, &object->saved->id), words);
}

struct plan rescue_plan(const struct rescue_state *state, const char *backup_path)
{
    struct arena *arena = state->arena;
    const struct backup *backup = state->backup;
    struct plan plan = {0};
    if (backup->has_unsaved_changes)
        plan_add(arena, &plan, "back-up", (struct object_ref){.name = backup_path},
                 backup->revision ? "back up what is new beside" : "back up to");
    FOR_EACH (entry, &backup->volumes)
        plan_add(arena, &plan, "retain", resource_ref(arena, &VOLUMES, NULL, entry->key),
                 "set the reclaim policy Retain on");
    FOR_EACH (entry, &backup->dependents) {
        const struct dependent *dependent = entry->value;
        plan_add(arena, &plan, "relink", object_id_ref(arena, &dependent->id),
                 "detach, and later adopt again,");
    }
    FOR_EACH (entry, &state->objects)
        if (is_crd(entry->value))
            plan_recreation(arena, &plan, entry->value);
    FOR_EACH (entry, &state->objects)
        if (!is_crd(entry->value))
            plan_recreation(arena, &plan, entry->value);
    return plan;
}

/* The first Helm release that a replaced CRD belongs to, or NULL. */
static const char *release_of_replaced_crds(const struct rescue_state *state)
{
    FOR_EACH (crd, &state->crds) {
        if (!crd->object || !crd->object->saved->was_terminating)
            continue;
        const char *release = helm_owner_key(state->arena, crd->object->saved->body);
        if (release)
            return release;
    }
    return NULL;
}

static void print_next_steps(struct run *run, const struct rescue_state *state)
{
    struct buf protect = buf_new(state->arena);
    buf_add(&protect, "kubectl crdorphans protect");
    FOR_EACH (crd, &state->crds)
        shell_command_add(&protect, " %s", crd->name);
    plan_next(run, "Keep this from happening again.", buf_text(&protect));
    const char *release = release_of_replaced_crds(state);
    if (release)
        plan_next(run,
                  text_format(state->arena,
                              "Helm lets only the release %s install over these CRDs. For another "
                              "release, first run kubectl crdorphans handover, with --to NS/NAME.",
                              release),
                  NULL);
    plan_next(run, "Start the operator.", NULL);
}

void print_rescued(struct run *run, const struct rescue_state *state)
{
    struct arena *arena = state->arena;
    struct report *report = &run->report;
    size_t crds = 0;
    size_t resources = 0;
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        if (!is_crd(object))
            resources++;
        else if (object->saved->was_terminating)
            crds++;
    }
    struct buf rescued = buf_new(arena);
    if (crds)
        buf_format(&rescued, "%s and ", text_count(arena, crds, "CRD"));
    buf_add(&rescued, text_count(arena, resources, "resource"));
    report_say(report, GREEN, "Rescued %s, with %s.", buf_text(&rescued),
               text_count(arena, state->backup->dependents.count, "dependent"));
    report_say(report, PLAIN,
               "What was created again has a new UID, creation time and generation.");
    report_say(report, YELLOW,
               "What went before the rescue is not in the backup, such as %swhat a deletion "
               "with --cascade=foreground took. Apply that again from its source.",
               crds ? "a resource without a finalizer, or " : "");
    print_next_steps(run, state);
}

void print_already_finished(struct report *report, const char *receipt)
{
    report_say(report, YELLOW,
               "This rescue had finished, so nothing was changed. To undo what was deleted or "
               "detached since, resume after: %s",
               shell_command(report->arena, "rm %s", receipt));
}

void print_nothing_to_do(struct report *report, const struct rescue_state *state)
{
    if (state->scope.is_resume)
        report_say(report, GREEN, "This rescue is finished; nothing was changed.");
    else
        report_say(report, GREEN, "Nothing there is terminating; nothing was changed.");
}
