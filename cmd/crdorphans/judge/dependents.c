/* Built-in objects that are being deleted: claims, and what custom resources own. */
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"

static bool is_custom(const struct scan *scan, const struct owner *owner)
{
    const char *group = api_version_group(scan->arena, owner->api_version);
    const struct kind *kind = owner_graph_kind(scan->graph, group, owner->kind);
    return kind ? kind->crd != NULL : text_contains(group, ".");
}

/* The first that the scan covers, or NULL. */
static const struct owner *custom_owner(const struct scan *scan, const struct object *object)
{
    FOR_EACH (owner, &object->owners)
        if (is_custom(scan, owner) && scan_covers_reference(scan, object, owner))
            return owner;
    return NULL;
}

/* Pods and Jobs come and go all day, and so do the claims that live as long as one pod. */
static bool is_routine(const struct object *object)
{
    if (object_is(object, &PODS) || object_is(object, &JOBS))
        return true;
    FOR_EACH (owner, &object->owners)
        if (text_equal(owner->kind, PODS.kind))
            return true;
    return false;
}

static const char *owner_line(struct arena *arena, const struct owner *owner)
{
    const char *state = "";
    if (owner->state == OWNER_ABSENT)
        state = ", which does not exist under that UID";
    else if (owner->object && owner->object->deleted_at)
        state = ", which is terminating";
    return text_format(arena, "owned by the %s %s%s", owner->kind, owner->name, state);
}

static void check_dependent(const struct scan *scan, const struct object *object,
                            struct findings *findings)
{
    struct arena *arena = scan->arena;
    const struct owner *owner = custom_owner(scan, object);
    bool is_bound_claim = object->volume_name != NULL;
    if (!owner && !(is_bound_claim && scan_covers_namespace(scan, object->namespace)))
        return;
    struct finding *finding =
        finding_add(arena, findings, &DEPENDENT_TERMINATING, object_ref(arena, object),
                    "This %s has been terminating for %s, which cannot be undone.",
                    object->kind->resource.kind, scan_age(scan, object->deleted_at));
    struct cascade cascade = cascade_from(arena, scan->graph, object);
    losses_describe(arena, &cascade, &finding->details);
    if (owner)
        VEC_ADD(arena, &finding->details, owner_line(arena, owner));
    if (object->finalizers.count)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "held by %s", strings_join(arena, &object->finalizers, ", ")));

    finding->command = retain_command(arena, &cascade);
    if (finding->command)
        finding->advice = "Set Retain now, before any pod is restarted. That still saves the data.";
    else if (is_bound_claim)
        finding->advice = "Its volume stays, but must be bound again once the claim is gone.";
    else
        finding->advice = "If it should live, create it again from its source once it is gone.";
    finding->group_key = text_format(arena, "%s %s", object->kind->resource.kind, finding->advice);
    /* Anybody may delete a claim on purpose, and a healthy cluster must pass --strict meanwhile. */
    if (!owner || !finding->command) {
        finding->severity = SEVERITY_WARNING;
        finding->stays_warning = true;
    }
}

void check_terminating_dependents(const struct scan *scan, struct findings *findings)
{
    FOR_EACH (entry, &scan->graph->kinds) {
        const struct kind *kind = entry->value;
        if (kind->crd || text_equal(kind->resource.kind, CRDS.kind))
            continue;
        FOR_EACH (object, &kind->objects)
            if ((*object)->deleted_at && !is_routine(*object))
                check_dependent(scan, *object, findings);
    }
}
