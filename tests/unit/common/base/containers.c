#include "common/base/map.h"
#include "tests/unit/common/check.h"

Test(containers, a_map_agrees_with_an_array_through_additions_and_removals)
{
    enum {
        KEYS = 700
    };
    static char model[KEYS];
    struct map map = {0};
    size_t count = 0;
    uint32_t random = 1;
    for (uint32_t round = 0; round < 20000; round++) {
        random = random * 1103515245 + 12345;
        char *slot = &model[(random >> 8) % KEYS];
        const char *key = text_format(scratch(), "key-%td", slot - model);
        bool adds = random >> 30 != 0;
        if (map_get(&map, key) != (*slot ? slot : NULL) || map.count != count)
            cr_assert_fail("%s differs in round %u", key, round);
        if (adds)
            map_set(scratch(), &map, key, slot);
        else
            map_remove(&map, key);
        if (*slot)
            count--;
        if (adds)
            count++;
        *slot = (char)adds;
    }
    cr_expect(count > KEYS / 2);
}

Test(containers, vectors_that_grow_side_by_side_keep_their_items)
{
    struct arena *arena = arena_new();
    struct numbers {
        VEC(size_t);
    };
    struct numbers odd = {0};
    struct numbers even = {0};
    size_t sum = 0;
    for (size_t i = 0; i < 100000; i += 2) {
        VEC_ADD(arena, &even, i);
        VEC_ADD(arena, &odd, i + 1);
    }
    for (size_t i = 0; i < odd.count; i++)
        sum += odd.items[i] - even.items[i];
    cr_expect_eq(sum, 50000);
    arena_free(arena);
}

Test(containers, a_buffer_takes_nothing_once_past_its_limit)
{
    struct buf buf = buf_with_limit(scratch(), 4);
    buf_format(&buf, "%d", 1234);
    cr_expect_not(buf.overflowed);
    buf_drop_front(&buf, 1);
    buf_add(&buf, "56");
    buf_add_char(&buf, '7');
    cr_expect(buf.overflowed);
    expect_text("buffer", buf_text(&buf), "234");
}

struct ranked {
    size_t rank, place;
};

static int by_rank(const void *a, const void *b)
{
    return (int)((const struct ranked *)a)->rank - (int)((const struct ranked *)b)->rank;
}

Test(containers, sorting_keeps_the_order_of_equal_items)
{
    enum {
        RANKS = 5
    };
    for (size_t count = 0; count < 70; count++) {
        struct {
            VEC(struct ranked);
        } list = {0}, expected = {0};
        for (size_t place = 0; place < count; place++)
            VEC_ADD(scratch(), &list, (struct ranked){(place * place + count) / 3 % RANKS, place});
        for (size_t rank = 0; rank < RANKS; rank++)
            FOR_EACH (item, &list)
                if (item->rank == rank)
                    VEC_ADD(scratch(), &expected, *item);
        VEC_SORT(&list, by_rank);
        for (size_t i = 0; i < count; i++)
            cr_assert(list.items[i].place == expected.items[i].place, "%zu of %zu", i, count);
    }
}
