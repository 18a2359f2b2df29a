#include "cmd/crdorphans/model/retirement.h"

#include "cmd/crdorphans/model/backup_patches.h"
#include "common/model/patch.h"

bool step_protects(const struct retire_step *step)
{
    return step->action <= RETIRE_DETACH;
}

bool step_waits(const struct retire_step *step)
{
    return step->action == RETIRE_AWAIT || step->action == RETIRE_AWAIT_END;
}

const char *step_key(struct arena *arena, const struct retire_step *step)
{
    const struct object *object = step->object;
    return text_format(arena, "%d %s", step->action,
                       backup_key(arena, &object->kind->resource, object->namespace, object->name));
}

size_t retirement_attempts(const struct retirement *retirement, const char *key)
{
    const size_t *count = map_get(&retirement->attempts, key);
    return count ? *count : 0;
}

void retirement_count_attempt(struct retirement *retirement, const struct retire_step *step)
{
    const char *key = step_key(retirement->arena, step);
    size_t *count = NEW(retirement->arena, size_t);
    *count = retirement_attempts(retirement, key) + 1;
    map_set(retirement->arena, &retirement->attempts, key, count);
}

bool retirement_covers(const struct retirement *retirement, const struct object *object)
{
    const struct object *crd = object->kind->crd;
    if (!crd || !strings_contain(&retirement->crds, crd->name))
        return false;
    if (!retirement->namespace)
        return true;
    if (!text_equal(object->namespace, retirement->namespace))
        return false;
    return retirement->frees_namespace || object->deleted_at;
}

static struct saved_object *find_saved(const struct backup *backup, const struct object_id *id)
{
    struct arena *scratch = arena_new();
    struct saved_object *saved = map_get(&backup->objects, object_id_key(scratch, id));
    arena_free(scratch);
    return saved && text_equal(saved->id.uid, id->uid) ? saved : NULL;
}

struct saved_object *retirement_saved(const struct retirement *retirement,
                                      const struct object *object)
{
    struct object_id id = object_id_in_graph(object);
    return find_saved(retirement->backup, &id);
}

void retirement_record(struct retirement *retirement, const struct resource *type,
                       const struct value *live)
{
    struct object_id id = {
        .type = *type,
        .namespace = value_text(live, "metadata.namespace"),
        .name = text_or(value_text(live, "metadata.name"), ""),
        .uid = value_text(live, "metadata.uid"),
    };
    struct backup *backup = retirement->backup;
    bool is_known = find_saved(backup, &id) != NULL;
    if (is_known && (retirement->mark || object_is_terminating(live)))
        return;
    struct saved_object *saved = record_object(backup, type, live, NULL);
    /* The record may have been that of an earlier object with this name. */
    if (!is_known)
        saved->owners = value_copy(backup->arena, value_at(live, "metadata.ownerReferences"));
}

struct strings operator_finalizers(struct arena *arena, const struct strings *finalizers)
{
    struct strings names = {0};
    FOR_EACH (finalizer, finalizers) {
        bool is_of_core =
            text_equal(*finalizer, "kubernetes") || text_starts_with(*finalizer, "kubernetes.io/");
        if (!is_of_core && !finalizer_is_builtin(*finalizer))
            VEC_ADD(arena, &names, *finalizer);
    }
    return names;
}

struct value *without_finalizers(struct arena *arena, const struct value *live,
                                 const struct strings *finalizers)
{
    const struct value *all = value_at(live, "metadata.finalizers");
    struct value *kept = value_new(arena, VALUE_ARRAY);
    FOR_EACH_ITEM (finalizer, all)
        if (!strings_contain(finalizers, finalizer->text))
            value_put_copy(arena, kept, NULL, finalizer);
    if (kept->count == value_count(all))
        return NULL;
    return metadata_patch(arena, "finalizers", kept);
}

struct value *without_owners(struct arena *arena, const struct value *live,
                             const struct retire_step *step)
{
    struct value *patch = detach_patch(arena, live, &(struct dependent){.detached = step->names});
    if (!patch || !step->anchor)
        return patch;
    struct value *owner =
        value_put(arena, value_at(patch, "metadata.ownerReferences"), NULL, VALUE_OBJECT);
    value_put_text(arena, owner, "apiVersion", "v1");
    value_put_text(arena, owner, "kind", NAMESPACES.kind);
    value_put_text(arena, owner, "name", step->anchor->name);
    value_put_text(arena, owner, "uid", step->anchor->uid);
    return patch;
}
