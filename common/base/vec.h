/*
 * Growing arrays in an arena. A zeroed one is empty. As with realloc, adding an item may move the
 * others, so keep no pointer into a vector, and no copy of one, while it grows.
 *
 *     struct pods { VEC(struct pod); };
 *     VEC_ADD(arena, &pods, (struct pod){.name = name});
 *     FOR_EACH (pod, &pods)
 *         puts(pod->name);
 */
#pragma once

#include "common/base/arena.h"

#include <stdlib.h>

#define VEC(type)                                                                                  \
    __typeof__(type) *items;                                                                       \
    size_t count, capacity

/* The item is evaluated first, so it may come from the vector itself. */
#define VEC_ADD(arena, vec, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(vec)->items) added_ = __VA_ARGS__;                                            \
        (vec)->items =                                                                             \
            vec_make_room(arena, (vec)->items, (vec)->count, &(vec)->capacity, sizeof added_);     \
        (vec)->items[(vec)->count++] = added_;                                                     \
    } while (0)

#define VEC_LAST(vec) (&(vec)->items[(vec)->count - 1])
#define VEC_SORT(vec, compare) vec_sort((vec)->items, (vec)->count, sizeof *(vec)->items, compare)

/* Declares `item` as a pointer to each element in turn. */
#define FOR_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *(item) = (vec)->items;                                         \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

/* The same for a plain array, such as a table. */
#define FOR_EACH_IN(item, array)                                                                   \
    for (__typeof__(*(array)) *(item) = (array); (item) < (array) + COUNT_OF(array); (item)++)

static inline void *vec_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                                  size_t size)
{
    if (items && count < *capacity)
        return items;
    *capacity = MAX(count * 2, 4);
    return arena_grow(arena, items, count * size, *capacity * size);
}

/* Items that compare equal keep their order, which qsort does not do on macOS. */
void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
