/* Whatever the JSON reader accepts is written and read back unchanged. */
#include "common/data/json.h"
#include "tests/fuzz/fuzz.h"

FUZZ(arena, text, length)
{
    static const char *const skip[] = {SKIP_MANAGED_FIELDS, "a.b", NULL};
    struct error err;
    const struct value *skipped =
        json_parse(arena, text, length, &(struct read_options){.skip = skip}, &err);
    const struct value *value =
        json_parse(arena, text, length, &(struct read_options){.positions = true}, &err);
    if (!value)
        return;
    assert(skipped && value->span->end <= length);

    const char *written = json_format_indented(arena, value);
    assert(value_equal(value, json_parse(arena, written, strlen(written), NULL, &err)));
}
