/* Which part of a backup a restore covers: the chosen resources, and what they need. */
#include "cmd/crdorphans/judge/restore.h"
#include "common/base/allowance.h"

void restore_take(struct restore *restore, struct restored_objects *list,
                  struct restored_object *object)
{
    if (object->is_chosen)
        return;
    object->is_chosen = true;
    VEC_ADD(restore->arena, list, object);
    if (!object->live)
        object->need = NEEDS_CREATING;
    else if (object->saved && text_equal(object->live->restore_mark, MARK_CREATED))
        object->need = NEEDS_FINISHING;
}

void offer_to_accept(const struct restore *restore, struct finding *finding, const char *damage)
{
    finding->accept = (struct acceptance){
        damage,
        text_format(restore->arena, "%s --allow %s", restore->command, finding->type->code),
    };
}

/* A retire also saves resources whose CRDs it leaves, so the CRD may not be in the backup. */
static void take_resource(struct restore *restore, struct restored_object *resource)
{
    struct object_id crd = {.type = CRDS,
                            .name = resource_name(restore->arena, &resource->id.type)};
    resource->crd = restore_add(restore, &crd);
    restore_take(restore, &restore->crds, resource->crd);
    restore_take(restore, &restore->resources, resource);
}

/* Adds the names that match to the set `matched`. */
static bool is_named(const struct restore *restore, const struct object_id *id, struct map *matched)
{
    const struct restore_scope *scope = &restore->scope;
    if (scope->namespace && !text_equal(scope->namespace, id->namespace))
        return false;
    bool is_match = !scope->names.count;
    FOR_EACH (name, &scope->names) {
        bool is_its_crd = text_equal(*name, resource_name(restore->arena, &id->type));
        if (!is_its_crd && !text_equal(*name, id->name))
            continue;
        map_add_key(restore->arena, matched, *name);
        is_match = true;
    }
    return is_match;
}

static bool has_chosen_owner(const struct restore *restore, const struct restored_object *object)
{
    FOR_EACH_ITEM (entry, object->saved->owners) {
        struct owner_ref reference = owner_ref_from(restore->arena, entry);
        const struct restored_object *owner =
            restore_find_owner(restore, object->id.namespace, &reference);
        if (owner && owner->is_chosen && owner->crd)
            return true;
    }
    return false;
}

static void take_descendants(struct restore *restore, const struct restored_objects *resources)
{
    for (size_t known = 0; known < restore->resources.count;) {
        known = restore->resources.count;
        FOR_EACH (resource, resources)
            if (!(*resource)->is_chosen && has_chosen_owner(restore, *resource))
                take_resource(restore, *resource);
    }
}

static bool check_matched(const struct restore *restore, const struct map *matched,
                          struct error *err)
{
    const struct restore_scope *scope = &restore->scope;
    const char *place = "";
    if (scope->namespace)
        place = text_format(restore->arena, " in the namespace %s", scope->namespace);
    FOR_EACH (name, &scope->names)
        if (!map_has(matched, *name))
            return error_set(err, "--name: %s holds no resource '%s'%s", restore->path, *name,
                             place);
    const char *key = backup_key(restore->arena, &NAMESPACES, NULL, text_or(scope->namespace, ""));
    if (scope->namespace && !restore->resources.count && !map_has(&restore->backup->related, key))
        return error_set(err, "%s holds no resource%s", restore->path, place);
    return true;
}

bool restore_choose(struct restore *restore, struct error *err)
{
    const struct backup *backup = restore->backup;
    struct restored_objects resources = {0};
    struct map matched = {0};
    FOR_EACH (entry, &backup->related)
        restore_add_saved(restore, entry->value);
    FOR_EACH (entry, &backup->objects) {
        struct restored_object *object = restore_add_saved(restore, entry->value);
        if (!object_id_is_crd(&object->id)) {
            VEC_ADD(restore->arena, &resources, object);
        } else if (restore_is_whole(restore) ||
                   strings_contain(&restore->scope.names, object->id.name)) {
            map_add_key(restore->arena, &matched, object->id.name);
            restore_take(restore, &restore->crds, object);
        }
    }
    FOR_EACH (resource, &resources)
        if (is_named(restore, &(*resource)->id, &matched))
            take_resource(restore, *resource);
    take_descendants(restore, &resources);
    if (restore_is_whole(restore))
        FOR_EACH (entry, &backup->removals)
            restore_take(restore, &restore->removals, restore_add_saved(restore, entry->value));
    return check_matched(restore, &matched, err);
}
