#include "cmd/crdorphans/model/rescue.h"

static struct rescued_object *add_object(struct rescue_state *state, const char *key,
                                         struct saved_object *saved)
{
    struct rescued_object *object = NEW(state->arena, struct rescued_object);
    object->saved = saved;
    map_set(state->arena, &state->objects, key, object);
    return object;
}

struct rescue_state rescue_state_new(struct backup *backup, struct rescue_scope scope)
{
    struct rescue_state state = {
        .arena = backup->arena, .task = "rescue", .scope = scope, .backup = backup};
    FOR_EACH (entry, &backup->objects)
        add_object(&state, entry->key, entry->value);
    return state;
}

struct rescued_object *rescue_record(struct rescue_state *state, const struct resource *type,
                                     const struct value *live)
{
    struct saved_object *saved = record_object(state->backup, type, live, state->graph);
    struct arena *scratch = arena_new();
    const char *key = object_id_key(scratch, &saved->id);
    struct rescued_object *object = map_get(&state->objects, key);
    if (!object)
        object = add_object(state, text_copy(state->arena, key), saved);
    arena_free(scratch);
    return object;
}

struct rescued_object *rescue_find(const struct rescue_state *state, const struct resource *type,
                                   const char *namespace, const char *name)
{
    struct arena *scratch = arena_new();
    const char *key =
        backup_key(scratch, type, type->namespaced ? namespace : NULL, text_or(name, ""));
    struct rescued_object *object = map_get(&state->objects, key);
    arena_free(scratch);
    return object;
}

struct rescued_object *rescue_find_dependent(const struct rescue_state *state,
                                             const struct dependent *dependent)
{
    const struct object_id *id = &dependent->id;
    return rescue_find(state, &id->type, id->namespace, id->name);
}

static const struct resource *rescued_type(const struct rescue_state *state, const char *group,
                                           const char *kind, bool may_be_namespaced)
{
    FOR_EACH (crd, &state->crds) {
        const struct resource *type = &crd->spec.resource;
        if (!crd->object)
            continue;
        if (type->namespaced && !may_be_namespaced)
            continue;
        if (text_equal(type->group, group) && text_equal_ignoring_case(type->kind, kind))
            return type;
    }
    return NULL;
}

static struct rescued_object *find_by_old_uid(const struct rescue_state *state, const char *uid)
{
    FOR_EACH (entry, &state->objects) {
        struct rescued_object *object = entry->value;
        if (text_equal(object->saved->id.uid, uid))
            return object;
    }
    return NULL;
}

/* A namesake does not stand in for an owner in another namespace, which is no owner at all. */
static struct rescued_object *unless_namesake(const struct rescue_state *state,
                                              struct rescued_object *found, const char *uid)
{
    if (!found || text_equal(found->saved->id.uid, uid))
        return found;
    return find_by_old_uid(state, uid) ? NULL : found;
}

struct rescued_object *rescue_find_owner(const struct rescue_state *state,
                                         const struct dependent *dependent,
                                         const struct value *reference)
{
    const char *uid = value_text(reference, "uid");
    if (!strings_contain(&dependent->detached, uid))
        return NULL;
    const char *name = value_text(reference, "name");
    const char *api_version = text_or(value_text(reference, "apiVersion"), "");
    const char *group = text_before(state->arena, api_version, "/");
    if (text_equal(group, CRDS.group))
        return rescue_find(state, &CRDS, NULL, name);

    const char *namespace = dependent->id.namespace;
    const struct resource *type =
        rescued_type(state, group, value_text(reference, "kind"), namespace != NULL);
    if (type)
        return unless_namesake(state, rescue_find(state, type, namespace, name), uid);
    /* A cluster-wide dependent does not say which namespace its owner is in. */
    return find_by_old_uid(state, uid);
}

struct map rescue_new_uids_for(struct arena *arena, const struct rescue_state *state,
                               const struct dependent *dependent)
{
    struct map uids = {0};
    FOR_EACH_ITEM (reference, dependent->owners) {
        const char *uid = value_text(reference, "uid");
        if (map_has(&state->new_uids, uid) && rescue_find_owner(state, dependent, reference))
            map_set(arena, &uids, uid, map_get(&state->new_uids, uid));
    }
    return uids;
}

struct object_id rescued_crd_id(const struct rescued_crd *crd)
{
    return (struct object_id){.type = CRDS, .name = crd->name};
}

bool is_crd(const struct rescued_object *object)
{
    return object_id_is_crd(&object->saved->id);
}

bool is_resource_of(const struct rescued_object *object, const struct rescued_crd *crd)
{
    const struct resource *type = &object->saved->id.type;
    return crd->object && text_equal(type->plural, crd->spec.resource.plural) &&
           text_equal(type->group, crd->spec.resource.group);
}

bool needs_recreating(const struct rescued_object *object)
{
    return object->live.seen != SEEN_ALIVE && !object->live.is_left_out;
}

bool rescue_has_missing_crd(const struct rescue_state *state)
{
    FOR_EACH (crd, &state->crds)
        if (!crd->object)
            return true;
    return false;
}

bool is_lock_of_other_rescue(const struct backup *backup, const char *lock)
{
    return lock && !text_starts_with(lock, backup->id);
}

bool scope_covers_namespace(const struct rescue_scope *scope, const struct resource *type,
                            const char *namespace)
{
    return !scope->namespace || !type->namespaced || text_equal(scope->namespace, namespace);
}
