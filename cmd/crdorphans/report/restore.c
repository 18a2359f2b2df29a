#include "cmd/crdorphans/report/restore.h"

#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"
#include "common/base/escape.h"
#include "common/model/helm.h"

void print_restore_source(struct run *run, const struct restore *restore)
{
    const struct backup *backup = restore->backup;
    struct strings names = {0};
    FOR_EACH (crd, &restore->crds)
        VEC_ADD(run->arena, &names, (*crd)->id.name);
    value_put_strings(run->arena, run->report.fields, "crds", &names);
    report_say(&run->report, PLAIN, "The backup was written by %s at %s.",
               text_or(backup->command, "rescue"), text_or(backup->created_at, "an unknown time"));
}

static void plan_step(const struct restore *restore, struct plan *plan, const char *action,
                      const struct restored_object *object, const char *words)
{
    plan_add(restore->arena, plan, action, object_id_ref(restore->arena, &object->id), words);
}

static void plan_writes(const struct restore *restore, struct plan *plan,
                        const struct restored_objects *objects)
{
    FOR_EACH (object, objects)
        if (is_to_be_created(*object))
            plan_step(restore, plan, "create", *object, "create");
    FOR_EACH (object, objects)
        if (is_to_be_written(*object) && !is_to_be_created(*object))
            plan_step(restore, plan, "finish", *object, "finish restoring");
}

struct plan restore_plan(const struct restore *restore)
{
    struct plan plan = {0};
    FOR_EACH (survivor, &restore->survivors)
        if ((*survivor)->dangling.count)
            plan_step(restore, &plan, "detach", *survivor, "take the owner that is gone off");
    plan_writes(restore, &plan, &restore->volumes);
    plan_writes(restore, &plan, &restore->crds);
    plan_writes(restore, &plan, &restore->namespaces);
    plan_writes(restore, &plan, &restore->claims);
    FOR_EACH (binding, &restore->bindings)
        if (binding->is_awaited)
            plan_step(restore, &plan, "bind", binding->claim,
                      text_format(restore->arena, "bind pv/%s to", binding->volume->id.name));
    plan_writes(restore, &plan, &restore->resources);
    FOR_EACH (survivor, &restore->survivors)
        if ((*survivor)->awaits_adoption)
            plan_step(restore, &plan, "adopt", *survivor, "give its owner back to");
    plan_writes(restore, &plan, &restore->removals);
    FOR_EACH (removal, &restore->removals)
        if ((*removal)->regains_rules)
            plan_step(restore, &plan, "restore-rules", *removal, "put the rules back in");
    return plan;
}

struct counts {
    size_t written, existing, left_out;
};

static struct counts count_objects(const struct restored_objects *objects)
{
    struct counts counts = {0};
    FOR_EACH (object, objects) {
        if ((*object)->is_left_out)
            counts.left_out++;
        else if (is_to_be_written(*object))
            counts.written++;
        else
            counts.existing++;
    }
    return counts;
}

static void print_untouched(struct report *report, const struct restore *restore)
{
    struct counts resources = count_objects(&restore->resources);
    size_t left_out = resources.left_out + count_objects(&restore->claims).left_out;
    if (resources.existing)
        report_say(report, PLAIN, "Already there, and not compared with the backup: %s.",
                   text_count(restore->arena, resources.existing, "resource"));
    if (left_out)
        report_say(report, YELLOW, "Left out, as the findings say: %s.",
                   text_count(restore->arena, left_out, "object"));
}

static const char *release_of_new_crds(const struct restore *restore)
{
    FOR_EACH (crd, &restore->crds) {
        const char *release = NULL;
        if (is_to_be_written(*crd))
            release = helm_owner_key(restore->arena, (*crd)->saved->body);
        if (release)
            return release;
    }
    return NULL;
}

/* Only the user knows the new release, so this is advice, and no command to paste. */
static const char *handover_advice(struct run *run, const char *release)
{
    struct arena *arena = run->arena;
    const char *command =
        shell_command(arena, "kubectl crdorphans handover --release %s -n %s --to NS/NAME",
                      text_or(text_after(release, "/"), ""), text_before(arena, release, "/"));
    return text_format(arena,
                       "Helm lets only the release %s install over these CRDs. For another "
                       "release, first run: %s",
                       release, report_command(&run->report, command));
}

