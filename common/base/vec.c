#include "common/base/vec.h"

#include <stdbool.h>
#include <string.h>

struct merge_sort {
    size_t size;
    int (*compare)(const void *, const void *);
    char *spare; /* room for half of the items */
};

/* Sets the left half aside and fills from the front, which never overtakes the right half. */
static void merge(const struct merge_sort *sort, char *to, const char *right, const char *end)
{
    size_t left_bytes = (size_t)(right - to);
    const char *left = memcpy(sort->spare, to, left_bytes);
    for (const char *left_end = left + left_bytes; left < left_end; to += sort->size) {
        bool is_right_first = right < end && sort->compare(left, right) > 0;
        const char **from = is_right_first ? &right : &left;
        memcpy(to, *from, sort->size);
        *from += sort->size;
    }
}

static void sort_part(const struct merge_sort *sort, char *items, size_t count)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    char *middle = items + half * sort->size;
    sort_part(sort, items, half);
    sort_part(sort, middle, count - half);
    merge(sort, items, middle, items + count * sort->size);
}

void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count < 2)
        return;
    struct merge_sort sort = {
        .size = size,
        .compare = compare,
        .spare = must_exist(malloc(count / 2 * size)),
    };
    sort_part(&sort, items, count);
    free(sort.spare);
}
