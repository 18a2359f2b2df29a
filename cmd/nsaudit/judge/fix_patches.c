#include "cmd/nsaudit/judge/fix_patches.h"

#include "cmd/nsaudit/model/codes.h"
#include "common/base/escape.h"
#include "common/data/json.h"

/* The changes to one scalar stand together, in the order of their places in it. */
static size_t count_in_same_scalar(const struct changes *changes, size_t first)
{
    const char *pointer = changes->items[first].field->pointer;
    size_t end = first + 1;
    while (end < changes->count && text_equal(changes->items[end].field->pointer, pointer))
        end++;
    return end - first;
}

static const char *fixed_scalar(struct arena *arena, const struct change *changes, size_t count)
{
    const char *old = changes[0].field->text;
    struct buf text = buf_new(arena);
    size_t copied = 0;
    for (size_t i = 0; i < count; i++) {
        struct range namespace = changes[i].field->namespace;
        buf_add_bytes(&text, old + copied, namespace.start - copied);
        buf_add(&text, changes[i].namespace);
        copied = namespace.start + namespace.length;
    }
    buf_add(&text, old + copied);
    return buf_text(&text);
}

static void add_operation(struct arena *arena, struct value *operations, const char *verb,
                          const char *pointer, const char *text)
{
    struct value *operation = value_put(arena, operations, NULL, VALUE_OBJECT);
    value_put_text(arena, operation, "op", verb);
    value_put_text(arena, operation, "path", pointer);
    value_put_text(arena, operation, "value", text);
}

struct value *patch_operations(struct arena *arena, const struct patch *patch)
{
    struct value *operations = value_new(arena, VALUE_ARRAY);
    if (patch->object->live.uid)
        add_operation(arena, operations, "test", "/metadata/uid", patch->object->live.uid);
    size_t done = 0;
    while (done < patch->changes.count) {
        const struct change *change = &patch->changes.items[done];
        const struct reference *reference = change->reference;
        const struct field_location *field = change->field;
        size_t count = count_in_same_scalar(&patch->changes, done);
        if (reference->name_pointer)
            add_operation(arena, operations, "test", reference->name_pointer, reference->name);
        add_operation(arena, operations, "test", field->pointer, field->text);
        add_operation(arena, operations, "replace", field->pointer,
                      fixed_scalar(arena, change, count));
        done += count;
    }
    return operations;
}

/* Problems come in the order of their objects, so one object's changes follow each other. */
static void add_change(struct arena *arena, struct patches *patches, struct change change)
{
    if (!patches->count || VEC_LAST(patches)->object != change.object)
        VEC_ADD(arena, patches, (struct patch){.object = change.object});
    VEC_ADD(arena, &VEC_LAST(patches)->changes, change);
}

/* The command shows the whole value, so free text gets no command: it may hold a password. */
static void suggest_manual_patch(struct arena *arena, struct problem *problem)
{
    if (!problem->field->text || has_trait(problem->reference, IN_TEXT))
        return;
    const struct object *object = problem->object;
    const char *purpose = object->role ? text_format(arena, " to have %s", object->role) : "";
    problem->finding.advice = text_format(
        arena,
        "If %s/%s is the one that is meant%s, patch it by hand; if not, remove the reference.",
        problem->namespace, problem->reference->name, purpose);

    struct patch patch = {.object = problem->object};
    VEC_ADD(arena, &patch.changes, change_for(problem));
    struct buf command = buf_new(arena);
    buf_add(&command, object_ref_command(arena, "patch", object->id));
    shell_command_add(&command, " --type=json -p %s",
                      json_format(arena, patch_operations(arena, &patch)));
    problem->finding.command = buf_text(&command);
}

static void suggest_manual_fix(const struct object_index *index, struct problem *problem)
{
    if (fix_may_trust_unrelated_target(index, problem))
        suggest_manual_patch(index->arena, problem);
    else if (!problem_is_own_namespace(problem) && !why_not_patchable(problem->object))
        problem->finding.command = object_ref_command(index->arena, "edit", problem->object->id);
}

struct patches plan_patches(const struct object_index *index, struct problems *problems,
                            const struct patch_options *options)
{
    struct patches patches = {0};
    FOR_EACH (problem, problems) {
        if (!needs_fix(options->accepted, &problem->finding))
            continue;
        struct changes changes = {0};
        const char *refusal = fix_plan(index, problem, &changes);
        if (refusal) {
            suggest_manual_fix(index, problem);
            if (options->explains_refusals)
                problem_refuse(index->arena, problem, refusal);
        } else {
            /* Only moving an object takes several changes, and a live object cannot move. */
            add_change(index->arena, &patches, changes.items[0]);
            problem->finding.command = options->fix_command;
        }
    }
    return patches;
}

static const char *side_effect(struct arena *arena, const struct change *change)
{
    const struct object *object = change->object;
    if (has_trait(change->reference, GRANTS)) {
        const char *where = object->id.namespace ? text_format(arena, "in %s", object->id.namespace)
                                                 : "cluster-wide";
        return text_format(arena, "This gives %s to the account %s/%s, %s.",
                           text_or(object->role, "its role"), change->namespace,
                           change->reference->name, where);
    }
    if (has_trait(change->reference, CALLED))
        return text_format(arena, "Its certificate must be valid for %s.%s.svc.",
                           change->reference->name, change->namespace);
    if (object->runs_pods && !text_starts_with(change->field->path, "metadata."))
        return "This replaces its pods.";
    if (object_is(object, "ConfigMap"))
        return "Pods that read it may need a restart.";
    return NULL;
}

struct strings patch_side_effects(struct arena *arena, const struct patch *patch)
{
    struct strings effects = {0};
    FOR_EACH (change, &patch->changes) {
        const char *effect = side_effect(arena, change);
        if (effect)
            strings_add_once(arena, &effects, effect);
    }
    if (patch->object->live.from_crds_directory)
        VEC_ADD(arena, &effects, "It is from crds/, so 'helm upgrade' will keep the patch.");
    return effects;
}

void check_helm_ownership(struct arena *arena, const struct patches *patches,
                          struct findings *findings)
{
    FOR_EACH (patch, patches) {
        const struct object *object = patch->object;
        if (!object->live.is_helm_managed)
            continue;
        struct finding *finding = finding_add(
            arena, findings, &HELM_WILL_REVERT, object->id,
            "Release %s owns it, so the next upgrade will revert the patch (Helm 3) or fail on a "
            "conflict (Helm 4).",
            object->install);
        finding->group_key = object->install;
        finding->advice = HELM_WILL_REVERT.remedy;
    }
}

void problems_drop_patched(struct arena *arena, struct problems *problems,
                           const struct patches *patches)
{
    struct map patched = {0};
    FOR_EACH (patch, patches)
        if (patch->applied)
            FOR_EACH (change, &patch->changes)
                map_add_key(arena, &patched, address_key(arena, change->field));
    size_t kept = 0;
    FOR_EACH (problem, problems)
        if (!map_has(&patched, address_key(arena, problem->field)))
            problems->items[kept++] = *problem;
    problems->count = kept;
}
