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

static void judge_crd(struct arena *arena, const struct cascade *cascade, const struct object *crd,
                      struct findings *findings)
{
    const struct kind *kind = map_get(&cascade->graph->kinds_by_crd, crd->name);
    if (!kind || !kind->objects.count)
        return;
    struct finding *finding = finding_add(arena, findings, &RESOURCE_LOST, object_ref(arena, crd),
                                          "This CRD %s be deleted, and with it %s.",
                                          certainty(cascade_fate(cascade, crd->uid)),
                                          kind_count(arena, kind, kind->objects.count));
    FOR_EACH (object, &kind->objects) {
        const char *finalizer = object_operator_finalizer(*object);
        if (finalizer && !finding->details.count)
            VEC_ADD(arena, &finding->details,
                    text_format(arena,
                                "Whoever answers the finalizer %s may also delete things outside "
                                "the cluster.",
                                finalizer));
    }
    finding->command = shell_command(arena, "kubectl crdorphans %s %s",
                                     crd->deleted_at ? "rescue" : "protect", crd->name);
}

static void judge_resource(struct arena *arena, const struct cascade_node *node,
                           struct findings *findings)
{
    const struct object *object = node->object;
    struct finding *finding =
        finding_add(arena, findings, &RESOURCE_LOST, object_ref(arena, object),
                    "This custom resource %s be deleted.", certainty(node->fate));
    finding->group_key = object->kind->crd->name;
    finding->advice = "Take it out of the deletion, or pass --allow resource-lost if it may go.";
}

static void judge_volume(struct arena *arena, const struct cascade_node *node,
                         struct findings *findings)
{
    const struct object *object = node->object;
    const struct cascade_node *claim = node->parent;
    const char *size = quantity_format_bytes(arena, object->volume->size);
    bool through_claim = claim && claim->object->volume_name;
    struct object_ref ref = object_ref(arena, object);
    struct finding *finding = NULL;
    if (node->fate == FATE_STAYS && through_claim && claim->fate == FATE_DELETED) {
        finding = finding_add(arena, findings, &CLAIM_LOST, object_ref(arena, claim->object),
                              "This claim would be deleted. Its volume %s (%s) is retained, but "
                              "would have to be bound again by hand.",
                              object->name, size);
    } else if (node->fate == FATE_AT_RISK && node->operated) {
        /* The loss of the operator's resource is the error. */
        finding = finding_add(arena, findings, &VOLUME_AT_RISK, ref,
                              "If the operator deletes the claim %s, this volume (%s) goes too.",
                              object->volume->claim, size);
    } else if (node->fate >= FATE_AT_RISK && through_claim) {
        finding = finding_add(arena, findings, &VOLUME_LOST, ref,
                              "This volume (%s) and its data %s be deleted with the claim %s.",
                              size, certainty(node->fate), object->volume->claim);
    } else if (node->fate >= FATE_AT_RISK) {
        finding =
            finding_add(arena, findings, &VOLUME_LOST, ref,
                        "This volume (%s) %s itself be deleted.", size, certainty(node->fate));
        finding->advice = "Take it out of the deletion, or pass --allow volume-lost if it may go.";
    }
    if (finding)
        finding->group_key = through_claim ? "claim" : "itself";
    if (finding && through_claim && node->fate != FATE_STAYS)
        finding->command = reclaim_command(arena, object->name, "Retain");
}

void check_losses(struct arena *arena, const struct cascade *cascade, struct findings *findings)
{
    FOR_EACH (entry, &cascade->by_uid) {
        const struct cascade_node *node = entry->value;
        const struct object *object = node->object, *crd = object->kind->crd;
        bool may_go = node->fate >= FATE_AT_RISK;
        if (object->volume)
            judge_volume(arena, node, findings);
        else if (may_go && object_is(object, &CRDS))
            judge_crd(arena, cascade, object, findings);
        else if (may_go && crd && cascade_fate(cascade, crd->uid) < node->fate)
            judge_resource(arena, node, findings);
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
