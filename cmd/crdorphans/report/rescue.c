#include "cmd/crdorphans/report/rescue.h"

#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"
#include "common/base/escape.h"
#include "common/model/helm.h"

enum {
    CRDS_NAMED = 5
};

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

/* A step for each finding that the operator must wait for. Returns how many there are. */
static size_t print_preconditions(struct run *run, const struct findings *findings)
{
    struct map commands = {0};
    FOR_EACH (finding, findings) {
        const char *object = object_ref_format(run->arena, finding->object);
        const char *advice = NULL;
        if (finding_is_unbound_volume(finding))
            advice = text_format(run->arena,
                                 "Bind the volume %s again. Once its old claim is gone, this keeps "
                                 "it for the next claim of that name.",
                                 finding->object.name);
        else if (finding->type == &CRD_TERMINATING || finding->type == &RESOURCE_TERMINATING)
            advice = text_format(run->arena, "Rescue what else should live, such as %s.", object);
        if (advice && map_add_key(run->arena, &commands, finding->command))
            plan_next(run, advice, finding->command);
    }
    return commands.count;
}

static const char *last_step(const struct rescue_state *state, size_t preconditions)
{
    if (preconditions)
        return "Keep the operator stopped until that is done.";
    struct strings others = {0};
    FOR_EACH (entry, &state->crd_list->all)
        if ((*entry)->crd.deleted_at && !rescue_find(state, &CRDS, NULL, (*entry)->crd.name))
            VEC_ADD(state->arena, &others, (*entry)->crd.name);
    if (!others.count)
        return "Start the operator.";
    return text_format(
        state->arena,
        "Start the operator, unless it also runs a CRD that is still terminating: %s.",
        strings_summary(state->arena, &others, CRDS_NAMED));
}

static void print_next_steps(struct run *run, const struct rescue_state *state,
                             const struct findings *remaining)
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
    size_t preconditions = print_preconditions(run, remaining);
    plan_next(run, last_step(state, preconditions), NULL);
}

void print_rescued(struct run *run, const struct rescue_state *state,
                   const struct findings *remaining)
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
    report_conclude(
        report, PLAIN,
        "What was created again has a new UID, creation time and generation. An operator may take "
        "generation 1 for a first install and skip a staged rollout, so change no spec yet.");
    report_conclude(
        report, YELLOW,
        text_format(arena,
                    "What went before the rescue is not in the backup, such as %swhat a deletion "
                    "with --cascade=foreground took. Apply that again from its source.",
                    crds ? "a resource without a finalizer, or " : ""));
    print_next_steps(run, state, remaining);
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

void print_rescue_refused(struct report *report)
{
    const struct finding *worst = worst_error(report);
    if (worst && worst->type == &OPERATOR_RUNNING)
        print_last_line(
            report, "This run changed nothing. Stop the operator now, and run the rescue again.",
            worst);
    else
        print_refusal(report, "This run changed nothing. Keep the operator stopped.");
}

void print_rescue_stopped(struct report *report)
{
    print_last_line(report, "The rescue is not finished. Keep the operator stopped.",
                    findings_find(&report->findings, RESCUE_STOPPED.code));
}
