#include "cmd/crdorphans/model/restore.h"

#include "common/data/json.h"

/* An owner reference has no plural, and the garbage collector takes a kind in lower case too. */
static const char *key_of(struct arena *arena, const char *group, const char *kind,
                          const char *namespace, const char *name)
{
    return text_format(arena, "%s/%s %s", group, text_lower(arena, kind),
                       object_key(arena, namespace, name));
}

static struct restored_object *find(const struct restore *restore, const char *group,
                                    const char *kind, const char *namespace, const char *name)
{
    struct arena *scratch = arena_new();
    struct restored_object *object =
        map_get(&restore->objects, key_of(scratch, group, kind, namespace, name));
    arena_free(scratch);
    return object;
}

struct restored_object *restore_find(const struct restore *restore, const struct object_id *id)
{
    return find(restore, id->type.group, id->type.kind, id->namespace, id->name);
}

struct restored_object *restore_find_owner(const struct restore *restore, const char *namespace,
                                           const struct owner_ref *reference)
{
    struct restored_object *owner =
        find(restore, reference->group, reference->kind, namespace, reference->name);
    if (!owner)
        owner = find(restore, reference->group, reference->kind, NULL, reference->name);
    /* Only an object of the backup is stood in for by its namesake. */
    if (owner && !owner->saved && !text_equal(owner->id.uid, reference->uid))
        return NULL;
    return owner;
}

struct restored_object *restore_add(struct restore *restore, const struct object_id *id)
{
    struct arena *arena = restore->arena;
    struct restored_object *object = restore_find(restore, id);
    if (object)
        return object;
    object = NEW(arena, struct restored_object);
    object->id = *id;
    object->live = owner_graph_find(restore->graph, &id->type, id->namespace, id->name);
    map_set(arena, &restore->objects,
            key_of(arena, id->type.group, id->type.kind, id->namespace, id->name), object);
    return object;
}

struct restored_object *restore_add_saved(struct restore *restore, const struct saved_object *saved)
{
    struct restored_object *object = restore_add(restore, &saved->id);
    object->saved = saved;
    return object;
}

bool restore_is_whole(const struct restore *restore)
{
    return !restore->scope.namespace && !restore->scope.names.count;
}

bool is_to_be_written(const struct restored_object *object)
{
    return object->need != NEEDS_NOTHING && !object->is_left_out;
}

bool is_to_be_created(const struct restored_object *object)
{
    return object->need == NEEDS_CREATING && !object->is_left_out;
}

static void add_to_write(struct arena *arena, struct restored_objects *to_write,
                         const struct restored_objects *objects)
{
    FOR_EACH (object, objects)
        if (is_to_be_written(*object))
            VEC_ADD(arena, to_write, *object);
}

struct restored_objects restore_objects_to_write(const struct restore *restore, bool removals)
{
    struct restored_objects to_write = {0};
    if (removals) {
        add_to_write(restore->arena, &to_write, &restore->removals);
        return to_write;
    }
    const struct restored_objects *const lists[] = {
        &restore->crds,   &restore->namespaces, &restore->volumes,
        &restore->claims, &restore->resources,
    };
    FOR_EACH_IN (list, lists)
        add_to_write(restore->arena, &to_write, *list);
    return to_write;
}

/* Controllers copy annotations to what they make, so the mark says whose it is. */
const struct value *marked_references(struct arena *arena, const char *mark, const char *uid)
{
    if (!text_starts_with(mark, "{"))
        return NULL;
    struct error ignored;
    const struct value *record = json_parse(arena, mark, strlen(mark), NULL, &ignored);
    if (value_int(record, "version", 0) != MARK_VERSION)
        return NULL;
    if (!text_equal(value_text(record, "uid"), uid))
        return NULL;
    return value_get(record, "ownerReferences");
}

bool has_status_to_write(const struct restored_object *resource)
{
    return value_get(resource->saved->body, "status") &&
           crd_has_status(&resource->crd->spec, resource->id.type.version);
}
