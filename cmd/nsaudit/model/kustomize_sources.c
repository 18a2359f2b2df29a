#include "cmd/nsaudit/model/kustomize_sources.h"

#include "common/model/resource.h"

void kustomize_sources_add(struct kustomize_sources *sources, struct written_object written)
{
    struct arena *arena = sources->arena;
    const char *kind = value_text(written.document.object, "kind");
    const char *name = text_or(value_text(written.document.object, "metadata.name"), "");
    if (!TEXT_IS(kind, "CustomResourceDefinition", "APIService", "Namespace"))
        name = text_format(arena, "%s%s%s", text_or(written.overlay.prefix, ""), name,
                           text_or(written.overlay.suffix, ""));
    const char *key = object_key(arena, kind, name);
    struct written_objects *namesakes =
        MAP_ENSURE(arena, &sources->by_name, key, struct written_objects);
    VEC_ADD(arena, namesakes, written);
}

static struct written_objects namesakes_of(const struct kustomize_sources *sources,
                                           const struct object *object)
{
    const struct written_objects *found =
        map_get(&sources->by_name, object_key(sources->arena, object->id.kind, object->id.name));
    return found ? *found : (struct written_objects){0};
}

static const char *written_namespace(const struct written_object *written)
{
    return value_text(written->document.object, "metadata.namespace");
}

static bool lands_beside(const struct written_object *written, const struct object *object)
{
    const char *namespace = text_or(written->overlay.namespace, written_namespace(written));
    return !namespace || !object->id.namespace || text_equal(namespace, object->id.namespace);
}

const struct written_object *written_form_of(const struct kustomize_sources *sources,
                                             const struct object *object)
{
    struct written_objects namesakes = namesakes_of(sources, object);
    /* A transformer may have put it anywhere, but there is no other that it could be. */
    if (namesakes.count == 1 && !namesakes.items[0].is_patch)
        return namesakes.items;
    const struct written_object *found = NULL;
    FOR_EACH (written, &namesakes) {
        if (written->is_patch || !lands_beside(written, object))
            continue;
        if (found)
            return NULL;
        found = written;
    }
    return found;
}

const struct written_object *writer_of_field(const struct kustomize_sources *sources,
                                             const struct object *object,
                                             const struct field_location *field,
                                             const struct value **value)
{
    const struct written_object *base = written_form_of(sources, object);
    struct written_objects namesakes = namesakes_of(sources, object);
    FOR_EACH (written, &namesakes) {
        if (written != base && !(written->is_patch && lands_beside(written, object)))
            continue;
        *value = pointer_follow(sources->arena, written->document.object, field->pointer);
        if (*value && text_equal(value_scalar(*value), field->text))
            return written;
    }
    return NULL;
}

bool is_placed_by_overlay(const struct written_object *written, const struct object *object)
{
    return object->id.namespace && text_equal(written->overlay.namespace, object->id.namespace);
}

const char *moved_from(const struct kustomize_sources *sources, const struct object *object)
{
    const struct written_object *written = written_form_of(sources, object);
    if (!written || !is_placed_by_overlay(written, object))
        return NULL;
    const char *namespace = written_namespace(written);
    return text_equal(namespace, object->id.namespace) ? NULL : namespace;
}
