#include "cmd/crdwait/model/synthetic.h"

#include "cmd/crdwait/model/regex_example.h"
#include "common/base/escape.h"
#include "common/data/json.h"

/* These keep a schema from exhausting memory. An object that they cut short is merely invalid. */
enum {
    MOST_VALUES = 5000,
    LONGEST_STRING = 4096
};

#define LARGEST_NUMBER 1e15

struct maker {
    struct arena *arena;
    size_t values;
};

static void add_outline(struct arena *scratch, struct buf *text, const struct value *schema)
{
    const char *separator = "";
    buf_add_char(text, '{');
    FOR_EACH_MEMBER (member, schema) {
        if (member->type == VALUE_STRING && text_equal(member->key, "description"))
            continue;
        buf_add(text, separator);
        buf_add_json_string(text, member->key);
        buf_add_char(text, ':');
        if (member->type == VALUE_OBJECT && !text_equal(member->key, "default"))
            add_outline(scratch, text, member);
        else
            buf_add(text, json_format(scratch, member));
        separator = ",";
    }
    buf_add_char(text, '}');
}

char *schema_outline(struct arena *arena, const struct value *schema)
{
    struct arena *scratch = arena_new();
    struct buf text = buf_new(scratch);
    add_outline(scratch, &text, schema);
    char *outline = text_copy(arena, buf_text(&text));
    arena_free(scratch);
    return outline;
}

const struct value *schema_child(const struct value *schema, const char *key)
{
    if (!key)
        return value_get(schema, "items");
    const struct value *named = value_get(value_get(schema, "properties"), key);
    return named ? named : value_get(schema, "additionalProperties");
}

static const char *make_string(struct arena *arena, const struct value *schema, size_t variant)
{
    static const struct {
        const char *format, *example;
    } formats[] = {
        {"date-time", "2020-01-01T00:00:00Z"},
        {"datetime", "2020-01-01T00:00:00Z"},
        {"date", "2020-01-01"},
        {"duration", "1s"},
        {"byte", "YQ=="},
        {"uri", "https://example.com"},
        {"email", "a@example.com"},
        {"hostname", "example.com"},
        {"ipv4", "192.0.2.1"},
        {"ipv6", "2001:db8::1"},
        {"cidr", "192.0.2.0/24"},
        {"mac", "00:00:5e:00:53:01"},
        {"uuid", "00000000-0000-4000-8000-000000000000"},
        {"uuid4", "00000000-0000-4000-8000-000000000000"},
    };
    FOR_EACH_IN (row, formats)
        if (text_equal(value_text(schema, "format"), row->format))
            return row->example;
    int64_t shortest = MIN(value_int(schema, "minLength", 1), LONGEST_STRING);
    shortest = MIN(MAX(shortest, 1) + (int64_t)variant, value_int(schema, "maxLength", INT64_MAX));
    return regex_example(arena, text_or(value_text(schema, "pattern"), "a*"),
                         (size_t)MAX(shortest, 0));
}

static double bound(const struct value *schema, const char *key, double fallback)
{
    const char *text = value_text(schema, key);
    return text ? strtod(text, NULL) : fallback;
}

static const char *make_number(struct arena *arena, const struct value *schema, size_t variant)
{
    double low = bound(schema, "minimum", -LARGEST_NUMBER);
    double high = bound(schema, "maximum", LARGEST_NUMBER);
    bool may_be_fraction =
        !text_equal(value_text(schema, "type"), "integer") && !value_get(schema, "multipleOf");
    if (may_be_fraction && high - low <= 1)
        return text_format(arena, "%.17g", (low + high) / 2);

    double multiple = bound(schema, "multipleOf", 1);
    double step = multiple > 0 ? multiple : 1;
    if (value_is_true(schema, "exclusiveMinimum"))
        low += step;
    if (value_is_true(schema, "exclusiveMaximum"))
        high -= step;

    /* Aim for one step above zero, move into the bounds, and round to a whole number of steps. */
    double aim = MIN(MAX(step, low), high);
    double steps = MAX(MIN(aim / step, LARGEST_NUMBER), -LARGEST_NUMBER);
    double whole_steps = (double)(int64_t)steps;
    if (whole_steps * step < low)
        whole_steps++;
    return text_format(arena, "%.17g", MIN((whole_steps + (double)variant) * step, high));
}

static struct value *make(struct maker *maker, const struct value *schema, size_t variant);

static void add_member(struct maker *maker, const struct value *schema, struct value *object,
                       const char *key, size_t variant)
{
    if (!key || value_get(object, key))
        return;
    struct value *member = make(maker, schema_child(schema, key), variant);
    member->key = text_copy(maker->arena, key);
    value_attach(object, member);
}

