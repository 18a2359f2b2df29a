#include "cmd/crdorphans/model/backup_records.h"

#include "cmd/crdorphans/model/crds.h"
#include "common/model/patch.h"

static bool is_staying(const struct owner_graph *graph, const char *namespace,
                       const struct value *reference)
{
    const struct object *owner = graph ? owner_graph_owner(graph, namespace, reference) : NULL;
    if (!owner || owner->deleted_at)
        return false;
    const struct object *crd = owner->kind->crd;
    return !crd || !crd->deleted_at;
}

struct value *creatable_copy(struct arena *arena, const struct value *live,
                             const struct owner_graph *graph)
{
    static const char *const dropped_if_empty[] = {"finalizers", "ownerReferences", "annotations"};
    static const char *const marks[] = {RESCUE_ANNOTATION, RETIRE_ANNOTATION, RESTORE_ANNOTATION};
    struct value *object = object_as_new(arena, live, value_text(live, "metadata.namespace"));
    struct value *metadata = value_get(object, "metadata");
    value_remove(metadata, "deletionTimestamp");
    value_remove(metadata, "deletionGracePeriodSeconds");
    if (text_starts_with(value_text(object, "apiVersion"), "apiextensions.k8s.io/"))
        value_remove(object, "status");
    FOR_EACH_IN (mark, marks)
        value_remove(value_get(metadata, "annotations"), *mark);

    struct value *finalizers = value_get(metadata, "finalizers");
    FOR_EACH_ITEM (finalizer, finalizers)
        if (finalizer_is_builtin(finalizer->text))
            value_remove_child(finalizers, finalizer);
    struct value *owners = value_get(metadata, "ownerReferences");
    FOR_EACH_ITEM (owner, owners)
        if (!is_staying(graph, value_text(metadata, "namespace"), owner))
            value_remove_child(owners, owner);
    FOR_EACH_IN (key, dropped_if_empty)
        if (!value_count(value_get(metadata, *key)))
            value_remove(metadata, *key);
    return object;
}

struct object_id object_id_in_graph(const struct object *object)
{
    return (struct object_id){
        .type = object->kind->resource,
        .namespace = object->namespace,
        .name = object->name,
        .uid = object->uid,
    };
}

static struct object_id id_of(struct arena *arena, const struct resource *type,
                              const struct value *live)
{
    return (struct object_id){
        .type = resource_copy(arena, type),
        .namespace = value_text_copy(arena, live, "metadata.namespace"),
        .name = text_or(value_text_copy(arena, live, "metadata.name"), ""),
        .uid = text_or(value_text_copy(arena, live, "metadata.uid"), ""),
    };
}

static const char *key_of(struct arena *arena, const struct resource *type,
                          const struct value *live)
{
    return backup_key(arena, type, value_text(live, "metadata.namespace"),
                      text_or(value_text(live, "metadata.name"), ""));
}

struct saved_object saved_object_from(struct arena *arena, const struct resource *type,
                                      const struct value *live)
{
    struct saved_object saved = {
        .id = id_of(arena, type, live),
        .was_terminating = object_is_terminating(live),
        .body = creatable_copy(arena, live, NULL),
        .managed_fields = value_at(live, "metadata.managedFields"),
        .owners = value_at(live, "metadata.ownerReferences"),
    };
    if (object_id_is_crd(&saved.id))
        saved.stored_versions = value_strings(arena, live, "status.storedVersions");
    return saved;
}

static bool is_up_to_date(const struct saved_object *saved, const struct value *live,
                          const struct value *body)
{
    return text_equal(saved->id.uid, value_text(live, "metadata.uid")) &&
           saved->was_terminating == object_is_terminating(live) && value_equal(saved->body, body);
}

struct saved_object *record_object(struct backup *backup, const struct resource *type,
                                   const struct value *live, const struct owner_graph *graph)
{
    struct arena *arena = backup->arena;
    struct arena *scratch = arena_new();
    const char *key = key_of(scratch, type, live);
    struct saved_object *saved = map_get(&backup->objects, key);
    if (!saved) {
        saved = NEW(arena, struct saved_object);
        saved->owners = value_copy(arena, value_at(live, "metadata.ownerReferences"));
        map_set(arena, &backup->objects, text_copy(arena, key), saved);
    }
    const struct value *body = creatable_copy(scratch, live, graph);
    if (!is_up_to_date(saved, live, body)) {
        backup->has_unsaved_changes = true;
        saved->id = id_of(arena, type, live);
        saved->was_terminating = object_is_terminating(live);
        saved->body = value_copy(arena, body);
        saved->managed_fields = value_copy(arena, value_at(live, "metadata.managedFields"));
        if (object_id_is_crd(&saved->id))
            saved->stored_versions = value_strings(arena, live, "status.storedVersions");
    }
    arena_free(scratch);
    return saved;
}

static struct saved_object *record_built_in(struct backup *backup, struct map *objects,
                                            const struct resource *type, const struct value *live)
{
    struct arena *arena = backup->arena;
    const char *key = key_of(arena, type, live);
    struct saved_object *saved = map_get(objects, key);
    if (saved && text_equal(saved->id.uid, value_text(live, "metadata.uid")))
        return saved;
    saved = NEW(arena, struct saved_object);
    *saved = saved_object_from(arena, type, live);
    saved->managed_fields = value_copy(arena, saved->managed_fields);
    saved->owners = value_copy(arena, saved->owners);
    value_remove(saved->body, "status");
    /* The items of a built-in list do not name their type. */
    value_put_text(arena, saved->body, "apiVersion", resource_api_version(arena, type));
    value_put_text(arena, saved->body, "kind", type->kind);
    map_set(arena, objects, key, saved);
    backup->has_unsaved_changes = true;
    return saved;
}

