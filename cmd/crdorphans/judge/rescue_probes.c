/* Which dry runs a rescue makes before it writes, and what their replies mean. */
#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/backup_patches.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/allowance.h"
#include "common/model/admission.h"
#include "common/model/patch.h"
#include "common/model/shared_codes.h"

static struct probe change_probe(const struct object_id *id, const struct value *patch,
                                 const char *field)
{
    return (struct probe){.verb = PROBE_CHANGE, .id = id, .body = patch, .field = field};
}

static struct probe create_probe(const struct saved_object *saved)
{
    return (struct probe){.verb = PROBE_CREATE, .id = &saved->id, .body = saved->body};
}

static struct probe orphan_probe(struct arena *arena, const struct object_id *id)
{
    const struct value *options = orphan_options(arena, id->uid, true);
    return (struct probe){.verb = PROBE_DELETE, .id = id, .body = options};
}

/*
 * With OwnerReferencesPermissionEnforcement, as on OpenShift, a reference with blockOwnerDeletion
 * takes a permission of its own. Other servers need none, so only a dry run can tell. The server
 * asks only about a UID that is new to the object.
 */
static void probe_blocking(struct arena *arena, const struct object_id *id,
                           const struct value *reference, struct probes *probes)
{
    if (!value_is_true(reference, "blockOwnerDeletion"))
        return;
    struct value *owners = value_new(arena, VALUE_ARRAY);
    value_put_text(arena, value_put_copy(arena, owners, NULL, reference), "uid",
                   "00000000-0000-0000-0000-000000000000");
    VEC_ADD(arena, probes,
            (struct probe){.verb = PROBE_BLOCK,
                           .id = id,
                           .body = metadata_patch(arena, "ownerReferences", owners)});
}

static void probe_object(struct arena *arena, const struct rescued_object *object,
                         struct probes *probes)
{
    const struct object_id *id = &object->saved->id;
    enum seen seen = object->live.seen;
    if (seen == SEEN_TERMINATING)
        FOR_EACH_ITEM (reference, value_at(object->saved->body, "metadata.ownerReferences"))
            probe_blocking(arena, id, reference, probes);
    if (seen == SEEN_ALIVE) {
        VEC_ADD(arena, probes, change_probe(id, value_new(arena, VALUE_OBJECT), NULL));
        return;
    }
    if (seen == SEEN_TERMINATING)
        VEC_ADD(arena, probes,
                change_probe(id, clear_finalizers_patch(arena), "metadata.finalizers"));
    if (is_crd(object))
        VEC_ADD(arena, probes, create_probe(object->saved));
    else if (seen == SEEN_TERMINATING)
        VEC_ADD(arena, probes, orphan_probe(arena, id));
}

static void probe_dependent(const struct rescue_state *state, const struct dependent *dependent,
                            struct probes *probes)
{
    struct arena *arena = state->arena;
    if (!map_has(&state->graph->by_uid, dependent->id.uid))
        return;
    const struct value *as_recorded = metadata_patch(arena, "ownerReferences", dependent->owners);
    const struct value *patch = detach_patch(arena, as_recorded, dependent);
    if (patch)
        VEC_ADD(arena, probes, change_probe(&dependent->id, patch, "metadata.ownerReferences"));
    FOR_EACH_ITEM (reference, dependent->owners)
        if (rescue_find_owner(state, dependent, reference))
            probe_blocking(arena, &dependent->id, reference, probes);
}

struct probes probes_of_changes(const struct rescue_state *state)
{
    struct arena *arena = state->arena;
    struct probes probes = {0};
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        if (!object->live.is_left_out)
            probe_object(arena, object, &probes);
    }
    FOR_EACH (entry, &state->backup->dependents)
        probe_dependent(state, entry->value, &probes);
    FOR_EACH (entry, &state->backup->volumes) {
        const struct object_id *id = retained_volume_id(arena, entry->value);
        VEC_ADD(arena, &probes, change_probe(id, retain_patch(arena), RECLAIM_POLICY));
    }
    return probes;
}

struct probes probes_of_creation(const struct rescue_state *state, const struct rescued_crd *crd)
{
    struct probes probes = {0};
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        if (is_resource_of(object, crd) && needs_recreating(object))
            VEC_ADD(state->arena, &probes, create_probe(object->saved));
    }
    return probes;
}

