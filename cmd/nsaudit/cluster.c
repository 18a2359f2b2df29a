/* The audit of a live cluster. */
#include "cmd/nsaudit/act/patch.h"
#include "cmd/nsaudit/audit.h"
#include "cmd/nsaudit/gather/list.h"
#include "cmd/nsaudit/judge/field_managers.h"
#include "cmd/nsaudit/model/codes.h"
#include "common/base/escape.h"
#include "common/base/signals.h"
#include "common/data/json.h"

static const char *audit_command(struct arena *arena, struct scope scope)
{
    if (scope.release)
        return shell_command(arena, "kubectl nsaudit -n %s --release %s", scope.namespace,
                             scope.release);
    return scope.namespace ? shell_command(arena, "kubectl nsaudit -n %s", scope.namespace)
                           : "kubectl nsaudit -A";
}

/* After a run with --fix that changed nothing, what is missing is consent. */
static const char *fix_command(const struct audit *audit, struct scope scope)
{
    struct buf command = buf_new(audit->run->arena);
    buf_format(&command, "%s --fix%s", audit_command(command.arena, scope),
               audit->options->fix ? " --yes" : "");
    if (audit->options->ignore_file)
        shell_command_add(&command, " --ignore-file %s", audit->options->ignore_file);
    FOR_EACH (code, &audit->run->flags.allow)
        shell_command_add(&command, " --allow %s", *code);
    return buf_text(&command);
}

/* The command shows the whole value, so there is none for text, which may hold a password. */
static void leave_to_user(struct arena *arena, struct problem *problem)
{
    if (!problem->site->text || has_trait(problem->reference, IN_TEXT))
        return;
    struct change change = {problem->object, problem->site, problem->namespace, problem->reference};
    struct patch patch = {problem->object};
    VEC_ADD(arena, &patch.changes, change);
    problem->finding.advice = text_format(
        arena,
        "If %s/%s is the one that is meant%s%s, patch it by hand; if not, remove the reference.",
        problem->namespace, problem->reference->name, problem->object->role ? " to have " : "",
        text_or(problem->object->role, ""));
    struct buf command = buf_new(arena);
    buf_add(&command, object_ref_command(arena, "patch", problem->object->id));
    shell_command_add(&command, " --type=json -p %s",
                      json_format(arena, patch_operations(arena, &patch)));
    problem->finding.command = buf_text(&command);
}

/* Also gives each problem the command that mends it, or the reason why none does. */
static struct patches plan_patches(struct audit *audit, const struct inventory *inventory,
                                   struct scope scope, struct problems *problems)
{
    struct arena *arena = audit->run->arena;
    struct patches patches = {0};
    FOR_EACH (problem, problems) {
        if (!audit_wants_mended(audit, problem))
            continue;
        struct changes changes = {0};
        const char *refusal = repair_plan(inventory, problem, &changes);
        if (repair_may_trust_stranger(inventory, problem))
            leave_to_user(arena, problem);
        else if (!problem_is_placement(problem) && !repair_live_obstacle(problem->object))
            problem->finding.command = object_ref_command(arena, "edit", problem->object->id);
        if (!refusal) {
            patches_add(arena, &patches, changes.items[0]);
            problem->finding.command = fix_command(audit, scope);
        } else if (audit->options->fix) {
            problem_refuse(arena, problem, refusal);
        }
    }
    return patches;
}

static const char *side_effect(struct arena *arena, const struct change *change)
{
    const struct object *object = change->object;
    if (has_trait(change->reference, GRANTS))
        return text_format(arena, "This gives %s to the account %s/%s, %s%s.",
                           text_or(object->role, "its role"), change->namespace,
                           change->reference->name, object->id.namespace ? "in " : "cluster-wide",
                           text_or(object->id.namespace, ""));
    if (has_trait(change->reference, CALLED))
        return text_format(arena, "Its certificate must be valid for %s.%s.svc.",
                           change->reference->name, change->namespace);
    if (object->runs_pods && !text_starts_with(change->site->field, "metadata."))
        return "This replaces its pods.";
    return object_is(object, "ConfigMap") ? "Pods that read it may need a restart." : NULL;
}

static void warn_about_helm(struct audit *audit, const struct object *object)
{
    if (!object->is_helm_managed)
        return;
    struct arena *arena = audit->run->arena;
    struct findings warnings = {0};
    struct finding *warning = finding_add(
        arena, &warnings, &HELM_WILL_REVERT, object->id,
        "Release %s owns it, so the next upgrade will revert the patch (Helm 3) or fail on a "
        "conflict (Helm 4).",
        object->install);
    warning->group_key = object->install;
    warning->advice = HELM_WILL_REVERT.remedy;
    audit_report(audit, *warning);
}

