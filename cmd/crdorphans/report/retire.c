#include "cmd/crdorphans/report/retire.h"

#include "cmd/crdorphans/judge/deletions.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"
#include "common/base/escape.h"
#include "common/cli/progress.h"

/* A step without `action` is not in the plan, and one without `subject` shows no progress. */
static const struct {
    const char *action, *words, *subject, *done;
} looks[] = {
    [RETIRE_MARK] = {0},
    [RETIRE_RETAIN] = {"retain", "set the reclaim policy Retain on", "Volumes", "retained"},
    [RETIRE_DETACH] = {"detach", "detach, and so keep,", "Dependents",
                       "detached, so that they stay"},
    [RETIRE_REMOVE_DEAD_RULES] = {"remove-rules", "since its hook is down, first remove rules from",
                                  "Dead webhooks", "removed"},
    [RETIRE_DELETE] = {"delete", "delete", "Resources", "deleted"},
    [RETIRE_STRIP] = {"strip", "strip the finalizers of", "Resources", "stripped of finalizers"},
    [RETIRE_AWAIT] = {"await", "wait for the finalizers of"},
    [RETIRE_SWEEP] = {NULL, NULL, "Dependents", "collected"},
    [RETIRE_REMOVE_RULES] = {"remove-rules", "remove the dangling rules from", "Webhooks",
                             "cleared of dangling rules"},
    [RETIRE_DELETE_API] = {"delete", "delete", "APIServices", "deleted"},
    [RETIRE_DELETE_CRD] = {"delete", "delete", "CRDs", "deleted"},
    [RETIRE_STRIP_CRD] = {"strip", "strip the finalizers of", "CRDs", "stripped of finalizers"},
    [RETIRE_AWAIT_END] = {"await", "wait for the end of"},
    [RETIRE_LOSE] = {"lose"},
};

static bool is_in_plan(const struct round *round, const struct retire_step *step)
{
    const struct object *object = step->object;
    if (step->action == RETIRE_AWAIT)
        return round->retirement->finalizers == FINALIZERS_RUN && object->finalizers.count;
    if (step->action == RETIRE_AWAIT_END)
        return object->deleted_at;
    return looks[step->action].action != NULL;
}

static const char *words_of(const struct round *round, const struct retire_step *step)
{
    if (step->action == RETIRE_REMOVE_RULES && !step->hooks_left)
        return "delete, since all its rules would dangle,";
    if (step->action != RETIRE_LOSE)
        return looks[step->action].words;
    bool is_certain = cascade_fate(&round->cascade, step->object->uid) == FATE_DELETED;
    if (step->object->volume && round->retirement->deletes_volumes)
        return is_certain ? "destroy all data in" : "risk all data in";
    return is_certain ? "expect the deletion of" : "risk the deletion of";
}

/* Each finalizer is named at its first step, since a step with details is never folded away. */
static void name_finalizers(struct arena *arena, const struct retire_step *step, struct map *named,
                            struct strings *details)
{
    FOR_EACH (name, &step->names)
        if (map_add_key(arena, named, *name))
            VEC_ADD(arena, details,
                    text_format(arena, "%s: whatever it guards outside the cluster is left behind",
                                *name));
}

struct plan retire_plan(const struct round *round)
{
    struct arena *arena = round->arena;
    const struct retirement *retirement = round->retirement;
    struct plan plan = {0};
    plan_add(arena, &plan, "back-up", (struct object_ref){.name = retirement->path},
             retirement->backup->revision ? "add to the earlier run's backup" : "back up to");
    struct map finalizers = {0};
    FOR_EACH (step, &round->steps) {
        if (!is_in_plan(round, step))
            continue;
        bool deletes_whole = step->live && !step->hooks_left;
        const char *action = deletes_whole ? "delete" : looks[step->action].action;
        struct plan_step *added =
            plan_add(arena, &plan, action, object_ref(arena, step->object), words_of(round, step));
        if (step->hooks_left)
            added->details = step->names;
        if (step->action == RETIRE_STRIP || step->action == RETIRE_STRIP_CRD)
            name_finalizers(arena, step, &finalizers, &added->details);
    }
    return plan;
}

void show_steps_taken(const struct round *round, const struct retire_steps *steps, size_t taken)
{
    enum retire_action action = steps->items[0].action;
    if (!looks[action].subject || !taken)
        return;
    const char *rest = "";
    if (taken < steps->count)
        rest = text_format(round->arena, ", %zu to go", steps->count - taken);
    progress_set(looks[action].subject, PROGRESS_DONE, "%zu %s%s", taken, looks[action].done, rest);
}