static void print_next_steps(struct run *run, const struct restore *restore)
{
    const struct findings *findings = &run->report.findings;
    if (findings_find(findings, SECRET_MISSING.code))
        plan_next(run, "Create the missing Secrets from your own copies.", NULL);
    FOR_EACH (finding, findings) {
        if (!finding_is_unbound_volume(finding))
            continue;
        plan_next(run, "See whether a volume that is named above must be bound again.", NULL);
        break;
    }
    const char *release = release_of_new_crds(restore);
    if (release)
        plan_next(run, handover_advice(run, release), NULL);
    plan_next(run, "Start or install the operator. It makes the workloads again.", NULL);
}

struct totals {
    size_t crds, resources, claims, adopted;
};

static void put_totals(struct report *report, struct totals totals)
{
    struct arena *arena = report->arena;
    struct value *restored = value_put(arena, report->fields, "restored", VALUE_OBJECT);
    value_put_int(arena, restored, "crds", (int64_t)totals.crds);
    value_put_int(arena, restored, "resources", (int64_t)totals.resources);
    value_put_int(arena, restored, "claims", (int64_t)totals.claims);
    value_put_int(arena, restored, "adopted", (int64_t)totals.adopted);
}

static const char *totals_sentence(struct arena *arena, struct totals totals)
{
    struct strings parts = {0};
    if (totals.crds)
        VEC_ADD(arena, &parts, text_count(arena, totals.crds, "CRD"));
    if (totals.resources)
        VEC_ADD(arena, &parts, text_count(arena, totals.resources, "resource"));
    if (totals.claims)
        VEC_ADD(arena, &parts, text_count(arena, totals.claims, "claim"));
    if (totals.adopted)
        VEC_ADD(
            arena, &parts,
            text_format(arena, "the owners of %s", text_count(arena, totals.adopted, "dependent")));
    if (!parts.count)
        return "The restore is finished.";
    const char *last = *VEC_LAST(&parts);
    parts.count--;
    if (!parts.count)
        return text_format(arena, "Restored %s.", last);
    return text_format(arena, "Restored %s and %s.", strings_join(arena, &parts, ", "), last);
}

void print_restored(struct run *run, const struct restore *restore)
{
    struct arena *arena = restore->arena;
    struct report *report = &run->report;
    struct totals totals = {
        .crds = count_objects(&restore->crds).written,
        .resources = count_objects(&restore->resources).written,
    };
    FOR_EACH (binding, &restore->bindings)
        if (binding->is_awaited)
            totals.claims++;
    FOR_EACH (survivor, &restore->survivors)
        if ((*survivor)->awaits_adoption)
            totals.adopted++;
    put_totals(report, totals);
    print_untouched(report, restore);
    report_say(report, GREEN, "%s", totals_sentence(arena, totals));
    if (totals.crds || totals.resources || totals.claims)
        print_next_steps(run, restore);
}

void print_nothing_to_restore(struct report *report, const struct restore *restore)
{
    put_totals(report, (struct totals){0});
    print_untouched(report, restore);
    report_say(report, GREEN, "There is nothing to restore; nothing was changed.");
}

void print_restore_refused(struct report *report)
{
    const struct finding *worst = worst_error(report);
    if (worst && worst->type == &OPERATOR_RUNNING)
        print_last_line(report, "Nothing was changed. Stop the operator, and restore again.",
                        worst);
    else
        print_refusal(report, "Nothing was changed.");
}

void print_restore_stopped(struct report *report)
{
    const char *verdict = "The restore is not finished. Keep the operator stopped.";
    const struct finding *worst = worst_error(report);
    if (worst && (worst->command || worst->accept.command))
        print_last_line(report, verdict, worst);
    else
        print_last_line(report, verdict, findings_find(&report->findings, RESTORE_STOPPED.code));
}
