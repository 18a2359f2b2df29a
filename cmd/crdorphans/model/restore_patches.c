#include "cmd/crdorphans/model/restore_patches.h"

#include "cmd/crdorphans/model/backup_patches.h"
#include "common/data/json.h"
#include "common/model/patch.h"

static bool is_marked_created(const struct value *live)
{
    return text_equal(object_annotation(live, RESTORE_ANNOTATION), MARK_CREATED);
}

struct value *restored_body(struct arena *arena, const struct restored_object *object)
{
    struct value *body = creatable_copy(arena, object->saved->body, NULL);
    patch_annotation(arena, body, RESTORE_ANNOTATION, MARK_CREATED);
    if (object_id_is(&object->id, &VOLUME_CLAIMS)) {
        /* With these, the claim would count as bound already, and then as Lost. */
        struct value *annotations = value_at(body, "metadata.annotations");
        value_remove(annotations, "pv.kubernetes.io/bind-completed");
        value_remove(annotations, "pv.kubernetes.io/bound-by-controller");
    } else if (object_id_is(&object->id, &VOLUMES)) {
        value_remove(value_at(body, "spec.claimRef"), "uid");
        value_remove(value_at(body, "spec.claimRef"), "resourceVersion");
        value_put_text(arena, value_ensure(arena, body, "spec"), "persistentVolumeReclaimPolicy",
                       "Retain");
    }
    return body;
}

struct saved_object *claim_for_volume(struct arena *arena, const struct object_id *claim,
                                      const struct value *volume)
{
    struct saved_object *saved = NEW(arena, struct saved_object);
    *saved = (struct saved_object){.id = *claim, .body = value_new(arena, VALUE_OBJECT)};
    value_put_text(arena, saved->body, "apiVersion", "v1");
    value_put_text(arena, saved->body, "kind", VOLUME_CLAIMS.kind);
    struct value *metadata = value_ensure(arena, saved->body, "metadata");
    value_put_text(arena, metadata, "name", claim->name);
    value_put_text(arena, metadata, "namespace", claim->namespace);
    struct value *spec = value_ensure(arena, saved->body, "spec");
    value_put_copy(arena, spec, "accessModes", value_at(volume, "spec.accessModes"));
    value_put_text(arena, spec, "volumeMode", value_text(volume, "spec.volumeMode"));
    /* A claim that names no class would get the default one. */
    value_put_text(arena, spec, "storageClassName",
                   text_or(value_text(volume, "spec.storageClassName"), ""));
    value_put_text(arena, value_ensure(arena, spec, "resources.requests"), "storage",
                   value_text(volume, "spec.capacity.storage"));
    return saved;
}

struct value *reserve_patch(struct arena *arena, const struct value *live,
                            const struct binding *binding)
{
    const struct object_id *claim = &binding->claim->id;
    const struct value *holder = value_at(live, "spec.claimRef");
    bool is_ours = text_equal(value_text(holder, "namespace"), claim->namespace) &&
                   text_equal(value_text(holder, "name"), claim->name);
    if (holder && !is_ours)
        return NULL;
    if (text_equal(value_text(live, "status.phase"), "Bound"))
        return NULL;
    /* A claim that was applied again with its old annotations is Lost until the volume names it. */
    const char *uid = binding->claim->live ? binding->claim->live->uid : NULL;
    if (is_ours && text_equal(value_text(holder, "uid"), uid))
        return NULL;
    struct value *patch = retain_patch(arena);
    struct value *reference = value_ensure(arena, patch, "spec.claimRef");
    value_put_text(arena, reference, "namespace", claim->namespace);
    value_put_text(arena, reference, "name", claim->name);
    value_put(arena, reference, "uid", VALUE_NULL);
    value_put_text(arena, reference, "uid", uid);
    value_put(arena, reference, "resourceVersion", VALUE_NULL);
    return patch;
}

/* A copy of the references in the object's mark. */
static struct value *references_in_mark(struct arena *arena, const struct value *live)
{
    struct value *references = value_new(arena, VALUE_ARRAY);
    FOR_EACH_ITEM (reference, marked_references(arena, object_annotation(live, RESTORE_ANNOTATION),
                                                value_text(live, "metadata.uid")))
        value_put_copy(arena, references, NULL, reference);
    return references;
}

static void patch_mark(struct arena *arena, struct value *patch, const struct value *live,
                       const struct value *references)
{
    struct value *mark = value_new(arena, VALUE_OBJECT);
    value_put_int(arena, mark, "version", MARK_VERSION);
    value_put_text(arena, mark, "uid", value_text(live, "metadata.uid"));
    value_put_copy(arena, mark, "ownerReferences", references);
    patch_annotation(arena, patch, RESTORE_ANNOTATION,
                     references->count ? json_format(arena, mark) : NULL);
}

static bool names_same_owner(const struct value *a, const struct value *b)
{
    return text_equal(value_text(a, "kind"), value_text(b, "kind")) &&
           text_equal(value_text(a, "name"), value_text(b, "name"));
}

static bool is_recorded(const struct dependent *recorded, const struct value *reference)
{
    FOR_EACH_ITEM (other, recorded->owners)
        if (names_same_owner(other, reference))
            return true;
    return false;
}

