/* Compares what a rescue has left in the cluster with its backup. */
#include "cmd/crdorphans/judge/rescue.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"

enum {
    DIFFERENCES_SHOWN = 6
};

/* By kind and name, since the owner's UID may have changed. */
static bool has_owner(const struct value *live, const char *kind, const char *name)
{
    FOR_EACH_ITEM (owner, value_at(live, "metadata.ownerReferences"))
        if (text_equal(value_text(owner, "kind"), kind) &&
            text_equal(value_text(owner, "name"), name))
            return true;
    return false;
}

void check_owner_restored(struct arena *arena, const struct object_id *id,
                          const struct value *reference, const struct value *live,
                          struct findings *findings)
{
    const char *kind = text_or(value_text(reference, "kind"), "");
    const char *name = text_or(value_text(reference, "name"), "");
    if (has_owner(live, kind, name))
        return;
    struct finding *finding =
        finding_add(arena, findings, &NOT_RESTORED, object_id_ref(arena, id),
                    "It no longer has the %s %s as an owner. That owner is gone, is being deleted, "
                    "is in another namespace, or was replaced by another controller.",
                    kind, name);
    finding->field = "metadata.ownerReferences";
    finding->group_key = text_format(arena, "owner %s", kind);
}

static void check_content(struct arena *arena, const struct saved_object *saved,
                          const struct value *live, const char *backup_path,
                          struct findings *findings)
{
    struct arena *scratch = arena_new();
    struct strings paths = {0};
    value_differences(arena, creatable_copy(scratch, saved->body, NULL),
                      creatable_copy(scratch, live, NULL), DIFFERENCES_SHOWN, &paths);
    arena_free(scratch);
    if (!paths.count)
        return;
    struct finding *finding =
        finding_add(arena, findings, &NOT_RESTORED, object_id_ref(arena, &saved->id),
                    "It differs from the backup at %s.", strings_join(arena, &paths, ", "));
    finding->group_key = finding->message;
    finding->advice = text_format(
        arena, "A webhook, a default or the schema may have changed it; the old object is in %s.",
        backup_path);
}

static void check_generation(struct arena *arena, const struct object_id *id,
                             const struct value *live, struct findings *findings)
{
    int64_t observed = value_int(live, "status.observedGeneration", 0);
    if (observed <= value_int(live, "metadata.generation", 0))
        return;
    struct finding *finding =
        finding_add(arena, findings, &NOT_RESTORED, object_id_ref(arena, id),
                    "Its generation starts again at 1, behind the observed %lld, so an operator "
                    "that compares the two may overlook the next changes.",
                    (long long)observed);
    finding->field = "status.observedGeneration";
    finding->group_key = "generation";
}

void check_recreated(struct arena *arena, const struct saved_object *saved,
                     const struct value *live, const char *backup_path, struct findings *findings)
{
    check_content(arena, saved, live, backup_path, findings);
    check_generation(arena, &saved->id, live, findings);
}

static void add_not_rescued(const struct rescue_state *state, const struct rescued_object *object,
                            const struct value *live, const char *backup_path,
                            struct findings *findings)
{
    struct arena *arena = state->arena;
    const struct object_id *id = &object->saved->id;
    bool is_deleted_again = live && !object->live.is_left_out;
    const char *message = "It is gone.";
    if (object->live.is_left_out)
        message = "It goes with its namespace.";
    else if (is_deleted_again)
        message = "It is being deleted again.";
    struct finding *finding =
        finding_add(arena, findings, &NOT_RESCUED, object_id_ref(arena, id), "%s", message);
    finding->group_key = message;
    /* If this rescue has nothing left to do, a later deletion needs a new rescue. */
    if (is_deleted_again && !state->has_work) {
        const char *crd_name = is_crd(object) ? id->name : resource_name(arena, &id->type);
        finding->command = shell_command(arena, "kubectl crdorphans rescue %s", crd_name);
    } else {
        finding->advice = text_format(arena, "%s holds it as a plain object.", backup_path);
    }
}

static bool is_alive(const struct value *live)
{
    return live && !object_is_terminating(live);
}

bool check_object_restored(const struct rescue_state *state, const struct rescued_object *object,
                           const struct value *live, const char *backup_path,
                           struct findings *findings)
{
    struct arena *arena = state->arena;
    const struct saved_object *saved = object->saved;
    if (object->live.is_left_out || !is_alive(live)) {
        add_not_rescued(state, object, live, backup_path, findings);
        return object->live.is_left_out && !object->live.awaits_status;
    }
    bool was_recreated = !text_equal(value_text(live, "metadata.uid"), saved->id.uid);
    if (state->has_work && was_recreated) {
        check_recreated(arena, saved, live, backup_path, findings);
        /* check_dependent_restored looks at the owners of an object that is also a dependent. */
        if (!map_has(&state->backup->dependents, object_id_key(arena, &saved->id)))
            FOR_EACH_ITEM (reference, saved->owners)
                check_owner_restored(arena, &saved->id, reference, live, findings);
    }
    return !object->live.awaits_status;
}

