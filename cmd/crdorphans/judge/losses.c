#include "cmd/crdorphans/judge/losses.h"

#include "cmd/crdorphans/judge/rescue_command.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/allowance.h"
#include "common/base/escape.h"
#include "common/data/quantity.h"

#define SKIP_HOOKS "A hook does this, so pass --no-hooks to helm and to impact."
#define RETAIN "{\"spec\":{\"persistentVolumeReclaimPolicy\":\"Retain\"}}"

const char *retain_volumes(struct arena *arena, const struct strings *volumes)
{
    struct buf command = buf_new(arena);
    buf_add(&command, "kubectl patch pv");
    FOR_EACH (volume, volumes)
        shell_command_add(&command, " %s", *volume);
    shell_command_add(&command, " -p %s", RETAIN);
    return buf_text(&command);
}

static bool follows_claim(const struct cascade_node *volume)
{
    return volume->parent && volume->parent->object->volume_name;
}

const char *retain_command(struct arena *arena, const struct cascade *cascade)
{
    struct strings volumes = {0};
    FOR_EACH (entry, &cascade->by_uid) {
        const struct cascade_node *node = entry->value;
        if (node->object->volume && node->fate >= FATE_AT_RISK && follows_claim(node))
            VEC_ADD(arena, &volumes, node->object->name);
    }
    return volumes.count ? retain_volumes(arena, &volumes) : NULL;
}

static const char *certainty(enum fate fate)
{
    return fate == FATE_DELETED ? "would" : "may";
}

static const char *first_operator_finalizer(const struct objects *objects)
{
    FOR_EACH (object, objects)
        if (object_operator_finalizer(*object))
            return object_operator_finalizer(*object);
    return NULL;
}

static void check_crd(struct arena *arena, const struct cascade *cascade, const struct object *crd,
                      struct findings *findings)
{
    const struct kind *kind = owner_graph_kind_defined_by(cascade->graph, crd);
    if (!kind || !kind->objects.count)
        return;
    struct finding *finding = finding_add(arena, findings, &RESOURCE_LOST, object_ref(arena, crd),
                                          "This CRD %s be deleted, and with it %s.",
                                          certainty(cascade_fate(cascade, crd->uid)),
                                          kind_count(arena, kind, kind->objects.count));
    const char *finalizer = first_operator_finalizer(&kind->objects);
    if (finalizer)
        VEC_ADD(arena, &finding->details,
                text_format(arena,
                            "Whoever answers the finalizer %s may also delete things outside the "
                            "cluster.",
                            finalizer));
    const struct cascade_node *node = map_get(&cascade->by_uid, crd->uid);
    if (crd->deleted_at)
        suggest_rescue(arena, cascade->graph, crd->name, NULL, finding);
    else if (node->is_deleted_by_hook)
        finding->advice = SKIP_HOOKS;
    else
        finding->command = shell_command(arena, "kubectl crdorphans protect %s", crd->name);
}

static void add_resource_loss(struct arena *arena, const struct cascade_node *node,
                              struct findings *findings)
{
    const struct object *object = node->object;
    struct finding *finding =
        finding_add(arena, findings, &RESOURCE_LOST, object_ref(arena, object),
                    "This custom resource %s be deleted.", certainty(node->fate));
    if (node->reason)
        VEC_ADD(arena, &finding->details, node->reason);
    finding->group_key =
        text_format(arena, "%s %s", object->kind->crd->name, text_or(node->reason, ""));
    const char *allow = allow_flag(arena, finding->type, finding->object);
    if (node->is_deleted_by_hook)
        finding->advice = SKIP_HOOKS;
    else if (node->parent)
        finding->advice = text_format(
            arena, "If it may go with %s, save it first with crdorphans backup, and pass %s.",
            object_ref_format(arena, object_ref(arena, node->parent->object)), allow);
    else
        finding->advice = text_format(
            arena, "If it may go, save it first with crdorphans backup, and pass %s.", allow);
}

static void check_retained_volume(struct arena *arena, const struct cascade_node *node,
                                  struct findings *findings)
{
    const struct cascade_node *claim = node->parent;
    if (!follows_claim(node) || claim->fate != FATE_DELETED)
        return;
    struct finding *finding =
        finding_add(arena, findings, &CLAIM_LOST, object_ref(arena, claim->object),
                    "This claim would be deleted. Its volume %s (%s) is retained, but would have "
                    "to be bound again by hand.",
                    node->object->name, quantity_format_bytes(arena, node->object->volume->size));
    finding->group_key = "claim";
}

