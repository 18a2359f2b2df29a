/* What a rescue leaves for the user to do. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/allowance.h"
#include "common/base/escape.h"
#include "common/model/helm.h"

void add_status_refused(struct arena *arena, const struct object_id *id, const char *message,
                        struct findings *findings)
{
    struct finding *finding = finding_add(
        arena, findings, &STATUS_REFUSED, object_id_ref(arena, id),
        "It lives again, but without its status, where an operator may keep what it has made.");
    VEC_ADD(arena, &finding->details, text_copy(arena, message));
    finding->group_key = id->type.kind;
    finding->advice =
        text_format(arena,
                    "Relax the schema, or write a status with kubectl edit --subresource=status, "
                    "and resume. To do without the status, resume with %s.",
                    allow_flag(arena, finding->type, finding->object));
}

static bool has_living_claim(const struct rescue_state *state, const char *key)
{
    const char *namespace = text_before(state->arena, key, "/");
    const struct object *claim =
        owner_graph_find(state->graph, &VOLUME_CLAIMS, namespace, text_after(key, "/"));
    return claim && !claim->deleted_at;
}

/* The server refuses the patch unless the volume is Bound when the command is pasted. */
static const char *patch_while_bound(struct arena *arena, const char *volume, const char *step)
{
    const char *patch = text_format(
        arena, "[{\"op\":\"test\",\"path\":\"/status/phase\",\"value\":\"Bound\"},%s]", step);
    return shell_command(arena, "kubectl patch pv %s --type=json -p %s", volume, patch);
}

/* The policy Delete destroys a volume that is not Bound, so the old policy is not offered. */
struct finding *add_unbound_volume(struct arena *arena, const char *volume, const char *claim,
                                   struct findings *findings)
{
    struct finding *finding =
        finding_add(arena, findings, &VOLUME_RETAINED, resource_ref(arena, &VOLUMES, NULL, volume),
                    "Its claim, %s, is going or gone, so a new claim would get an empty volume. "
                    "Its reclaim policy "
                    "is Retain, and any other would destroy the data.",
                    claim);
    finding->severity = SEVERITY_WARNING;
    finding->group_key = "unbound";
    finding->advice = "Once the old claim is gone, this command keeps the volume for the next "
                      "claim of that name.";
    struct strings only = {.items = &volume, .count = 1};
    finding->command = reserve_volumes_command(arena, &only);
    return finding;
}

bool finding_is_unbound_volume(const struct finding *finding)
{
    return finding->type == &VOLUME_RETAINED && finding->command;
}

void add_retained_volume(struct arena *arena, const char *volume, const char *old_policy,
                         struct findings *findings)
{
    struct finding *finding =
        finding_add(arena, findings, &VOLUME_RETAINED, resource_ref(arena, &VOLUMES, NULL, volume),
                    "Its reclaim policy is now Retain, and was %s.", old_policy);
    finding->advice = "Leave it so at least until the operator runs and all is well.";
    finding->group_key = old_policy;
    const char *step = text_format(
        arena, "{\"op\":\"add\",\"path\":\"/spec/persistentVolumeReclaimPolicy\",\"value\":\"%s\"}",
        old_policy);
    finding->accept = (struct acceptance){"its data goes with its claim again",
                                          patch_while_bound(arena, volume, step)};
}

void check_retained_volume(const struct rescue_state *state, const struct retained_volume *volume,
                           bool is_gone, const char *phase, struct findings *findings)
{
    struct arena *arena = state->arena;
    struct object_ref ref = resource_ref(arena, &VOLUMES, NULL, volume->name);
    if (is_gone) {
        finding_add(arena, findings, &NOT_RESCUED, ref, "This volume, of the claim %s, is gone.",
                    volume->claim);
    } else if (text_equal(phase, "Bound") && has_living_claim(state, volume->claim)) {
        add_retained_volume(arena, volume->name, volume->reclaim_policy, findings);
    } else {
        add_unbound_volume(arena, volume->name, volume->claim, findings);
    }
}

