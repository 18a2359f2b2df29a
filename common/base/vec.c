#include "common/base/vec.h"

#include <string.h>

/* qsort passes no context, so each item brings the comparison along. */
struct sorted_item {
    const char *item;
    int (*compare)(const void *, const void *);
};

static int compare_then_keep_order(const void *one, const void *other)
{
    const struct sorted_item *left = one;
    const struct sorted_item *right = other;
    int order = left->compare(left->item, right->item);
    if (order || left->item == right->item)
        return order;
    return left->item < right->item ? -1 : 1;
}

void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count < 2)
        return;
    char *unsorted = memcpy(must_exist(calloc(count, size)), items, count * size);
    struct sorted_item *sorted = must_exist(calloc(count, sizeof *sorted));
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct sorted_item){unsorted + i * size, compare};
    qsort(sorted, count, sizeof *sorted, compare_then_keep_order);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * size, sorted[i].item, size);
    free(sorted);
    free(unsorted);
}