/* A mutating webhook can undo a patch, which the server then reports as a success. */
static void check_patch_held(struct arena *arena, const struct probe *probe,
                             struct findings *findings)
{
    const struct value *wanted = value_at(probe->body, probe->field);
    const struct value *stored = probe->reply.field;
    /* The server leaves out a list that is empty. */
    bool has_held = stored ? value_equal(stored, wanted) : !value_count(wanted);
    if (has_held)
        return;
    struct finding *finding =
        finding_add(arena, findings, &WRITE_REFUSED, object_id_ref(arena, probe->id),
                    "In a dry run, a mutating webhook or policy undid the rescue's change to %s.",
                    probe->field);
    finding->field = probe->field;
    finding->group_key = probe->field;
    finding->advice =
        "Find that webhook or policy, and exempt this object from it until the rescue has ended.";
    finding->command = "kubectl get mutatingwebhookconfigurations";
}

/*
 * The server checks last whether a name is taken, so such a create has passed all else. And the
 * real write copes with an object that has changed or gone.
 */
static bool is_harmless_failure(const struct probe *probe)
{
    if (probe->verb == PROBE_CREATE)
        return text_equal(probe->reply.reason, "AlreadyExists");
    return probe->reply.says_absent || probe->reply.status == 409;
}

static const char *advice_for(struct arena *arena, enum admission_outcome outcome,
                              struct object_ref object)
{
    if (outcome == ADMISSION_QUOTA_EXCEEDED)
        return text_format(
            arena,
            "The terminating object may be what fills the quota: raise the quota by one, or "
            "pass %s.",
            allow_flag(arena, &QUOTA_EXCEEDED, object));
    if (outcome == ADMISSION_INVALID)
        return "Edit the object, which works while it terminates, or relax the schema.";
    return "Remove the cause that the server names.";
}

static void add_refused(struct arena *arena, const struct probe *probe,
                        enum admission_outcome outcome, struct findings *findings)
{
    static const char *const verbs[] = {
        [PROBE_CHANGE] = "change",
        [PROBE_CREATE] = "create",
        [PROBE_DELETE] = "delete",
    };
    const struct finding_type *type = &WRITE_REFUSED;
    if (outcome == ADMISSION_QUOTA_EXCEEDED)
        type = &QUOTA_EXCEEDED;
    else if (!probe->reply.status)
        type = &NO_CONNECTION;
    const char *verb = verbs[probe->verb];
    struct finding *finding = finding_add(arena, findings, type, object_id_ref(arena, probe->id),
                                          "A dry run failed to %s this object.", verb);
    VEC_ADD(arena, &finding->details, probe->reply.message);
    finding->group_key = text_format(arena, "%s %s %d", verb, probe->id->type.kind, outcome);
    finding->advice = advice_for(arena, outcome, finding->object);
}

/* Any other refusal may be of the made-up UID. */
static void check_blocking(struct arena *arena, const struct probe *probe,
                           struct findings *findings)
{
    if (!text_contains(probe->reply.message, "can't set finalizers on"))
        return;
    const struct value *reference = value_at(probe->body, "metadata.ownerReferences")->first;
    const char *kind = text_or(value_text(reference, "kind"), "");
    struct finding *finding =
        finding_add(arena, findings, &RIGHT_MISSING, object_id_ref(arena, probe->id),
                    "The rescue could not give this object its owner back. Its reference has "
                    "blockOwnerDeletion, "
                    "for which this server wants update on the finalizers of the %s.",
                    kind);
    finding->group_key = kind;
    finding->advice = "Grant update on the owner's subresource finalizers, or use another account.";
}

static void check_probe(const struct rescue_state *state, const struct probe *probe,
                        struct findings *findings)
{
    const struct probe_reply *reply = &probe->reply;
    if (probe->verb == PROBE_BLOCK) {
        check_blocking(state->arena, probe, findings);
        return;
    }
    if (!reply->message) {
        if (probe->field)
            check_patch_held(state->arena, probe, findings);
        return;
    }
    if (is_harmless_failure(probe))
        return;
    struct admission admission = admission_classify(state->arena, reply->status, reply->message);
    if (admission.outcome == ADMISSION_WEBHOOK_FAILED) {
        bool is_known = add_failed_webhook(state, admission.name, admission.detail, findings);
        if (is_known)
            return;
    }
    add_refused(state->arena, probe, admission.outcome, findings);
}

void check_probes(const struct rescue_state *state, const struct probes *probes,
                  struct findings *findings)
{
    FOR_EACH (probe, probes)
        check_probe(state, probe, findings);
}