static void add_volume_loss(struct arena *arena, const struct cascade_node *node,
                            struct findings *findings)
{
    const struct volume *volume = node->object->volume;
    const char *size = quantity_format_bytes(arena, volume->size);
    struct object_ref ref = object_ref(arena, node->object);
    struct finding *finding;
    if (node->fate == FATE_AT_RISK && node->operated) {
        /* This is only a warning, because the loss of the operator's resource is the error. */
        finding = finding_add(arena, findings, &VOLUME_AT_RISK, ref,
                              "If the operator deletes the claim %s, this volume (%s) goes too.",
                              volume->claim, size);
    } else if (follows_claim(node)) {
        finding = finding_add(arena, findings, &VOLUME_LOST, ref,
                              "This volume (%s) and its data %s be deleted with the claim %s.",
                              size, certainty(node->fate), volume->claim);
    } else {
        finding =
            finding_add(arena, findings, &VOLUME_LOST, ref,
                        "This volume (%s) %s itself be deleted.", size, certainty(node->fate));
        finding->advice =
            text_format(arena, "Take it out of the deletion, or pass %s if it may go.",
                        allow_flag(arena, finding->type, finding->object));
    }
    finding->group_key = follows_claim(node) ? "claim" : "itself";
    if (follows_claim(node))
        finding->command =
            shell_command(arena, "kubectl patch pv %s -p %s", node->object->name, RETAIN);
}

/* Where the CRD goes too, one finding on the CRD stands for all of its resources. */
static bool goes_without_its_crd(const struct cascade *cascade, const struct cascade_node *node)
{
    const struct object *crd = node->object->kind->crd;
    return crd && cascade_fate(cascade, crd->uid) < node->fate;
}

static void check_inventory(struct arena *arena, const struct object *object,
                            struct findings *findings)
{
    if (!object->inventory || !object->inventory->failure)
        return;
    struct finding *finding =
        finding_add(arena, findings, &RELEASE_UNREADABLE, object_ref(arena, object),
                    "Flux would uninstall its release, whose record could not be read, so more may "
                    "be deleted.");
    VEC_ADD(arena, &finding->details, object->inventory->failure);
    finding->advice = "Use an account that may read Helm's Secrets.";
}

void check_losses(struct arena *arena, const struct cascade *cascade, struct findings *findings)
{
    FOR_EACH (entry, &cascade->by_uid) {
        const struct cascade_node *node = entry->value;
        const struct object *object = node->object;
        if (node->fate >= FATE_AT_RISK)
            check_inventory(arena, object, findings);
        if (node->fate < FATE_AT_RISK) {
            if (object->volume)
                check_retained_volume(arena, node, findings);
        } else if (object->volume) {
            add_volume_loss(arena, node, findings);
        } else if (object_is(object, &CRDS)) {
            check_crd(arena, cascade, object, findings);
        } else if (goes_without_its_crd(cascade, node)) {
            add_resource_loss(arena, node, findings);
        }
    }
}

void losses_describe(struct arena *arena, const struct cascade *cascade, struct strings *lines)
{
    enum {
        VOLUMES_NAMED = 4
    };
    for (enum fate fate = FATE_DELETED; fate >= FATE_AT_RISK; fate--) {
        struct tally tally = cascade_tally(arena, cascade, fate);
        if (tally.count)
            VEC_ADD(arena, lines,
                    text_format(arena, "%s: %s",
                                fate == FATE_DELETED ? "will be deleted" : "at risk",
                                tally_format(arena, &tally)));
    }
    struct strings claims = {0};
    FOR_EACH (entry, &cascade->by_uid) {
        const struct cascade_node *node = entry->value;
        if (node->object->volume && node->fate >= FATE_AT_RISK)
            VEC_ADD(arena, &claims, node->object->volume->claim);
    }
    if (claims.count)
        VEC_ADD(arena, lines,
                text_format(arena, "data at stake: %s",
                            strings_summary(arena, &claims, VOLUMES_NAMED)));
}