static void show_plan(struct audit *audit, const struct patches *patches)
{
    struct arena *arena = audit->run->arena;
    /* Nobody should be asked about a plan that -o or -q has kept from them. */
    bool is_result = report_is_text(&audit->run->report) && !audit->run->flags.quiet;
    FILE *stream = is_result ? stdout : stderr;
    FOR_EACH (patch, patches) {
        struct strings effects = {0};
        print_line(stream, BOLD, "patch %s", object_ref_format(arena, patch->object->id));
        FOR_EACH (change, &patch->changes) {
            print_line(stream, PLAIN, "  %s: %s", change->site->field,
                       change_describe(arena, change));
            if (side_effect(arena, change))
                strings_add_once(arena, &effects, side_effect(arena, change));
        }
        if (patch->object->from_crds_directory)
            VEC_ADD(arena, &effects, "It is from crds/, so 'helm upgrade' will keep the patch.");
        FOR_EACH (effect, &effects)
            print_line(stream, PLAIN, "    %s", *effect);
        warn_about_helm(audit, patch->object);
    }
    report_flush(&audit->run->report);
}

static void apply_patches(struct audit *audit, struct client *client, struct patches *patches)
{
    struct run *run = audit->run;
    size_t applied = 0;
    FOR_EACH (patch, patches) {
        if (signal_received())
            break;
        const char *failure = patch_apply(run->arena, client, patch);
        applied += patch->applied;
        if (failure)
            finding_add(run->arena, &run->report.findings, &FIX_FAILED, patch->object->id, "%s",
                        failure)
                ->advice = "Run the command again; it patches only what is still wrong.";
        else
            report_say(&run->report, GREEN, "patched %s",
                       object_ref_format(run->arena, patch->object->id));
    }
    if (signal_received())
        run_fail(run, &INTERRUPTED,
                 "stopped by %s after %zu of %zu patches; run it again for the rest",
                 signal_name(signal_received()), applied, patches->count);
}

/* Takes what was patched out of `problems`. */
static void mend(struct audit *audit, struct client *client, struct patches *patches,
                 struct problems *problems)
{
    struct run *run = audit->run;
    show_plan(audit, patches);
    if (patches->count && !audit->options->dry_run &&
        run_confirm(
            run, audit->options->yes,
            text_format(run->arena, "Patch %s?", text_count(run->arena, patches->count, "object"))))
        apply_patches(audit, client, patches);

    struct value *fixes = value_put(run->arena, run->report.fields, "fixes", VALUE_ARRAY);
    struct map mended = {0};
    FOR_EACH (patch, patches) {
        FOR_EACH (change, &patch->changes) {
            change_put(run->arena, fixes, change, NULL, patch->applied);
            if (patch->applied)
                map_add_key(run->arena, &mended, address_key(run->arena, change->site));
        }
    }
    size_t left = 0;
    FOR_EACH (problem, problems)
        if (!map_has(&mended, address_key(run->arena, problem->site)))
            problems->items[left++] = *problem;
    problems->count = left;
}

static const char *describe(struct run *run, const struct inventory *inventory, struct scope scope)
{
    size_t count = 0;
    FOR_EACH (object, &inventory->objects)
        count += (*object)->in_scope;
    value_put_text(run->arena, run->report.fields, "namespace", scope.namespace);
    value_put_text(run->arena, run->report.fields, "release", scope.release);
    value_put_int(run->arena, run->report.fields, "objects", (int64_t)count);
    return text_format(run->arena, "%s%s%s in %s", text_count(run->arena, count, "object"),
                       scope.release ? " of release " : "", text_or(scope.release, ""),
                       text_or(scope.namespace, "all namespaces"));
}

void audit_cluster(struct audit *audit)
{
    struct run *run = audit->run;
    struct client *client = run_connect(run);
    if (!client)
        return;
    struct scope scope = {audit->options->all_namespaces ? NULL : client->connection->namespace,
                          audit->options->release};
    struct findings others = {0};
    const struct inventory *inventory = survey_cluster(run, client, scope, &others);
    if (!inventory || signal_received())
        return;

    struct problems problems = problems_find(inventory);
    judge_traces(inventory, &others);
    struct patches patches = plan_patches(audit, inventory, scope, &problems);
    if (audit->options->fix)
        mend(audit, client, &patches, &problems);
    FOR_EACH (problem, &problems)
        audit_report(audit, problem->finding);
    FOR_EACH (finding, &others)
        audit_report(audit, *finding);
    audit_conclude(audit, describe(run, inventory, scope));
}
