#include "cmd/crdorphans/judge/losses.h"

#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"
#include "common/data/quantity.h"

const char *reclaim_command(struct arena *arena, const char *volume, const char *policy)
{
    return shell_command(
        arena, "kubectl patch pv %s -p %s", volume,
        text_format(arena, "{\"spec\":{\"persistentVolumeReclaimPolicy\":\"%s\"}}", policy));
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
    finding->command = shell_command(arena, "kubectl crdorphans %s %s",
                                     crd->deleted_at ? "rescue" : "protect", crd->name);
}

static void add_resource_loss(struct arena *arena, const struct cascade_node *node,
                              struct findings *findings)
{
    const struct object *object = node->object;
    struct finding *finding =
        finding_add(arena, findings, &RESOURCE_LOST, object_ref(arena, object),
                    "This custom resource %s be deleted.", certainty(node->fate));
    finding->group_key = object->kind->crd->name;
    finding->advice = "Take it out of the deletion, or pass --allow resource-lost if it may go.";
}

static bool follows_claim(const struct cascade_node *volume)
{
    return volume->parent && volume->parent->object->volume_name;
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
        finding->advice = "Take it out of the deletion, or pass --allow volume-lost if it may go.";
    }
    finding->group_key = follows_claim(node) ? "claim" : "itself";
    if (follows_claim(node))
        finding->command = reclaim_command(arena, node->object->name, "Retain");
}

/* Where the CRD goes too, one finding on the CRD stands for all of its resources. */
static bool goes_without_its_crd(const struct cascade *cascade, const struct cascade_node *node)
{
    const struct object *crd = node->object->kind->crd;
    return crd && cascade_fate(cascade, crd->uid) < node->fate;
}

void check_losses(struct arena *arena, const struct cascade *cascade, struct findings *findings)
{
    FOR_EACH (entry, &cascade->by_uid) {
        const struct cascade_node *node = entry->value;
        const struct object *object = node->object;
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
