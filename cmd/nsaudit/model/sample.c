#include "cmd/nsaudit/model/sample.h"

const char *only_namespace(const struct objects *objects)
{
    FOR_EACH (object, objects)
        if (!text_equal((*object)->id.namespace, objects->items[0]->id.namespace))
            return NULL;
    return objects->count ? objects->items[0]->id.namespace : NULL;
}

const char *namespaces_of(struct arena *arena, const struct objects *sample)
{
    struct strings namespaces = {0};
    FOR_EACH (object, sample)
        strings_add_once(arena, &namespaces, (*object)->id.namespace);
    return strings_join(arena, &namespaces, ", ");
}

void sample_add(struct arena *arena, struct objects *sample, struct object *object)
{
    const char *only = only_namespace(sample);
    bool shows_second_namespace = only && !text_equal(only, object->id.namespace);
    if (sample->count < SAMPLE_SIZE || shows_second_namespace)
        VEC_ADD(arena, sample, object);
}

void samples_add(struct arena *arena, struct map *samples, const char *key, struct object *object)
{
    sample_add(arena, MAP_ENSURE(arena, samples, key, struct objects), object);
}

struct objects samples_get(const struct map *samples, const char *key)
{
    const struct objects *sample = map_get(samples, key);
    return sample ? *sample : (struct objects){0};
}
