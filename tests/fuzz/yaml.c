/* A manifest file in any encoding: its spans lie within it, and its objects are valid JSON. */
#include "common/data/json.h"
#include "common/data/manifest.h"
#include "tests/fuzz/fuzz.h"

static void check_spans(const struct value *value, size_t length)
{
    if (value->span)
        assert(value->span->start <= value->span->end && value->span->end <= length);
    for (const struct value *child = value->first; child; child = child->next)
        check_spans(child, length);
}

FUZZ(arena, text, length)
{
    static const char *const skip[] = {SKIP_MANAGED_FIELDS, SKIP_SCHEMAS, NULL};
    struct error err;
    struct documents documents = {0};
    const struct source *source = source_decode(arena, "file", text, length, &err);
    bool parsed = false;
    if (source)
        parsed = manifests_parse(arena, source, skip, &documents, &err);
    if (!parsed)
        assert(text_starts_with(err.message, "file:"));

    FOR_EACH (document, &documents) {
        check_spans(document->object, document->source->length);
        const char *json = json_format(arena, document->object);
        assert(value_equal(document->object, json_parse(arena, json, strlen(json), NULL, &err)));
    }
}
