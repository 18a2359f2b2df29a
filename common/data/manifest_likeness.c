/* Tells a broken manifest from the other YAML and JSON that lies beside manifests. */
#include "common/data/manifest.h"

#include "common/base/file.h"
#include "common/data/yaml.h"

/* Other formats have one of these keys, as a CI pipeline has `kind`, but not two. */
static bool resembles_object(const struct value *value)
{
    static const char *const keys[] = {"apiVersion", "kind", "metadata", "spec"};
    size_t count = 0;
    FOR_EACH_IN (key, keys)
        if (value_get(value, *key))
            count++;
    const char *version = value_text(value, "apiVersion");
    return count > 1 || text_equal(version, "v1") || text_contains(version, "/v");
}

static bool document_resembles_manifest(struct arena *arena, const char *text)
{
    struct error ignored;
    uint32_t next_line;
    struct cursor cursor = cursor_over("", text, strlen(text));
    const struct value *value =
        yaml_read(arena, &cursor, &(struct read_options){0}, &next_line, &ignored);
    if (!value || next_line || value_is(value, VALUE_STRING)) {
        bool has_kind = text_contains(text, "kind") && text_contains(text, "metadata");
        return has_kind || text_contains(text, "apiVersion");
    }
    return resembles_object(value) || resembles_object(value_first(value, VALUE_ARRAY)) ||
           resembles_object(value_first(value_get(value, "items"), VALUE_ARRAY));
}

bool resembles_manifest(const struct source *source)
{
    if (text_equal(path_name(source->name), "Chart.yaml"))
        return false;
    struct arena *scratch = arena_new();
    bool resembles = false;
    for (const char *rest = source->text; rest && !resembles; arena_reset(scratch)) {
        resembles = document_resembles_manifest(scratch, text_before(scratch, rest, "\n---"));
        rest = text_after(rest, "\n---");
    }
    arena_free(scratch);
    return resembles;
}
