#include "cmd/safedrain/model/pod_index.h"

/* Neither is a valid key or namespace. */
#define ANY_LABEL ""
#define ANY_NAMESPACE "*"

/* Pods that are filed under one label key. */
struct drawer {
    struct map by_value; /* each is a map by namespace, of struct pod_infos */
    size_t filed;        /* of the index's pods */
};

struct pod_index {
    struct arena *arena;
    struct pod_infos pods;
    struct map labelled;  /* drawers of the pods that have a label */
    struct map repelling; /* drawers of the pods whose anti-affinity requires a label */
    size_t repelling_filed;
};

struct pod_index *pod_index_new(struct arena *arena)
{
    struct pod_index *index = NEW(arena, struct pod_index);
    index->arena = arena;
    return index;
}

void pod_index_add(struct pod_index *index, struct pod_info *pod)
{
    VEC_ADD(index->arena, &index->pods, pod);
}

const struct strings *term_namespaces(const struct pod_term *term)
{
    return term->namespace_selector.matches_nothing ? &term->namespaces : NULL;
}

/* What `map` holds under `key`, which is zeroed at first. */
static void *ensure(struct arena *arena, struct map *map, const char *key, size_t size)
{
    void *value = map_get(map, key);
    if (!value) {
        value = arena_alloc(arena, 1, size);
        map_set(arena, map, text_copy(arena, key), value);
    }
    return value;
}

static void file_pod(struct arena *arena, struct drawer *drawer, const char *value,
                     const char *namespace, struct pod_info *pod)
{
    struct map *by_namespace = ensure(arena, &drawer->by_value, value, sizeof(struct map));
    struct pod_infos *pods =
        ensure(arena, by_namespace, text_or(namespace, ""), sizeof(struct pod_infos));
    VEC_ADD(arena, pods, pod);
}

static const struct drawer *labelled_with(struct pod_index *index, const char *key)
{
    struct drawer *drawer = ensure(index->arena, &index->labelled, key, sizeof(struct drawer));
    for (; drawer->filed < index->pods.count; drawer->filed++) {
        struct pod_info *pod = index->pods.items[drawer->filed];
        const char *value = *key ? labels_get(&pod->labels, key) : ANY_LABEL;
        if (value)
            file_pod(index->arena, drawer, value, pod->namespace, pod);
    }
    return drawer;
}

/* Returns how many there are. Without `found`, it only counts. */
static size_t take(struct arena *arena, const struct pod_infos *pods, struct pod_infos *found)
{
    if (!pods)
        return 0;
    for (size_t i = 0; found && i < pods->count; i++)
        if (pods->items[i]->node)
            VEC_ADD(arena, found, pods->items[i]);
    return pods->count;
}

static size_t take_in(struct arena *arena, const struct map *by_namespace,
                      const struct strings *namespaces, struct pod_infos *found)
{
    size_t count = 0;
    if (!namespaces) {
        FOR_EACH (entry, by_namespace)
            count += take(arena, entry->value, found);
        return count;
    }
    FOR_EACH (namespace, namespaces)
        count += take(arena, map_get(by_namespace, text_or(*namespace, "")), found);
    return count;
}

static size_t take_labelled(struct arena *arena, struct pod_index *index,
                            const struct requirement *anchor, const struct strings *namespaces,
                            struct pod_infos *found)
{
    const struct drawer *drawer = labelled_with(index, anchor->key);
    size_t count = 0;
    FOR_EACH (value, &anchor->values) {
        const struct map *by_namespace = map_get(&drawer->by_value, *value);
        if (by_namespace)
            count += take_in(arena, by_namespace, namespaces, found);
    }
    return count;
}

/* The requirement of `selector` that the fewest pods meet, or else one that all pods meet. */
static const struct requirement *find_anchor(struct pod_index *index,
                                             const struct selector *selector,
                                             const struct strings *namespaces)
{
    static const char *any_value[] = {ANY_LABEL};
    static const struct requirement any = {.key = ANY_LABEL,
                                           .values = {.items = any_value, .count = 1}};
    const struct requirement *anchor = &any;
    size_t fewest = SIZE_MAX;
    FOR_EACH (requirement, selector) {
        if (requirement->operation != SELECT_IN)
            continue;
        size_t count = take_labelled(NULL, index, requirement, namespaces, NULL);
        if (count < fewest) {
            fewest = count;
            anchor = requirement;
        }
    }
    return anchor;
}

static int by_address(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)(*(struct pod_info *const *)a);
    uintptr_t right = (uintptr_t)(*(struct pod_info *const *)b);
    if (left == right)
        return 0;
    return left < right ? -1 : 1;
}

/* A requirement may list a value twice, and a pod must not be counted twice for that. */
static void drop_repeats(struct pod_infos *found, size_t first)
{
    if (found->count - first < 2)
        return;
    qsort(found->items + first, found->count - first, sizeof(struct pod_info *), by_address);
    size_t kept = first + 1;
    for (size_t i = kept; i < found->count; i++)
        if (found->items[i] != found->items[kept - 1])
            found->items[kept++] = found->items[i];
    found->count = kept;
}

void pod_index_find_selected(struct arena *arena, struct pod_index *index,
                             const struct selector *selector, const struct strings *namespaces,
                             struct pod_infos *found)
{
    if (selector->matches_nothing)
        return;
    size_t first = found->count;
    const struct requirement *anchor = find_anchor(index, selector, namespaces);
    take_labelled(arena, index, anchor, namespaces, found);
    if (anchor->values.count > 1)
        drop_repeats(found, first);
}

static void file_term(struct pod_index *index, struct pod_info *pod, const struct pod_term *term)
{
    const struct strings *namespaces = term_namespaces(term);
    const struct requirement *anchor = find_anchor(index, &term->selector, namespaces);
    struct drawer *drawer =
        ensure(index->arena, &index->repelling, anchor->key, sizeof(struct drawer));
    FOR_EACH (value, &anchor->values) {
        if (!namespaces) {
            file_pod(index->arena, drawer, *value, ANY_NAMESPACE, pod);
            continue;
        }
        FOR_EACH (namespace, namespaces)
            file_pod(index->arena, drawer, *value, *namespace, pod);
    }
}

static void take_repelling(struct arena *arena, const struct pod_index *index, struct label label,
                           const char *namespace, struct pod_infos *found)
{
    const struct drawer *drawer = map_get(&index->repelling, label.key);
    const struct map *by_namespace = drawer ? map_get(&drawer->by_value, label.value) : NULL;
    if (!by_namespace)
        return;
    take(arena, map_get(by_namespace, text_or(namespace, "")), found);
    take(arena, map_get(by_namespace, ANY_NAMESPACE), found);
}

void pod_index_find_repelling(struct arena *arena, struct pod_index *index,
                              const struct pod_info *pod, struct pod_infos *found)
{
    for (; index->repelling_filed < index->pods.count; index->repelling_filed++) {
        struct pod_info *other = index->pods.items[index->repelling_filed];
        FOR_EACH (term, &other->anti_affinity)
            file_term(index, other, term);
    }
    take_repelling(arena, index, (struct label){ANY_LABEL, ANY_LABEL}, pod->namespace, found);
    FOR_EACH (label, &pod->labels)
        take_repelling(arena, index, *label, pod->namespace, found);
}