static void add_old_uid(struct arena *arena, const struct object_id *id, const char *uid,
                        const char *field, struct findings *findings)
{
    struct object_ref ref = object_id_ref(arena, id);
    struct finding *finding;
    if (text_starts_with(field, "spec.volumeClaimTemplates")) {
        finding =
            finding_add(arena, findings, &OLD_UID_IN_USE, ref,
                        "Its claim templates name the old owner, %s, and cannot be changed, so the "
                        "garbage collector would delete every new claim.",
                        uid);
        finding->group_key = "templates";
        finding->advice = "Before it scales up, delete it with --cascade=orphan and let the "
                          "operator create it again.";
    } else {
        finding = finding_add(arena, findings, &OLD_UID_IN_USE, ref,
                              "Its field %s still holds its owner's old UID, %s.", field, uid);
        finding->group_key = text_format(arena, "%s %s", id->type.kind, field);
        finding->advice = "Replace the UID, unless the operator does.";
    }
    finding->field = field;
}

/* The path below `value` of the first key or text that has `part` in it, or NULL. */
static const char *path_to_text(struct arena *arena, const struct value *value, const char *part)
{
    if (text_contains(value->key, part) || text_contains(value->text, part))
        return "";
    size_t index = 0;
    FOR_EACH_ITEM (item, value) {
        const char *rest = path_to_text(arena, item, part);
        if (rest)
            return text_format(arena, "[%zu]%s", index, rest);
        index++;
    }
    FOR_EACH_MEMBER (member, value) {
        const char *rest = path_to_text(arena, member, part);
        if (rest)
            return text_format(arena, ".%s%s", member->key, rest);
    }
    return NULL;
}

/* Claim templates come first, since the old UID does harm there. */
static const char *field_with_uid(struct arena *arena, const struct value *live, const char *uid)
{
    const struct value *templates = value_at(live, "spec.volumeClaimTemplates");
    const char *rest = templates ? path_to_text(arena, templates, uid) : NULL;
    if (rest)
        return text_format(arena, "spec.volumeClaimTemplates%s", rest);
    return text_after(path_to_text(arena, live, uid), ".");
}

void check_old_uid(struct arena *arena, const struct object_id *id, const struct value *live,
                   const char *uid, struct findings *findings)
{
    struct arena *scratch = arena_new();
    struct value *copy = value_copy(scratch, live);
    /* These only record the past. */
    value_remove(value_get(copy, "metadata"), "managedFields");
    struct value *annotations = value_at(copy, "metadata.annotations");
    value_remove(annotations, "kubectl.kubernetes.io/last-applied-configuration");
    value_remove(annotations, RESTORE_ANNOTATION);
    const char *field = field_with_uid(arena, copy, uid);
    if (field)
        add_old_uid(arena, id, uid, field, findings);
    arena_free(scratch);
}

static void add_dependent_deleted(struct arena *arena, const struct object_id *id,
                                  struct findings *findings)
{
    struct finding *finding = finding_add(
        arena, findings, &NOT_RESTORED, object_id_ref(arena, id),
        "This dependent was deleted, which a rescue cannot undo. Any volume of it is retained.");
    finding->group_key = "deleted";
}

void check_dependent_restored(const struct rescue_state *state, const struct dependent *dependent,
                              const struct value *live, struct findings *findings)
{
    /* A dependent that is itself rescued has a new UID, and may have lost any of its owners. */
    bool is_rescued = rescue_find_dependent(state, dependent) != NULL;
    bool has_same_uid = text_equal(value_text(live, "metadata.uid"), dependent->id.uid);
    if (is_rescued && !is_alive(live))
        return; /* check_object_restored reports that */
    bool has_survived = is_alive(live) && has_same_uid;
    if (!is_rescued && !has_survived) {
        add_dependent_deleted(state->arena, &dependent->id, findings);
        return;
    }
    FOR_EACH_ITEM (reference, dependent->owners)
        if (is_rescued || strings_contain(&dependent->detached, value_text(reference, "uid")))
            check_owner_restored(state->arena, &dependent->id, reference, live, findings);
    FOR_EACH (uid, &dependent->detached)
        if (!text_equal(map_get(&state->new_uids, *uid), *uid))
            check_old_uid(state->arena, &dependent->id, live, *uid, findings);
}