static bool has_backup(const struct retirement *retirement)
{
    return retirement->backup->revision > 0;
}

static const char *restore_command(const struct retirement *retirement)
{
    return shell_command(retirement->arena, "kubectl crdorphans restore %s", retirement->path);
}

static bool has_delete_hooks(const struct helm_release *release)
{
    FOR_EACH (hook, &release->hooks)
        FOR_EACH (event, &hook->events)
            if (TEXT_IS(*event, "pre-delete", "post-delete"))
                return true;
    return false;
}

/* A hook can delete anything, and one that looks for the resources now fails the uninstall. */
static void print_uninstall(struct run *run, const struct round *round)
{
    struct arena *arena = round->arena;
    const struct helm_revision *revision = round->named.revision;
    bool has_hooks = has_delete_hooks(round->named.release);
    const char *command =
        shell_command(arena, "helm uninstall %s -n %s", revision->name, revision->namespace);
    if (has_hooks)
        plan_next(run,
                  "Uninstall the release, which is now safe. This skips its delete hooks, which "
                  "could delete anything; helm get hooks shows them.",
                  text_format(arena, "%s --no-hooks", command));
    else
        plan_next(run, "Uninstall the release, which is now safe.", command);

    struct cascade uninstall = {.arena = arena, .graph = round->graph, .skips_hooks = true};
    deletions_of_uninstall(&uninstall, round->named.release, NULL);
    struct buf left = buf_new(arena);
    FOR_EACH (name, &round->retirement->crds) {
        const struct object *crd = round_crd(round, *name);
        if (crd && cascade_fate(&uninstall, crd->uid) != FATE_DELETED)
            shell_command_add(&left, " %s", *name);
    }
    if (left.length)
        plan_next(run, "After that, remove the CRDs that Helm needs until then.",
                  text_format(arena, "kubectl crdorphans retire%s", buf_text(&left)));
}

static const char *what_is_retired(const struct round *round)
{
    struct arena *arena = round->arena;
    const struct retirement *retirement = round->retirement;
    size_t crds = 0;
    size_t resources = 0;
    FOR_EACH (entry, &retirement->backup->objects) {
        const struct object_id *id = &((const struct saved_object *)entry->value)->id;
        if (map_has(&round->graph->by_uid, id->uid))
            continue;
        if (object_id_is_crd(id))
            crds++;
        else
            resources++;
    }
    const char *count = text_count(arena, resources, "resource");
    if (retirement->frees_namespace)
        return text_format(arena, "The namespace %s is gone, with %s.", retirement->namespace,
                           count);
    if (retirement->namespace)
        return text_format(arena, "Retired %s.", count);
    return text_format(arena, "Retired %s and %s.", text_count(arena, crds, "CRD"), count);
}

void print_retired(struct run *run, const struct round *round)
{
    const struct retirement *retirement = round->retirement;
    if (has_backup(retirement)) {
        report_say(&run->report, GREEN, "%s", what_is_retired(round));
        plan_next(run,
                  "Keep the backup. To bring back what it holds:", restore_command(retirement));
    } else {
        report_say(&run->report, GREEN, "Nothing is left to retire; nothing was changed.");
    }
    if (round_has_uninstall(round))
        print_uninstall(run, round);
}

static const char *command_with_consent(const struct retirement *retirement)
{
    static const char *const flags[] = {
        [FINALIZERS_UNASKED] = "",
        [FINALIZERS_RUN] = " --run-finalizers",
        [FINALIZERS_STRIP] = " --strip-finalizers",
    };
    return text_format(retirement->arena, "%s%s", retirement->command,
                       flags[retirement->finalizers]);
}

void print_retire_stopped(struct run *run, const struct retirement *retirement)
{
    struct report *report = &run->report;
    const char *verdict =
        text_format(run->arena, "This is not finished. All that was deleted so far is in %s.",
                    retirement->path);
    const struct finding *worst = worst_error(report);
    if (worst && worst->type != &RETIRE_STOPPED && !worst->type->unchecked) {
        print_refusal(report, verdict);
        return;
    }
    struct findings stopped = {0};
    struct finding *finding =
        finding_add(run->arena, &stopped, &RETIRE_STOPPED, (struct object_ref){0}, "%s", verdict);
    finding->command = command_with_consent(retirement);
    /* A program learns from a finding, and a person from the last line. */
    if (!worst || worst->type != &RETIRE_STOPPED)
        report_add(report, &stopped);
    report_flush(report);
    finding->command = report_command(report, finding->command);
    print_last_line(report, verdict, finding);
}
