#include "cmd/nsaudit/act/patch.h"

void patches_add(struct arena *arena, struct patches *patches, struct change change)
{
    if (!patches->count || VEC_LAST(patches)->object != change.object)
        VEC_ADD(arena, patches, (struct patch){change.object});
    VEC_ADD(arena, &VEC_LAST(patches)->changes, change);
}

/* The changes to one scalar stand together, in the order of their places in it. */
static const char *mended_text(struct arena *arena, const struct change **next,
                               const struct change *end)
{
    const struct site *first = (*next)->site;
    struct buf text = buf_new(arena);
    size_t copied = 0;
    for (; *next < end && text_equal((*next)->site->pointer, first->pointer); ++*next) {
        struct stretch namespace = (*next)->site->namespace;
        buf_add_bytes(&text, first->text + copied, namespace.start - copied);
        buf_add(&text, (*next)->namespace);
        copied = namespace.start + namespace.length;
    }
    buf_add(&text, first->text + copied);
    return buf_text(&text);
}

static void add_operation(struct arena *arena, struct value *operations, const char *verb,
                          const char *pointer, const char *text)
{
    struct value *operation = value_put(arena, operations, NULL, VALUE_OBJECT);
    value_put_text(arena, operation, "op", verb);
    value_put_text(arena, operation, "path", pointer);
    value_put_text(arena, operation, "value", text);
}

struct value *patch_operations(struct arena *arena, const struct patch *patch)
{
    struct value *operations = value_new(arena, VALUE_ARRAY);
    if (patch->object->uid)
        add_operation(arena, operations, "test", "/metadata/uid", patch->object->uid);
    const struct change *change = patch->changes.items, *end = change + patch->changes.count;
    while (change < end) {
        const struct reference *reference = change->reference;
        const struct site *site = change->site;
        if (reference->name_pointer)
            add_operation(arena, operations, "test", reference->name_pointer, reference->name);
        add_operation(arena, operations, "test", site->pointer, site->text);
        add_operation(arena, operations, "replace", site->pointer,
                      mended_text(arena, &change, end));
    }
    return operations;
}

static bool holds_all(struct arena *arena, const struct value *object,
                      const struct value *operations, const char *verb)
{
    FOR_EACH_ITEM (operation, operations)
        if (text_equal(value_text(operation, "op"), verb) &&
            !text_equal(value_scalar(pointer_follow(arena, object, value_text(operation, "path"))),
                        value_text(operation, "value")))
            return false;
    return true;
}

const char *patch_apply(struct arena *arena, struct client *client, struct patch *patch)
{
    const struct object *object = patch->object;
    const struct value *operations = patch_operations(arena, patch);
    struct kube_request read = {
        .path = object_path(arena, object->resource, object->id.namespace, object->id.name, NULL),
        .skip = UNREAD_FIELDS};
    struct kube_request write = {"PATCH", read.path, operations, JSON_PATCH, .skip = UNREAD_FIELDS};
    struct kube_reply reply = kube_fetch(arena, client, &write);
    patch->applied = kube_ok(&reply);
    if (patch->applied)
        return NULL;

    /* If a reply was lost, the patch that was sent again fails its own test. */
    struct kube_reply now = kube_fetch(arena, client, &read);
    patch->applied = kube_ok(&now) && holds_all(arena, now.body, operations, "replace");
    if (patch->applied)
        return NULL;
    if (kube_ok(&now) && !holds_all(arena, now.body, operations, "test"))
        return "It changed after it was read, so it was left alone.";
    if (!kube_ok(&now) && (!reply.status || reply.repeated))
        return text_format(arena, "It is unknown whether the patch arrived: %s.", reply.message);
    return text_format(arena, "The patch was refused: %s.", reply.message);
}
