#include "cmd/crdwait/spec_match.h"

#include "common/kube/crd.h"

/* Keys whose zero is kept by the server, and means something. It leaves out any other zero. */
#define MEANINGFUL_ZEROS                                                                           \
    "default", "example", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems",  \
        "minProperties", "maxProperties", "additionalProperties", "items", "not", "status"

/* A tool that does not validate, such as Helm 3, lets the server drop all other keys. */
#define SCHEMA_KEYS                                                                                \
    MEANINGFUL_ZEROS, "id", "$schema", "description", "type", "format", "title",                   \
        "exclusiveMaximum", "exclusiveMinimum", "pattern", "uniqueItems", "multipleOf", "enum",    \
        "required", "allOf", "oneOf", "anyOf", "properties", "externalDocs", "nullable"

static bool is_zero(const struct value *value)
{
    if (value->type == VALUE_BOOL || value->type == VALUE_NUMBER)
        return TEXT_IS(value->text, "false", "0");
    return text_is_empty(value->text) && !value->count;
}

static void tidy_schema(struct value *schema);

static void drop_zeros(struct value *value)
{
    for (struct value *child = value->first; child; child = child->next) {
        if (text_equal(child->key, "openAPIV3Schema"))
            tidy_schema(child);
        else
            drop_zeros(child);
        if (child->key && is_zero(child) && !TEXT_IS(child->key, MEANINGFUL_ZEROS))
            value_remove_child(value, child);
    }
}

static void tidy_schema(struct value *schema)
{
    FOR_EACH_MEMBER (member, schema) {
        if (TEXT_IS(member->key, "items", "additionalProperties", "not"))
            tidy_schema(member);
        else if (TEXT_IS(member->key, "properties", "allOf", "oneOf", "anyOf"))
            for (struct value *child = member->first; child; child = child->next)
                tidy_schema(child);
        else if (TEXT_IS(member->key, "x-kubernetes-validations", "externalDocs"))
            drop_zeros(member);

        bool known =
            TEXT_IS(member->key, SCHEMA_KEYS) || text_starts_with(member->key, "x-kubernetes-");
        if (!known || (is_zero(member) && !TEXT_IS(member->key, MEANINGFUL_ZEROS)))
            value_remove_child(schema, member);
    }
}

/* Operators rewrite the conversion webhook's address, and some add the whole webhook. */
static struct value *comparable(struct arena *arena, const struct value *object,
                                bool with_conversion)
{
    struct crd crd = crd_from(arena, object);
    struct value *root = value_new(arena, VALUE_OBJECT);
    value_put_copy(arena, root, "spec", value_get(object, "spec"));
    struct value *spec = value_ensure(arena, root, "spec"),
                 *names = value_ensure(arena, spec, "names");
    value_put_text(arena, names, "singular", crd.resource.singular);
    value_put_text(arena, names, "listKind", crd.list_kind);
    value_remove(value_get(spec, "conversion"), "webhook");
    if (!with_conversion)
        value_remove(spec, "conversion");
    drop_zeros(spec);
    return root;
}

const char *spec_difference(struct arena *arena, const struct value *wanted,
                            const struct value *live)
{
    struct arena *scratch = arena_new();
    bool with_conversion = text_equal(value_text(wanted, "spec.conversion.strategy"), "Webhook");
    struct strings paths = {0};
    value_differences(scratch, comparable(scratch, wanted, with_conversion),
                      comparable(scratch, live, with_conversion), 1, &paths);
    const char *first = paths.count ? text_copy(arena, paths.items[0]) : NULL;
    arena_free(scratch);
    return first;
}
