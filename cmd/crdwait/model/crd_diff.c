/* Compares a live CRD with the CRD in a file, as the server would store both. */
#include "cmd/crdwait/model/model.h"

#include "common/model/crd.h"

/* The server keeps a zero value under these keys, and drops it under any other. */
#define MEANINGFUL_ZEROS                                                                           \
    "default", "example", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems",  \
        "minProperties", "maxProperties", "additionalProperties", "items", "not", "status"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A tool that does not validate, such as Helm 3, lets the server drop all other keys. */
static const struct {
    const char *part;
    const char *const *keys;
} kept_keys[] = {
    {"spec", KEYS("group", "names", "scope", "versions", "conversion", "preserveUnknownFields")},
    {"names", KEYS("plural", "singular", "shortNames", "kind", "listKind", "categories")},
    {"versions", KEYS("name", "served", "storage", "deprecated", "deprecationWarning", "schema",
                      "subresources", "additionalPrinterColumns", "selectableFields")},
    {"additionalPrinterColumns",
     KEYS("name", "type", "format", "description", "priority", "jsonPath")},
    {"subresources", KEYS("status", "scale")},
    {"schema", KEYS("openAPIV3Schema")},
    {"openAPIV3Schema",
     KEYS(MEANINGFUL_ZEROS, "id", "$schema", "description", "type", "format", "title",
          "exclusiveMaximum", "exclusiveMinimum", "pattern", "uniqueItems", "multipleOf", "enum",
          "required", "allOf", "oneOf", "anyOf", "properties", "externalDocs", "nullable",
          "x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource",
          "x-kubernetes-int-or-string", "x-kubernetes-list-map-keys", "x-kubernetes-list-type",
          "x-kubernetes-map-type", "x-kubernetes-validations")},
};

static bool is_zero(const struct value *value)
{
    if (value->type == VALUE_BOOL || value->type == VALUE_NUMBER)
        return TEXT_IS(value->text, "false", "0");
    return text_is_empty(value->text) && !value->count;
}

static bool server_drops(const char *part, const struct value *member)
{
    FOR_EACH_IN (row, kept_keys)
        if (text_equal(row->part, part) && !text_is_one_of(member->key, row->keys))
            return true;
    if (member->type == VALUE_NULL)
        return true;
    return is_zero(member) && !TEXT_IS(member->key, MEANINGFUL_ZEROS);
}

static void tidy_schema(struct arena *arena, struct value *schema);

/* Drops what the server would drop. `part` is the key of the value, or of its list. */
static void tidy(struct arena *arena, struct value *value, const char *part)
{
    FOR_EACH_ITEM (item, value)
        tidy(arena, item, part);
    FOR_EACH_MEMBER (member, value) {
        if (text_equal(member->key, "openAPIV3Schema"))
            tidy_schema(arena, member);
        else
            tidy(arena, member, member->key);
        if (server_drops(part, member))
            value_remove_child(value, member);
    }
}

static void tidy_schema(struct arena *arena, struct value *schema)
{
    FOR_EACH_MEMBER (member, schema) {
        if (TEXT_IS(member->key, "items", "additionalProperties", "not"))
            tidy_schema(arena, member);
        else if (TEXT_IS(member->key, "properties", "allOf", "oneOf", "anyOf"))
            for (struct value *child = member->first; child; child = child->next)
                tidy_schema(arena, child);
        else if (TEXT_IS(member->key, "x-kubernetes-validations", "externalDocs"))
            tidy(arena, member, member->key);
        /* The server holds a bound as a double, which rounds the largest 64-bit integers. */
        else if (member->type == VALUE_NUMBER && TEXT_IS(member->key, "minimum", "maximum"))
            member->text = text_format(arena, "%.17g", strtod(member->text, NULL));

        if (server_drops("openAPIV3Schema", member))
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
    struct value *spec = value_ensure(arena, root, "spec");
    struct value *names = value_ensure(arena, spec, "names");
    value_put_text(arena, names, "singular", crd.resource.singular);
    value_put_text(arena, names, "listKind", crd.list_kind);
    value_remove(value_get(spec, "conversion"), "webhook");
    if (!with_conversion)
        value_remove(spec, "conversion");
    tidy(arena, spec, "spec");
    return root;
}

const char *crd_difference(struct arena *arena, const struct value *wanted,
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
