#include "cmd/crdwait/model/crd_diff.h"

#include "common/base/buf.h"
#include "common/model/pruning.h"

enum {
    FIELDS_SHOWN = 3
};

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

/* The member of that name in "properties" is a field, and no text. */
static void drop_descriptions(struct value *value)
{
    for (struct value *child = value->first; child; child = child->next) {
        drop_descriptions(child);
        if (text_equal(child->key, "description") && child->type == VALUE_STRING)
            value_remove_child(value, child);
    }
}

static const char *first_difference(struct arena *arena, const struct value *a,
                                    const struct value *b)
{
    struct strings paths = {0};
    value_differences(arena, a, b, 1, &paths);
    return paths.count ? paths.items[0] : NULL;
}

/* The names, such as categories, matter to an apply less than all else. This changes both trees. */
static const char *difference_beyond_texts(struct arena *arena, struct value *a, struct value *b)
{
    drop_descriptions(a);
    drop_descriptions(b);
    const char *any = first_difference(arena, a, b);
    value_remove(value_get(a, "spec"), "names");
    value_remove(value_get(b, "spec"), "names");
    return text_or(first_difference(arena, a, b), any);
}

static struct strings added_fields(struct arena *arena, const struct value *wanted,
                                   const struct value *live)
{
    struct strings fields = {0};
    FOR_EACH_ITEM (version, value_at(wanted, "spec.versions")) {
        const char *name = value_text(version, "name");
        const struct value *old = crd_schema(live, name);
        if (!old)
            continue;
        struct strings added = pruned_between(arena, crd_schema(wanted, name), old);
        FOR_EACH (field, &added)
            strings_add_once(arena, &fields, *field);
    }
    return fields;
}

/* `path` is NULL if only descriptions differ. */
static const char *summarize(struct arena *arena, const struct crd_change *change,
                             const struct strings *added, const char *path)
{
    struct buf summary = buf_new(arena);
    buf_add(&summary, crd_change_summary(arena, change));
    if (added->count) {
        buf_separate(&summary, ", ");
        buf_format(&summary, "adds %s", strings_summary(arena, added, FIELDS_SHOWN));
    }
    if (!summary.length)
        buf_format(&summary, "changes %s", text_or(path, "only descriptions"));
    return buf_text(&summary);
}

struct crd_difference crd_difference(struct arena *arena, const struct value *wanted,
                                     const struct value *live)
{
    struct arena *scratch = arena_new();
    bool with_conversion = text_equal(value_text(wanted, "spec.conversion.strategy"), "Webhook");
    struct value *ours = comparable(scratch, wanted, with_conversion);
    struct value *theirs = comparable(scratch, live, with_conversion);
    const char *first = first_difference(scratch, ours, theirs);
    struct crd_difference difference = {0};
    if (first) {
        const char *path = difference_beyond_texts(scratch, ours, theirs);
        struct crd_change change = crd_change_of(scratch, live, wanted);
        struct strings added = added_fields(scratch, wanted, live);
        difference.path = text_copy(arena, text_or(path, first));
        difference.summary = text_copy(arena, summarize(scratch, &change, &added, path));
        difference.harm = crd_change_harm(&change);
    }
    arena_free(scratch);
    return difference;
}
