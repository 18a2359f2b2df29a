#include "cmd/crdwait/gather/dry_run.h"

#include <unistd.h>

/* As the manager "kubectl", an apply drops the fields that kubectl's own would drop. */
#define DRY_RUN "?dryRun=All&fieldManager=kubectl"
#define STRICT "&fieldValidation=Strict" /* as kubectl sends */

struct kube_call *dry_run_send(struct client *client, enum dry_verb verb,
                               const struct resource *resource, const struct value *object,
                               kube_callback *callback, void *context)
{
    static const char *const skip[] = {SKIP_MANAGED_FIELDS, NULL};
    struct arena *scratch = arena_new();
    const char *namespace = value_text(object, "metadata.namespace");
    const char *name = value_text(object, "metadata.name");
    struct kube_request request = {
        .method = "PATCH", .body = object, .skip = skip, .keep_warnings = true};
    switch (verb) {
    case DRY_APPLY:
        request.path =
            object_path(scratch, resource, namespace, name, DRY_RUN STRICT "&force=true");
        request.content_type = APPLY_PATCH;
        break;
    case DRY_CREATE:
        request.method = "POST";
        request.path = collection_path(scratch, resource, namespace, DRY_RUN STRICT);
        break;
    case DRY_MERGE:
        request.path = object_path(scratch, resource, namespace, name, DRY_RUN STRICT);
        request.content_type = MERGE_PATCH;
        break;
    case DRY_TOUCH:
        request.path = object_path(scratch, resource, namespace, name, DRY_RUN);
        request.content_type = MERGE_PATCH;
        request.body = value_new(scratch, VALUE_OBJECT);
        break;
    }
    struct kube_call *call = kube_send(client, &request, callback, context);
    arena_free(scratch);
    return call;
}

void keep_preconditions(struct arena *arena, struct value *object, const struct value *original)
{
    struct value *metadata = value_get(object, "metadata");
    value_put_text(arena, metadata, "uid", value_text(original, "metadata.uid"));
    value_put_text(arena, metadata, "resourceVersion",
                   value_text(original, "metadata.resourceVersion"));
}

void drop_nulls(struct value *value)
{
    for (struct value *child = value->first; child; child = child->next) {
        drop_nulls(child);
        if (value->type == VALUE_OBJECT && child->type == VALUE_NULL)
            value_remove_child(value, child);
    }
}

void add_removals(struct arena *arena, struct value *object, const struct value *last_applied)
{
    FOR_EACH_MEMBER (old, last_applied) {
        struct value *kept = value_get(object, old->key);
        if (value_is(kept, VALUE_OBJECT))
            add_removals(arena, kept, old);
        else if (!kept)
            value_put(arena, object, old->key, VALUE_NULL);
    }
}

const char *unused_name(struct arena *arena)
{
    static unsigned count;
    unsigned salt = (unsigned)(clock_wall() ^ getpid() << 8) & 0xFFFFFFU;
    const char *name = text_format(arena, "crdwait-%06x%x", salt, count);
    count++;
    return name;
}