struct value *cut_dangling_patch(struct arena *arena, const struct value *live,
                                 const struct restored_object *object)
{
    struct value *patch =
        detach_patch(arena, live, &(struct dependent){.detached = object->dangling});
    if (!patch || is_marked_created(live))
        return patch;
    struct value *marked = references_in_mark(arena, live);
    size_t count_before = marked->count;
    FOR_EACH_ITEM (reference, value_at(live, "metadata.ownerReferences")) {
        bool is_cut = strings_contain(&object->dangling, value_text(reference, "uid"));
        if (is_cut && !is_recorded(&object->recorded, reference))
            value_put_copy(arena, marked, NULL, reference);
    }
    if (marked->count > count_before)
        patch_mark(arena, patch, live, marked);
    return patch;
}

static const char *living_uid_of(struct arena *arena, const struct restore *restore,
                                 const struct restored_object *dependent,
                                 const struct value *reference)
{
    struct owner_ref wanted = owner_ref_from(arena, reference);
    const struct restored_object *owner =
        restore_find_owner(restore, dependent->id.namespace, &wanted);
    return owner ? owner->living_uid : NULL;
}

/* By the old UID of each owner in `detached`. */
static struct map new_uids_of(struct arena *arena, const struct restore *restore,
                              const struct restored_object *object, const struct dependent *wanted)
{
    struct map uids = {0};
    FOR_EACH_ITEM (reference, wanted->owners) {
        const char *old_uid = value_text(reference, "uid");
        const char *new_uid = living_uid_of(arena, restore, object, reference);
        if (old_uid && new_uid && strings_contain(&wanted->detached, old_uid))
            map_set(arena, &uids, old_uid, text_copy(arena, new_uid));
    }
    return uids;
}

/* The server allows only one controller. */
static bool has_other_controller(const struct value *live, const struct value *reference)
{
    if (!value_is_true(reference, "controller"))
        return false;
    FOR_EACH_ITEM (other, value_at(live, "metadata.ownerReferences"))
        if (value_is_true(other, "controller"))
            return true;
    return false;
}

static void want(struct arena *arena, struct dependent *wanted, const struct value *live,
                 const struct value *reference)
{
    value_put_copy(arena, wanted->owners, NULL, reference);
    if (!has_other_controller(live, reference))
        VEC_ADD(arena, &wanted->detached, value_text(reference, "uid"));
}

struct value *adoption_patch(struct arena *arena, const struct value *live,
                             const struct restore *restore, const struct restored_object *object)
{
    if (object_is_terminating(live))
        return NULL;
    struct dependent wanted = {.owners = value_new(arena, VALUE_ARRAY)};
    FOR_EACH_ITEM (reference, object->recorded.owners) {
        if (strings_contain(&object->recorded.detached, value_text(reference, "uid")))
            want(arena, &wanted, live, reference);
        else
            value_put_copy(arena, wanted.owners, NULL, reference);
    }
    FOR_EACH_ITEM (reference, references_in_mark(arena, live))
        want(arena, &wanted, live, reference);
    struct map new_uids = new_uids_of(arena, restore, object, &wanted);
    return readopt_patch(arena, live, &wanted, &new_uids);
}

struct value *finish_patch(struct arena *arena, const struct value *live,
                           const struct restore *restore, const struct restored_object *object)
{
    bool was_created = is_marked_created(live);
    struct map new_uids = new_uids_of(arena, restore, object, &object->recorded);
    struct value *patch = managers_patch(arena, live, was_created ? object->saved : NULL,
                                         &object->recorded, &new_uids);
    if (!patch)
        patch = value_new(arena, VALUE_OBJECT);
    struct value *marked = references_in_mark(arena, live);
    size_t count_before = marked->count;
    FOR_EACH_ITEM (reference, marked)
        if (living_uid_of(arena, restore, object, reference))
            value_remove_child(marked, reference);
    if (was_created || marked->count < count_before)
        patch_mark(arena, patch, live, marked);
    if (object->has_retire_mark && object_annotation(live, RETIRE_ANNOTATION))
        patch_annotation(arena, patch, RETIRE_ANNOTATION, NULL);
    return patch->count ? patch : NULL;
}

/* The hook as it should be, or NULL if it should stay absent. `left` and `live` may be NULL. */
static struct value *restored_hook(struct arena *arena, const struct value *saved,
                                   const struct value *left, const struct value *live)
{
    if (!live)
        return left ? NULL : value_copy(arena, saved);
    struct value *hook = value_copy(arena, live);
    if (left && value_equal(value_get(live, "rules"), value_get(left, "rules")))
        value_put_copy(arena, hook, "rules", value_get(saved, "rules"));
    return hook;
}

struct value *rules_patch(struct arena *arena, const struct value *live,
                          const struct saved_object *saved)
{
    if (!saved->hooks_left)
        return NULL;
    const struct value *live_hooks = value_get(live, "webhooks");
    struct value *patch = value_new(arena, VALUE_OBJECT);
    struct value *hooks = value_put(arena, patch, "webhooks", VALUE_ARRAY);
    FOR_EACH_ITEM (hook, value_get(saved->body, "webhooks")) {
        const char *name = value_text(hook, "name");
        value_put_copy(arena, hooks, NULL,
                       restored_hook(arena, hook, value_find(saved->hooks_left, "name", name),
                                     value_find(live_hooks, "name", name)));
    }
    bool has_changed = false;
    FOR_EACH_ITEM (hook, hooks)
        if (!value_equal(hook, value_find(live_hooks, "name", value_text(hook, "name"))))
            has_changed = true;
    FOR_EACH_ITEM (hook, live_hooks)
        if (!value_find(hooks, "name", value_text(hook, "name")))
            value_put_copy(arena, hooks, NULL, hook);
    return has_changed ? patch : NULL;
}
