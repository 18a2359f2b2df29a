/* What a rescue leaves for the user to do. */
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"

void add_status_refused(struct arena *arena, const struct object_id *id, const char *message,
                        struct findings *findings)
{
    struct finding *finding = finding_add(
        arena, findings, &STATUS_REFUSED, object_id_ref(arena, id),
        "It lives again, but without its status, where an operator may keep what it has made.");
    VEC_ADD(arena, &finding->details, text_copy(arena, message));
    finding->group_key = id->type.kind;
    finding->advice = "Relax the schema, or write a status with kubectl edit --subresource=status, "
                      "and resume. To do without the status, resume with --allow status-refused.";
}

static bool has_living_claim(const struct rescue_state *state, const struct retained_volume *volume)
{
    const char *namespace = text_before(state->arena, volume->claim, "/");
    const struct object *claim =
        owner_graph_find(state->graph, &VOLUME_CLAIMS, namespace, text_after(volume->claim, "/"));
    return claim && !claim->deleted_at;
}

void check_retained_volume(const struct rescue_state *state, const struct retained_volume *volume,
                           bool is_gone, const char *phase, struct findings *findings)
{
    struct arena *arena = state->arena;
    struct object_ref ref = resource_ref(arena, &VOLUMES, NULL, volume->name);
    const char *old_policy = volume->reclaim_policy;
    if (is_gone) {
        finding_add(arena, findings, &NOT_RESCUED, ref, "This volume, of the claim %s, is gone.",
                    volume->claim);
    } else if (text_equal(phase, "Bound") && has_living_claim(state, volume)) {
        struct finding *finding =
            finding_add(arena, findings, &VOLUME_RETAINED, ref,
                        "Its reclaim policy is now Retain, and was %s.", old_policy);
        finding->group_key = old_policy;
        finding->advice = "Once the operator runs and all is well, you may put the old policy "
                          "back, but only while the volume is Bound.";
        finding->command = reclaim_command(arena, volume->name, old_policy);
    } else {
        /* The policy Delete destroys a volume that is not Bound, so offer no command. */
        struct finding *finding =
            finding_add(arena, findings, &VOLUME_RETAINED, ref,
                        "Its reclaim policy is now Retain. Its claim is going or gone, so putting "
                        "%s back would destroy the data.",
                        old_policy);
        finding->severity = SEVERITY_WARNING;
        finding->group_key = "unbound";
        finding->advice = "To use the volume again, create a claim with this volumeName, and clear "
                          "the uid and resourceVersion of the volume's spec.claimRef.";
    }
}

static bool is_in_rescued_group(const struct rescue_state *state, const struct kind *kind)
{
    FOR_EACH (crd, &state->crds)
        if (text_equal(text_after(crd->name, "."), kind->resource.group))
            return true;
    return false;
}

static void check_kind_terminating(const struct rescue_state *state, const struct kind *kind,
                                   struct findings *findings)
{
    struct arena *arena = state->arena;
    FOR_EACH (each, &kind->objects) {
        const struct object *object = *each;
        if (!object->deleted_at)
            continue;
        if (rescue_find(state, &kind->resource, object->namespace, object->name))
            continue;
        struct finding *finding =
            finding_add(arena, findings, &RESOURCE_TERMINATING, object_ref(arena, object),
                        "This resource is terminating too, and was left alone. The operator will "
                        "finish its deletion.");
        finding->severity = SEVERITY_WARNING;
        finding->group_key = kind->crd->name;
        finding->command = shell_command(arena, "kubectl crdorphans scan %s", kind->crd->name);
    }
}

void check_others_terminating(const struct rescue_state *state, struct findings *findings)
{
    FOR_EACH (entry, &state->graph->kinds) {
        const struct kind *kind = entry->value;
        if (kind->crd && is_in_rescued_group(state, kind))
            check_kind_terminating(state, kind, findings);
    }
}

static const char *resume_command(struct arena *arena, const char *backup_path)
{
    return shell_command(arena, "kubectl crdorphans rescue --resume %s", backup_path);
}

void check_missing_crds(const struct rescue_state *state, const char *backup_path,
                        struct findings *findings)
{
    struct arena *arena = state->arena;
    FOR_EACH (crd, &state->crds) {
        if (crd->object)
            continue;
        struct finding *finding =
            finding_add(arena, findings, &NOT_RESCUED, crd_ref(arena, crd->name),
                        "This CRD is gone, but its dependents are now detached and their volumes "
                        "retained. Its resources may still be in storage.");
        finding->advice =
            "Install the CRD alone, without the operator, and then finish the rescue.";
        finding->command = resume_command(arena, backup_path);
    }
}

void add_rescue_stopped(struct arena *arena, const char *backup_path, struct findings *findings)
{
    struct finding *finding =
        finding_add(arena, findings, &RESCUE_STOPPED, (struct object_ref){0},
                    "The rescue is not finished, so do not start the operator. The backup holds "
                    "all that is needed to go on.");
    finding->command = resume_command(arena, backup_path);
}
