/* The guard also refuses the garbage collector, so to lift it can be a deletion. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/judge/protection.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/allowance.h"
#include "common/base/escape.h"

/* All that is on its way out already, with whatever follows from that. */
static struct cascade pending_deletions(struct arena *arena, const struct owner_graph *graph)
{
    struct cascade cascade = {.arena = arena, .graph = graph};
    FOR_EACH (entry, &graph->by_uid) {
        const struct object *object = entry->value;
        if (object->deleted_at || object_is_doomed(object))
            cascade_delete(&cascade, object, NULL);
    }
    cascade_run(&cascade);
    return cascade;
}

static bool may_have_resources(const struct owner_graph *graph, const struct object *crd)
{
    const struct kind *kind = owner_graph_kind_defined_by(graph, crd);
    return !kind || !kind->listed || kind->objects.count;
}

static void add_collected(struct arena *arena, const struct owner_graph *graph,
                          const struct object *crd, struct findings *findings)
{
    const struct owner *owner = &crd->owners.items[0];
    struct finding *finding = finding_add(
        arena, findings, &OWNER_MISSING, object_ref(arena, crd),
        "Its owner, the %s %s, is %s, so without the guard the garbage collector deletes this CRD.",
        owner->kind, owner->name, owner->state == OWNER_ABSENT ? "gone" : "being deleted");
    struct cascade cascade = cascade_from(arena, graph, crd);
    losses_describe(arena, &cascade, &finding->details);
    finding->advice = "If the CRD should live, remove its owner references first.";
    finding->command =
        text_or(disown_command(arena, crd), object_ref_command(arena, "edit", finding->object));
    if (may_have_resources(graph, crd)) {
        const char *unprotect = shell_command(arena, "kubectl crdorphans unprotect %s", crd->name);
        finding->severity = SEVERITY_ERROR;
        finding->accept =
            (struct acceptance){"the CRD and its resources are deleted",
                                text_format(arena, "%s %s", unprotect,
                                            allow_flag(arena, finding->type, finding->object))};
    } else {
        finding->stays_warning = true;
    }
}

static void check_owners_known(struct arena *arena, const struct object *crd,
                               struct findings *findings)
{
    const struct owner *unknown = NULL;
    FOR_EACH (owner, &crd->owners) {
        if (owner->state == OWNER_UNKNOWN)
            unknown = owner;
        else if (owner->state != OWNER_ABSENT)
            return;
    }
    if (!unknown)
        return;
    struct finding *finding = finding_add(
        arena, findings, &OWNER_UNCHECKED, object_ref(arena, crd),
        "Its owner, the %s %s, could not be listed. If that is gone, the garbage collector deletes "
        "this CRD once the guard lets it.",
        unknown->kind, unknown->name);
    finding->stays_warning = true;
    finding->advice = "Check that the owner exists, with an account that may.";
}

void check_unguarding(const struct protection *protection, struct findings *findings)
{
    struct arena *arena = protection->arena;
    const struct owner_graph *graph = protection->graph;
    if (!graph)
        return;
    struct cascade pending = pending_deletions(arena, graph);
    FOR_EACH (name, &protection->names) {
        const struct object *crd = owner_graph_find(graph, &CRDS, NULL, *name);
        if (!crd || crd->deleted_at || !crd->owners.count ||
            !guard_covers(&protection->guard, *name))
            continue;
        if (cascade_fate(&pending, crd->uid) == FATE_DELETED)
            add_collected(arena, graph, crd, findings);
        else
            check_owners_known(arena, crd, findings);
    }
}
