#include "common/base/map.h"

#include "common/base/text.h"

#include <string.h>

/* FNV-1a, folded because only the low bits choose the bucket. */
static uint32_t hash_of(const char *key)
{
    uint64_t hash = 14695981039346656037U;
    for (; *key; key++)
        hash = (hash ^ (unsigned char)*key) * 1099511628211U;
    return (uint32_t)(hash ^ (hash >> 32));
}

/* The link that points at `key`'s entry, or the zero that ends its chain. */
static uint32_t *find_link(const struct map *map, const char *key, uint32_t hash)
{
    uint32_t *link = &map->buckets[hash & (map->capacity - 1)];
    while (*link) {
        struct map_entry *entry = &map->items[*link - 1];
        if (entry->hash == hash && strcmp(entry->key, key) == 0)
            break;
        link = &entry->next;
    }
    return link;
}

static struct map_entry *find(const struct map *map, const char *key)
{
    if (!key || !map->count)
        return NULL;
    uint32_t index = *find_link(map, key, hash_of(key));
    return index ? &map->items[index - 1] : NULL;
}

void *map_get(const struct map *map, const char *key)
{
    const struct map_entry *entry = find(map, key);
    return entry ? entry->value : NULL;
}

bool map_has(const struct map *map, const char *key)
{
    return find(map, key) != NULL;
}

static void chain(struct map *map, size_t index)
{
    uint32_t *bucket = &map->buckets[map->items[index].hash & (map->capacity - 1)];
    map->items[index].next = *bucket;
    *bucket = (uint32_t)index + 1;
}

void map_set(struct arena *arena, struct map *map, const char *key, void *value)
{
    struct map_entry *entry = find(map, key);
    if (entry) {
        entry->key = key;
        entry->value = value;
        return;
    }
    size_t old_capacity = map->capacity;
    VEC_ADD(arena, map, (struct map_entry){.key = key, .value = value, .hash = hash_of(key)});
    if (map->capacity != old_capacity) {
        map->buckets = NEW_ARRAY(arena, uint32_t, map->capacity);
        for (size_t i = 0; i + 1 < map->count; i++)
            chain(map, i);
    }
    chain(map, map->count - 1);
}

bool map_add_key(struct arena *arena, struct map *map, const char *key)
{
    if (map_has(map, key))
        return false;
    map_set(arena, map, text_copy(arena, key), NULL);
    return true;
}

void *map_ensure(struct arena *arena, struct map *map, const char *key, size_t size)
{
    void *value = map_get(map, key);
    if (!value) {
        value = arena_alloc(arena, 1, size);
        map_set(arena, map, text_copy(arena, key), value);
    }
    return value;
}

void *map_remove(struct map *map, const char *key)
{
    struct map_entry *entry = find(map, key);
    if (!entry)
        return NULL;
    void *value = entry->value;
    *find_link(map, key, entry->hash) = entry->next;

    const struct map_entry *last = VEC_LAST(map);
    if (last != entry) {
        *find_link(map, last->key, last->hash) = (uint32_t)(entry - map->items) + 1;
        *entry = *last;
    }
    map->count--;
    return value;
}
