/* A selector, as text or as a LabelSelector, still matches the same once it has been written. */
#include "common/model/selector.h"
#include "common/data/json.h"
#include "tests/fuzz/fuzz.h"

FUZZ(arena, text, length)
{
    struct label some[] = {{"a", "1"}, {"app", "web"}, {"b", ""}};
    struct labels labels = {.items = some, .count = COUNT_OF(some)};
    struct selector selector, again;
    struct error err;
    if (selector_parse(arena, text, &selector, &err)) {
        assert(selector_parse(arena, selector_format(arena, &selector), &again, &err));
        assert(again.count == selector.count);
        assert(selector_matches(&selector, &labels) == selector_matches(&again, &labels));
    }
    selector = selector_from(arena, json_parse(arena, text, length, NULL, &err));
    assert(!selector.matches_nothing || !selector_matches(&selector, &labels));
    assert(selector_format(arena, &selector));
}