void check_other_volumes(const struct rescue_state *state, struct findings *findings)
{
    struct cascade operands = rescue_operands(state);
    struct map claim_keys = {0};
    FOR_EACH (entry, &operands.by_uid)
        FOR_EACH (key, &((const struct cascade_node *)entry->value)->object->claim_keys)
            map_add_key(state->arena, &claim_keys, *key);
    FOR_EACH (each, owner_graph_objects(state->graph, &VOLUMES)) {
        const struct object *object = *each;
        const struct volume *volume = object->volume;
        if (map_has(&state->backup->volumes, object->name) ||
            !text_equal(volume->reclaim_policy, "Retain"))
            continue;
        bool is_used = cascade_fate(&operands, object->uid) != FATE_UNTOUCHED ||
                       claim_keys_name(state->arena, &claim_keys, volume->claim);
        if (is_used && volume->is_claimed && !has_living_claim(state, volume->claim))
            add_unbound_volume(state->arena, object->name, volume->claim, findings);
    }
}

static struct map rescued_finalizers(const struct rescue_state *state)
{
    struct map finalizers = {0};
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        FOR_EACH_ITEM (finalizer, value_at(object->saved->body, "metadata.finalizers"))
            map_add_key(state->arena, &finalizers, finalizer->text);
    }
    return finalizers;
}

/* "db.example.com" lies within "example.com". */
static bool are_related_groups(struct arena *arena, const char *a, const char *b)
{
    const char *dotted_a = text_format(arena, ".%s", a);
    const char *dotted_b = text_format(arena, ".%s", b);
    return text_ends_with(dotted_a, dotted_b) || text_ends_with(dotted_b, dotted_a);
}

/* The operator's roles may have been deleted too, so weaker signs count here than for widening. */
static bool may_share_operator(const struct rescue_state *state, const struct map *finalizers,
                               const struct crd_entry *other)
{
    const char *release = helm_owner_key(state->arena, other->object);
    FOR_EACH (crd, &state->crds) {
        if (are_related_groups(state->arena, text_or(text_after(crd->name, "."), ""),
                               other->crd.resource.group))
            return true;
        if (release && crd->object &&
            text_equal(release, helm_owner_key(state->arena, crd->object->saved->body)))
            return true;
    }
    const struct kind *kind = map_get(&state->graph->kinds_by_crd, other->crd.name);
    if (kind)
        FOR_EACH (object, &kind->objects)
            FOR_EACH (finalizer, &(*object)->finalizers)
                if (map_has(finalizers, *finalizer))
                    return true;
    return false;
}

static void add_left_terminating(struct arena *arena, const struct finding_type *type,
                                 struct object_ref ref, const char *crd, struct findings *findings)
{
    struct finding *finding = finding_add(arena, findings, type, ref,
                                          "This is terminating too, and was left alone. If it has "
                                          "the same operator, that will finish its deletion.");
    finding->severity = SEVERITY_WARNING;
    finding->group_key = crd;
    finding->command = shell_command(arena, "kubectl crdorphans scan %s", crd);
}

static bool is_in_rescued_group(const struct rescue_state *state, const char *group)
{
    FOR_EACH (crd, &state->crds)
        if (text_equal(text_after(crd->name, "."), group))
            return true;
    return false;
}

static void check_left_terminating(const struct rescue_state *state, const struct crd_entry *entry,
                                   struct findings *findings)
{
    struct arena *arena = state->arena;
    const char *name = entry->crd.name;
    const struct kind *kind = map_get(&state->graph->kinds_by_crd, name);
    size_t first = findings->count;
    if (entry->crd.deleted_at && !rescue_find(state, &CRDS, NULL, name))
        add_left_terminating(arena, &CRD_TERMINATING, crd_ref(arena, name), name, findings);
    else if (kind)
        FOR_EACH (each, &kind->objects)
            if ((*each)->deleted_at &&
                !rescue_find(state, &kind->resource, (*each)->namespace, (*each)->name))
                add_left_terminating(arena, &RESOURCE_TERMINATING, object_ref(arena, *each), name,
                                     findings);
    /* Outside the group, it is a guess that the operator is the same. */
    for (size_t i = first; i < findings->count; i++)
        findings->items[i].stays_warning = !is_in_rescued_group(state, entry->crd.resource.group);
}

void check_others_terminating(const struct rescue_state *state, struct findings *findings)
{
    struct map finalizers = rescued_finalizers(state);
    FOR_EACH (entry, &state->crd_list->all)
        if (may_share_operator(state, &finalizers, *entry))
            check_left_terminating(state, *entry, findings);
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
