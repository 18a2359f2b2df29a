#include "cmd/crdorphans/judge/handover.h"

#include "cmd/crdorphans/judge/deletions.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/keep_annotations.h"
#include "common/base/allowance.h"
#include "common/base/escape.h"
#include "common/model/built_in.h"

const char *release_key(struct arena *arena, struct release_name release)
{
    return object_key(arena, release.namespace, release.name);
}

static bool is_in_manifest(const struct helm_release *release, const char *crd)
{
    if (!release)
        return false;
    FOR_EACH (document, &release->objects)
        if (text_equal(document_crd_name(document), crd))
            return true;
    return false;
}

static void plan_crd(const struct handover *handover, const struct crd_entry *crd,
                     struct transfers *transfers, struct findings *findings)
{
    struct arena *arena = handover->protection.arena;
    const char *name = crd->crd.name;
    const char *owner = helm_owner_key(arena, crd->object);
    const char *from = release_key(arena, handover->from);
    bool is_ours = text_equal(owner, from);
    /* Helm installs over a CRD in crds/ without asking whose it is. */
    if (!is_ours && !is_in_manifest(handover->named.release, name))
        return;
    if (!keep_annotations_hand_over(arena, crd->object, handover->to.namespace, handover->to.name))
        return;
    if (owner && !is_ours && !text_equal(owner, release_key(arena, handover->to))) {
        struct finding *finding =
            finding_add(arena, findings, &OWNED_ELSEWHERE, crd_ref(arena, name),
                        "This CRD belongs to the release %s, and not to %s.", owner, from);
        finding->advice = text_format(arena, "Pass %s to take it from that release.",
                                      allow_flag(arena, finding->type, finding->object));
    }
    VEC_ADD(arena, transfers, (struct transfer){.resource = &CRDS, .name = name});
}

static void check_not_pending(struct arena *arena, const struct helm_revision *revision,
                              struct findings *findings)
{
    if (!helm_revision_is_pending(revision))
        return;
    struct finding *finding = finding_add(
        arena, findings, &RELEASE_PENDING, helm_revision_ref(arena, revision),
        "Helm is at work on this release (%s), so it cannot be handed over yet.", revision->status);
    finding->severity = SEVERITY_ERROR;
    finding->command =
        shell_command(arena, "helm status %s -n %s", revision->name, revision->namespace);
}

/* What is in the old release's namespace is created again in the new release's. */
static bool is_created_again(const struct handover *handover, const struct object *object)
{
    return text_equal(object->namespace, handover->from.namespace) &&
           !text_equal(object->namespace, handover->to.namespace);
}

/* Whatever else the uninstall leaves behind would stop the install too. */
static void plan_kept_objects(const struct handover *handover, const struct cascade *uninstall,
                              struct transfers *transfers)
{
    FOR_EACH (root, &uninstall->roots) {
        const struct object *object = (*root)->object;
        if ((*root)->fate != FATE_STAYS || object_is(object, &CRDS))
            continue;
        if (is_created_again(handover, object))
            continue;
        struct transfer transfer = {
            .resource = &object->kind->resource,
            .namespace = object->namespace,
            .name = object->name,
        };
        VEC_ADD(uninstall->arena, transfers, transfer);
    }
}

struct transfers plan_handover(const struct handover *handover, struct findings *findings)
{
    struct arena *arena = handover->protection.arena;
    struct transfers transfers = {0};
    FOR_EACH (crd, &handover->protection.crds)
        plan_crd(handover, *crd, &transfers, findings);
    if (!handover->graph)
        return transfers;

    /* A handover promises a harmless uninstall, so the release must hold nothing else of value. */
    const struct helm_release *release = handover->named.release;
    struct cascade uninstall = {.arena = arena, .graph = handover->graph};
    deletions_of_uninstall(&uninstall, release, &handover->protection.names);
    cascade_run(&uninstall);
    check_not_pending(arena, handover->named.revision, findings);
    check_uninstall_hooks(arena, release, findings);
    check_losses(arena, &uninstall, findings);
    plan_kept_objects(handover, &uninstall, &transfers);
    return transfers;
}
