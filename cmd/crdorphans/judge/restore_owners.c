/*
 * Which owner references a restore takes out, and which it gives back. The garbage collector keeps
 * an object whose owner's kind is not served, and deletes it once the kind is served without that
 * owner. So such references must go before the CRD comes back.
 */
#include "cmd/crdorphans/judge/restore.h"

static struct owner_ref reference_of(struct arena *arena, const struct owner *owner)
{
    return (struct owner_ref){
        .group = api_version_group(arena, owner->api_version),
        .kind = owner->kind,
        .name = owner->name,
        .uid = owner->uid,
    };
}

static bool is_to_be_served(const struct restore *restore, const struct object *dependent,
                            const struct owner_ref *reference)
{
    FOR_EACH (crd, &restore->crds) {
        const struct resource *type = &(*crd)->spec.resource;
        if (!is_to_be_written(*crd) || !text_equal(type->group, reference->group))
            continue;
        /* A cluster-wide object that names a namespaced owner is never collected. */
        if (text_equal_ignoring_case(type->kind, reference->kind))
            return dependent->namespace || !type->namespaced;
    }
    return false;
}

static bool is_chosen_owner(const struct restored_object *owner)
{
    return owner && owner->saved && owner->is_chosen && !owner->is_left_out;
}

static void note_adoption(struct restored_object *dependent, struct restored_object *owner)
{
    dependent->awaits_adoption = true;
    owner->is_owner = true;
}

static struct restored_object *add_living(struct restore *restore, const struct object *object)
{
    struct object_id id = object_id_in_graph(object);
    return restore_add(restore, &id);
}

/* The reference that is cut may be all that kept the object from going with these owners. */
static void cut_dying_owners(struct arena *arena, struct restored_object *dependent,
                             const struct object *object)
{
    FOR_EACH (each, &object->owners) {
        bool is_terminating = each->object && each->object->deleted_at;
        if (is_terminating || each->state == OWNER_ABSENT)
            strings_add_once(arena, &dependent->dangling, each->uid);
    }
}

static void note_dangling(struct restore *restore, const struct object *object)
{
    struct restored_object *dependent = NULL;
    FOR_EACH (each, &object->owners) {
        if (each->state != OWNER_ABSENT && each->state != OWNER_UNSERVED)
            continue;
        struct owner_ref reference = reference_of(restore->arena, each);
        struct restored_object *owner = restore_find_owner(restore, object->namespace, &reference);
        bool is_cut = each->state == OWNER_ABSENT ? is_chosen_owner(owner)
                                                  : is_to_be_served(restore, object, &reference);
        if (!is_cut)
            continue;
        dependent = add_living(restore, object);
        strings_add_once(restore->arena, &dependent->dangling, each->uid);
        if (is_chosen_owner(owner))
            note_adoption(dependent, owner);
    }
    if (dependent)
        cut_dying_owners(restore->arena, dependent, object);
}

static void note_marked(struct restore *restore, const struct object *object)
{
    FOR_EACH_ITEM (entry, marked_references(restore->arena, object->restore_mark, object->uid)) {
        struct owner_ref reference = owner_ref_from(restore->arena, entry);
        struct restored_object *owner = restore_find_owner(restore, object->namespace, &reference);
        if (is_chosen_owner(owner))
            note_adoption(add_living(restore, object), owner);
    }
}

/* The object of the backup with that name, or else the very owner if it still lives. Or NULL. */
static struct restored_object *owner_for(struct restore *restore, const char *namespace,
                                         const struct value *entry)
{
    struct owner_ref reference = owner_ref_from(restore->arena, entry);
    struct restored_object *owner = restore_find_owner(restore, namespace, &reference);
    const struct object *living = owner_graph_owner(restore->graph, namespace, entry);
    if (!owner && living)
        owner = add_living(restore, living);
    if (!owner || owner->is_left_out)
        return NULL;
    bool is_alive = owner->live && !owner->live->deleted_at;
    return is_alive || is_to_be_created(owner) ? owner : NULL;
}

static bool has_owner(const struct restored_object *dependent, const struct restored_object *owner)
{
    if (!dependent->live)
        return false;
    FOR_EACH (each, &dependent->live->owners) {
        bool is_named = text_equal_ignoring_case(each->kind, owner->id.type.kind) &&
                        text_equal(each->name, owner->id.name);
        if (is_named && !strings_contain(&dependent->dangling, each->uid))
            return true;
    }
    return false;
}

