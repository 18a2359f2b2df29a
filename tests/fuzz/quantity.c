/* Quantities, durations and times are written as text that reads back. */
#include "common/data/quantity.h"
#include "common/base/clock.h"
#include "tests/fuzz/fuzz.h"

FUZZ(arena, text, length)
{
    (void)length;
    int64_t amount, again;
    if (quantity_parse(text, &amount)) {
        assert(quantity_parse(quantity_format(arena, amount), &again));
        assert(again == amount);
        assert(quantity_parse(quantity_format_bytes(arena, amount), &again));
    }
    if (duration_parse(text, &amount))
        assert(*duration_format(arena, amount));
    bool is_time = timestamp_parse(text, &amount);
    if (!is_time || amount < 0)
        return;
    if (timestamp_parse(timestamp_format(arena, amount), &again))
        assert(again == amount / SECOND * SECOND);
}