/* `branch` is the schema itself, or one of its allOf, oneOf or anyOf. */
static void add_required(struct maker *maker, const struct value *schema,
                         const struct value *branch, struct value *object, size_t variant)
{
    FOR_EACH_ITEM (key, value_get(branch, "required"))
        add_member(maker, schema, object, key->text, variant);
    FOR_EACH_ITEM (part, value_get(branch, "allOf"))
        add_required(maker, schema, part, object, variant);
    const struct value *choices[] = {value_get(branch, "oneOf"), value_get(branch, "anyOf")};
    FOR_EACH_IN (choice, choices)
        if (value_count(*choice))
            add_required(maker, schema, (*choice)->first, object, variant);
}

static void fill_object(struct maker *maker, const struct value *schema, struct value *object,
                        size_t variant)
{
    struct arena *arena = maker->arena;
    if (value_is_true(schema, "x-kubernetes-embedded-resource")) {
        value_put_text(arena, object, "apiVersion", "v1");
        value_put_text(arena, object, "kind", "ConfigMap");
        value_put_text(arena, value_ensure(arena, object, "metadata"), "name", "a");
    }
    add_required(maker, schema, schema, object, variant);
    int64_t fewest = value_int(schema, "minProperties", 0);
    FOR_EACH_MEMBER (property, value_get(schema, "properties"))
        if (object->count < fewest)
            add_member(maker, schema, object, property->key, variant);
    for (size_t i = 0; object->count < fewest && maker->values < MOST_VALUES; i++) {
        add_member(maker, schema, object, text_format(arena, "a%zu", i), variant);
        maker->values++;
    }
}

static void fill_array(struct maker *maker, const struct value *schema, struct value *array)
{
    int64_t fewest = value_int(schema, "minItems", 0);
    while (array->count < fewest) {
        maker->values++;
        if (maker->values > MOST_VALUES)
            return;
        value_attach(array, make(maker, schema_child(schema, NULL), array->count));
    }
}

/* The choice at index `variant` among those that are not empty, or else the first of all. */
static const struct value *pick_choice(const struct value *choices, size_t variant)
{
    size_t index = 0;
    FOR_EACH_ITEM (choice, choices) {
        if (text_is_empty(choice->text))
            continue;
        if (index == variant)
            return choice;
        index++;
    }
    return value_first(choices, VALUE_ARRAY);
}

/* A value that the schema spells out, as its default or in its enum, or NULL. */
static const struct value *given_value(const struct value *schema, size_t variant)
{
    const struct value *default_value = value_get(schema, "default");
    if (default_value && variant == 0)
        return default_value;
    return pick_choice(value_get(schema, "enum"), variant);
}

/* Items of one list differ by `variant`, since a list may have to be a set. */
static struct value *make(struct maker *maker, const struct value *schema, size_t variant)
{
    struct arena *arena = maker->arena;
    const struct value *given = given_value(schema, variant);
    if (given)
        return value_copy(arena, given);

    struct value *value = value_new(arena, VALUE_OBJECT);
    maker->values++;
    if (maker->values > MOST_VALUES)
        return value;

    const char *type = value_text(schema, "type");
    if (text_equal(type, "string")) {
        value->type = VALUE_STRING;
        value->text = make_string(arena, schema, variant);
    } else if (TEXT_IS(type, "integer", "number") ||
               value_is_true(schema, "x-kubernetes-int-or-string")) {
        value->type = VALUE_NUMBER;
        value->text = make_number(arena, schema, variant);
    } else if (text_equal(type, "boolean")) {
        value->type = VALUE_BOOL;
        value->text = "false";
    } else if (text_equal(type, "array")) {
        value->type = VALUE_ARRAY;
        fill_array(maker, schema, value);
    } else {
        fill_object(maker, schema, value, variant);
    }
    return value;
}

struct value *synthetic_value(struct arena *arena, const struct value *schema)
{
    return make(&(struct maker){.arena = arena}, schema, 0);
}

struct value *synthetic_object(struct arena *arena, const struct resource *resource,
                               const struct value *schema, const char *name)
{
    struct maker maker = {.arena = arena};
    struct value *object = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, object, "apiVersion", resource_api_version(arena, resource));
    value_put_text(arena, object, "kind", resource->kind);

    const struct value *name_schema = value_at(schema, "properties.metadata.properties.name");
    bool name_is_constrained =
        value_get(name_schema, "pattern") || value_get(name_schema, "enum") ||
        value_int(name_schema, "maxLength", INT64_MAX) < (int64_t)strlen(name);
    value_put_text(arena, value_ensure(arena, object, "metadata"), "name",
                   name_is_constrained ? make(&maker, name_schema, 0)->text : name);

    /* Without a spec, a webhook would have nothing to look at, and might crash. */
    if (value_at(schema, "properties.spec"))
        add_member(&maker, schema, object, "spec", 0);
    add_required(&maker, schema, schema, object, 0);
    return object;
}

void synthetic_fill(struct arena *arena, struct value *object, const struct value *schema)
{
    struct maker maker = {.arena = arena};
    const struct value *spec_schema = value_at(schema, "properties.spec");
    FOR_EACH_MEMBER (property, value_get(spec_schema, "properties"))
        add_member(&maker, spec_schema, value_ensure(arena, object, "spec"), property->key, 0);
}