/* A resource that was left in storage comes back with its CRD, and has its old UID. */
static bool was_never_away(const struct restored_object *owner, const char *uid)
{
    if (owner->crd && is_to_be_written(owner->crd))
        return false;
    return owner->live && text_equal(owner->live->uid, uid);
}

/* What the restore has not created itself gets only the owners that it has lost. */
static bool is_owed(const struct restore *restore, const struct restored_object *dependent,
                    const struct restored_object *owner, const struct dependent *record,
                    const char *uid)
{
    if (is_to_be_written(dependent))
        return true;
    /* Then someone has taken the reference off on purpose, perhaps to protect a claim. */
    if (was_never_away(owner, uid) && !backup_writer_detaches(restore->backup))
        return false;
    if (!owner->saved)
        return restore_is_whole(restore) && strings_contain(&record->detached, uid);
    if (!owner->is_chosen)
        return false;
    return text_equal(dependent->live->uid, record->id.uid) || is_to_be_written(owner);
}

static void note_recorded(struct restore *restore, struct restored_object *dependent,
                          const struct dependent *record)
{
    struct arena *arena = restore->arena;
    struct dependent *recorded = &dependent->recorded;
    if (!recorded->owners) {
        recorded->owners = value_new(arena, VALUE_ARRAY);
        recorded->managed_fields = record->managed_fields;
    }
    FOR_EACH_ITEM (reference, record->owners) {
        const char *uid = text_or(value_text(reference, "uid"), "");
        if (!value_find(recorded->owners, "uid", uid))
            value_put_copy(arena, recorded->owners, NULL, reference);
        struct restored_object *owner = owner_for(restore, dependent->id.namespace, reference);
        if (!owner || !is_owed(restore, dependent, owner, record, uid))
            continue;
        strings_add_once(arena, &recorded->detached, uid);
        /* An earlier run may have ended between the adoption and the field managers. */
        if (!has_owner(dependent, owner) || is_to_be_written(owner) || is_to_be_written(dependent))
            note_adoption(dependent, owner);
    }
}

static bool can_be_adopted(const struct restored_object *object)
{
    if (is_to_be_written(object))
        return true;
    return object->live && !object->live->deleted_at;
}

static void note_saved_owners(struct restore *restore, const struct saved_object *saved)
{
    struct restored_object *object = restore_find(restore, &saved->id);
    struct dependent record = {
        .id = saved->id,
        .owners = saved->owners,
        .managed_fields = saved->managed_fields,
    };
    if (object && saved->owners && can_be_adopted(object))
        note_recorded(restore, object, &record);
}

/*
 * An object that has only the name of a recorded dependent is somebody else's, unless the restore
 * creates it. A rescue's backup has a claim's owners nowhere else.
 */
static void note_dependent(struct restore *restore, const struct dependent *record)
{
    const struct object *live = map_get(&restore->graph->by_uid, record->id.uid);
    struct restored_object *namesake = restore_find(restore, &record->id);
    if (live && !live->deleted_at)
        note_recorded(restore, add_living(restore, live), record);
    else if (namesake && is_to_be_written(namesake))
        note_recorded(restore, namesake, record);
}

void judge_owners(struct restore *restore)
{
    const struct backup *backup = restore->backup;
    FOR_EACH (entry, &restore->graph->by_uid) {
        const struct object *object = entry->value;
        if (object->deleted_at)
            continue;
        note_dangling(restore, object);
        note_marked(restore, object);
    }
    const struct map *const saved[] = {&backup->objects, &backup->related, &backup->removals};
    FOR_EACH_IN (objects, saved)
        FOR_EACH (entry, *objects)
            note_saved_owners(restore, entry->value);
    FOR_EACH (entry, &backup->dependents)
        note_dependent(restore, entry->value);

    FOR_EACH (entry, &restore->objects) {
        struct restored_object *object = entry->value;
        bool is_adopted = object->awaits_adoption && !is_to_be_written(object);
        if (object->dangling.count || is_adopted)
            VEC_ADD(restore->arena, &restore->survivors, object);
    }
}
