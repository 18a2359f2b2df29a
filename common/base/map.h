/*
 * A hash map from strings to pointers. A zeroed one is empty. FOR_EACH walks its entries in the
 * order they were added, except that a removal moves the last entry into the gap.
 */
#pragma once

#include "common/base/vec.h"

#include <stdbool.h>
#include <stdint.h>

struct map_entry {
    const char *key;
    void *value;
    uint32_t hash, next;
};

struct map {
    VEC(struct map_entry);
    uint32_t *buckets; /* as many as `capacity`; each holds an index plus one */
};

/* NULL if absent, or if `key` is NULL. */
void *map_get(const struct map *map, const char *key);
bool map_has(const struct map *map, const char *key);
/* Adds or replaces. The map keeps `key` itself, not a copy. */
void map_set(struct arena *arena, struct map *map, const char *key, void *value);
/* For a map used as a set: copies `key`, and says whether it was new. */
bool map_add_key(struct arena *arena, struct map *map, const char *key);
/* The value under `key`, which is a zeroed `type` at first. It copies a new key. */
#define MAP_ENSURE(arena, map, key, type) ((type *)map_ensure(arena, map, key, sizeof(type)))
void *map_ensure(struct arena *arena, struct map *map, const char *key, size_t size);
/* Returns the value that it held. */
void *map_remove(struct map *map, const char *key);