struct saved_object *record_related(struct backup *backup, const struct resource *type,
                                    const struct value *live)
{
    return record_built_in(backup, &backup->related, type, live);
}

void record_removal(struct backup *backup, const struct resource *type, const struct value *live,
                    const struct value *hooks_left)
{
    struct saved_object *saved = record_built_in(backup, &backup->removals, type, live);
    if (value_equal(saved->hooks_left, hooks_left))
        return;
    saved->hooks_left = value_copy(backup->arena, hooks_left);
    backup->has_unsaved_changes = true;
}

void record_secret(struct backup *backup, const struct object *secret)
{
    struct object_id *id = NEW(backup->arena, struct object_id);
    *id = (struct object_id){
        .type = SECRETS,
        .namespace = text_copy(backup->arena, secret->namespace),
        .name = text_copy(backup->arena, secret->name),
        .uid = text_copy(backup->arena, secret->uid),
    };
    const char *key = object_id_key(backup->arena, id);
    if (!map_has(&backup->secrets, key))
        backup->has_unsaved_changes = true;
    map_set(backup->arena, &backup->secrets, key, id);
}

bool manager_is_rescue(const struct value *entry)
{
    return TEXT_IS(value_text(entry, "manager"), RESCUE_MANAGER, FIRST_RESCUE_MANAGER);
}

static bool is_same_writer(const struct value *a, const struct value *b)
{
    static const char *const keys[] = {"manager", "operation", "subresource"};
    FOR_EACH_IN (key, keys)
        if (!text_equal(value_text(a, *key), value_text(b, *key)))
            return false;
    return true;
}

struct value *managers_find(const struct value *entries, const struct value *entry)
{
    FOR_EACH_ITEM (other, entries)
        if (is_same_writer(other, entry))
            return other;
    return NULL;
}

static void merge_fields(struct arena *arena, struct value *fields, const struct value *more)
{
    FOR_EACH_MEMBER (field, more) {
        struct value *known = value_get(fields, field->key);
        if (known)
            merge_fields(arena, known, field);
        else
            value_put_copy(arena, fields, field->key, field);
    }
}

void managers_merge(struct arena *arena, struct value *entries, struct value *entry)
{
    struct value *known = managers_find(entries, entry);
    if (known)
        merge_fields(arena, value_ensure(arena, known, "fieldsV1"), value_get(entry, "fieldsV1"));
    else
        value_attach(entries, entry);
}

struct value *managers_ensure_owner_fields(struct arena *arena, struct value *entries,
                                           const struct value *entry)
{
    struct value *found = managers_find(entries, entry);
    if (!found) {
        found = value_put(arena, entries, NULL, VALUE_OBJECT);
        FOR_EACH_MEMBER (member, entry)
            if (!text_equal(member->key, "fieldsV1"))
                value_put_copy(arena, found, member->key, member);
    }
    return value_ensure(arena, found, OWNER_FIELDS);
}

static void record_owner_managers(struct arena *arena, struct dependent *dependent,
                                  const struct value *live)
{
    FOR_EACH_ITEM (entry, value_at(live, "metadata.managedFields")) {
        if (manager_is_rescue(entry))
            continue;
        FOR_EACH_MEMBER (field, value_at(entry, OWNER_FIELDS)) {
            struct value *fields =
                managers_ensure_owner_fields(arena, dependent->managed_fields, entry);
            value_put_copy(arena, fields, field->key, field);
        }
    }
}

void record_dependent(struct backup *backup, const struct resource *type, const struct value *live,
                      const struct map *rescued_uids)
{
    struct arena *arena = backup->arena;
    const char *key = key_of(arena, type, live);
    struct dependent *dependent = map_get(&backup->dependents, key);
    if (!dependent) {
        dependent = NEW(arena, struct dependent);
        dependent->owners = value_new(arena, VALUE_ARRAY);
        dependent->managed_fields = value_new(arena, VALUE_ARRAY);
        map_set(arena, &backup->dependents, key, dependent);
    }
    size_t detached_before = dependent->detached.count;
    FOR_EACH_ITEM (owner, value_at(live, "metadata.ownerReferences")) {
        const char *uid = value_text_copy(arena, owner, "uid");
        if (!value_find(dependent->owners, "uid", uid))
            value_put_copy(arena, dependent->owners, NULL, owner);
        if (map_has(rescued_uids, uid))
            strings_add_once(arena, &dependent->detached, uid);
    }
    bool is_same_object = text_equal(dependent->id.uid, value_text(live, "metadata.uid"));
    if (is_same_object && dependent->detached.count == detached_before)
        return;
    backup->has_unsaved_changes = true;
    dependent->id = id_of(arena, type, live);
    record_owner_managers(arena, dependent, live);
}

void record_volume(struct backup *backup, const struct object *volume)
{
    const struct retained_volume *known = map_get(&backup->volumes, volume->name);
    if (known && text_equal(known->uid, volume->uid))
        return;
    struct retained_volume *record = NEW(backup->arena, struct retained_volume);
    *record = (struct retained_volume){
        .name = text_copy(backup->arena, volume->name),
        .uid = text_copy(backup->arena, volume->uid),
        .claim = text_copy(backup->arena, volume->volume->claim),
        .reclaim_policy = text_copy(backup->arena, volume->volume->reclaim_policy),
    };
    map_set(backup->arena, &backup->volumes, record->name, record);
    backup->has_unsaved_changes = true;
}
