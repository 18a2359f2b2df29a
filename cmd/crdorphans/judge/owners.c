/* Owner references that lead to no owner, and what the garbage collector makes of them. */
#include "cmd/crdorphans/judge/dead_hooks.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/judge/rescue_command.h"
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"
#include "common/data/json.h"

/*
 * All go at once: a reference that is unserved or out of scope may be what keeps the object, and
 * to remove only that would leave it to an owner that is gone.
 */
const char *disown_command(struct arena *arena, const struct object *object)
{
    struct value *patch = value_new(arena, VALUE_ARRAY);
    for (size_t i = object->owners.count; i > 0; i--) {
        const struct owner *owner = &object->owners.items[i - 1];
        if (owner->state == OWNER_PRESENT || owner->state == OWNER_UNKNOWN)
            continue;
        const char *path = text_format(arena, "/metadata/ownerReferences/%zu", i - 1);
        struct value *test = value_put(arena, patch, NULL, VALUE_OBJECT);
        value_put_text(arena, test, "op", "test");
        value_put_text(arena, test, "path", text_format(arena, "%s/uid", path));
        value_put_text(arena, test, "value", owner->uid);
        struct value *removal = value_put(arena, patch, NULL, VALUE_OBJECT);
        value_put_text(arena, removal, "op", "remove");
        value_put_text(arena, removal, "path", path);
    }
    if (!patch->count)
        return NULL;
    return text_format(arena, "%s%s", object_ref_command(arena, "patch", object_ref(arena, object)),
                       shell_command(arena, " --type=json -p %s", json_format(arena, patch)));
}

/* The finding points at the reference, and advises to remove it. */
static struct finding *add_reference_finding(struct arena *arena, const struct finding_type *type,
                                             const struct broken_reference *reference,
                                             const char *message, struct findings *findings)
{
    const struct owner *owner = reference->owner;
    struct object_ref ref = object_ref(arena, reference->object);
    struct finding *finding = finding_add(arena, findings, type, ref, "%s", message);
    finding->field = text_format(arena, "metadata.ownerReferences[%td]",
                                 owner - reference->object->owners.items);
    finding->group_key = text_format(arena, "%s %s", owner->api_version, owner->kind);
    finding->advice = "Remove the reference if the object should live on its own.";
    finding->command = disown_command(arena, reference->object);
    return finding;
}

static void add_unserved_owner(const struct scan *scan, const struct broken_reference *reference,
                               struct findings *findings)
{
    struct arena *arena = scan->arena;
    const struct owner *owner = reference->owner;
    const char *message = text_format(
        arena,
        "Its owner, the %s %s, is of a type that is not served (%s). That keeps the object for "
        "now, but serving the type again without the owner deletes it.",
        owner->kind, owner->name, owner->api_version);
    struct finding *finding =
        add_reference_finding(arena, &OWNER_KIND_UNSERVED, reference, message, findings);
    const char *group = api_version_group(arena, owner->api_version);
    if (owner_graph_kind(scan->graph, group, owner->kind) || !text_contains(group, ".")) {
        /* Only the version is gone, or it was never a CRD: no install will bring it back. */
        finding->severity = SEVERITY_WARNING;
        finding->advice =
            "Remove the reference. Correct its apiVersion only if the owner exists under that UID, "
            "since the object is deleted otherwise.";
    } else {
        finding->advice =
            "Do not install the CRD again before this command has detached its dependents.";
        const char *crd = text_format(arena, "%s.%s", text_lower(arena, owner->kind), group);
        suggest_rescue(arena, scan->graph, crd, NULL, finding);
    }
}

static void add_invalid_owner(struct arena *arena, const struct broken_reference *reference,
                              struct findings *findings)
{
    const char *message =
        text_format(arena,
                    "It is cluster-wide, but names the namespaced %s %s as its owner, so "
                    "it is never collected.",
                    reference->owner->kind, reference->owner->name);
    add_reference_finding(arena, &OWNER_INVALID, reference, message, findings);
}

static void advise_past_hook(struct arena *arena, const struct configured_hook *hook,
                             const struct cascade *cascade, struct finding *finding)
{
    const char *retain = retain_command(arena, cascade);
    finding->advice = text_format(
        arena,
        "%sThe hook %s is down, and refuses to remove the reference. Take only UPDATE out of its "
        "rules, and scan again. Do not bring the hook back before the reference is gone.",
        retain ? "Retain its volumes now. " : "", hook->webhook->name);
    finding->command =
        text_or(retain, object_ref_command(arena, "edit", webhook_config_ref(arena, hook->config)));
}

/* The garbage collector takes about a second, so something has stopped it. */
static void forecast_collection(const struct scan *scan, const struct object *object,
                                const struct configured_hooks *dead_hooks, struct finding *finding)
{
    struct arena *arena = scan->arena;
    struct cascade cascade = cascade_from(arena, scan->graph, object);
    if (!stake_is_empty(cascade_stake(&cascade))) {
        finding->severity = SEVERITY_ERROR;
        losses_describe(arena, &cascade, &finding->details);
        finding->advice = "Remove the reference before you repair anything else.";
    }
    if (object_is(object, &CRDS) && guard_covers(&scan->guard, object->name))
        VEC_ADD(arena, &finding->details,
                "only the guard holds the deletion back, so do not unprotect this CRD");
    const struct configured_hook *hook = hook_refusing(dead_hooks, scan->graph, "DELETE", object);
    if (hook)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "the hook %s is down, which holds the deletion back",
                            hook->webhook->name));
    hook = hook_refusing(dead_hooks, scan->graph, "UPDATE", object);
    if (hook)
        advise_past_hook(arena, hook, &cascade, finding);
}

static void add_missing_owner(const struct scan *scan, const struct broken_reference *reference,
                              const struct configured_hooks *dead_hooks, struct findings *findings)
{
    bool is_doomed = object_is_doomed(reference->object);
    const char *message = text_format(
        scan->arena, "Its owner, the %s %s, does not exist under that UID. %s",
        reference->owner->kind, reference->owner->name,
        is_doomed ? "The garbage collector deletes the object as soon as it can."
                  : "Only its other owners keep the garbage collector from deleting it.");
    struct finding *finding =
        add_reference_finding(scan->arena, &OWNER_MISSING, reference, message, findings);
    if (is_doomed)
        forecast_collection(scan, reference->object, dead_hooks, finding);
}

static bool still_names_missing_owner(const struct broken_reference *reference)
{
    const struct value *owners =
        value_at(reference->object_read.object, "metadata.ownerReferences");
    return reference_owner_is_gone(reference) && value_find(owners, "uid", reference->owner->uid);
}

void check_owners(const struct scan *scan, struct findings *findings)
{
    struct configured_hooks dead_hooks = scan_dead_hooks(scan);
    FOR_EACH (reference, &scan->broken_references) {
        if (reference->owner->state == OWNER_UNSERVED)
            add_unserved_owner(scan, reference, findings);
        else if (reference->owner->state == OWNER_OUT_OF_SCOPE)
            add_invalid_owner(scan->arena, reference, findings);
        else if (still_names_missing_owner(reference))
            add_missing_owner(scan, reference, &dead_hooks, findings);
    }
}
