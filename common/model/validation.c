#include "common/model/validation.h"

#include "common/base/buf.h"

struct walk {
    struct arena *arena;
    struct buf path;
    struct strings rules;
};

/* Whether a keyword narrows. `from` is NULL if it is new. */
typedef bool keyword_test(const struct value *from, const struct value *to);

static double number_of(const struct value *value)
{
    return strtod(text_or(value_scalar(value), "0"), NULL);
}

static bool rises(const struct value *from, const struct value *to)
{
    return !from || number_of(to) > number_of(from);
}

static bool count_rises(const struct value *from, const struct value *to)
{
    return number_of(to) > number_of(from);
}

static bool falls(const struct value *from, const struct value *to)
{
    return !from || number_of(to) < number_of(from);
}

static bool changes(const struct value *from, const struct value *to)
{
    return !value_equal(from, to);
}

static bool turns_on(const struct value *from, const struct value *to)
{
    return text_equal(value_scalar(to), "true") && changes(from, to);
}

static bool type_narrows(const struct value *from, const struct value *to)
{
    bool widens = text_equal(value_scalar(from), "integer") && text_equal(to->text, "number");
    return changes(from, to) && !widens;
}

static bool format_narrows(const struct value *from, const struct value *to)
{
    return changes(from, to) && !TEXT_IS(to->text, "int64", "double", "password");
}

static bool needs_unique_items(const struct value *from, const struct value *to)
{
    return changes(from, to) && !text_equal(to->text, "atomic");
}

static bool has_item(const struct value *list, const struct value *wanted)
{
    FOR_EACH_ITEM (item, list)
        if (value_equal(item, wanted))
            return true;
    return false;
}

static bool loses_a_choice(const struct value *from, const struct value *to)
{
    FOR_EACH_ITEM (choice, from)
        if (!has_item(to, choice))
            return true;
    return !from && value_count(to);
}

static const struct {
    const char *keyword;
    keyword_test *narrows;
} keywords[] = {
    {"type", type_narrows},
    {"format", format_narrows},
    {"enum", loses_a_choice},
    {"pattern", changes},
    {"minimum", rises},
    {"maximum", falls},
    {"exclusiveMinimum", turns_on},
    {"exclusiveMaximum", turns_on},
    {"multipleOf", changes},
    {"minLength", count_rises},
    {"maxLength", falls},
    {"minItems", count_rises},
    {"maxItems", falls},
    {"minProperties", count_rises},
    {"maxProperties", falls},
    {"allOf", changes},
    {"anyOf", loses_a_choice},
    {"oneOf", changes},
    {"not", changes},
    {"x-kubernetes-embedded-resource", turns_on},
    {"x-kubernetes-int-or-string", turns_on},
    {"x-kubernetes-list-type", needs_unique_items},
    {"x-kubernetes-list-map-keys", loses_a_choice},
};

static void add_rule(struct walk *walk, const char *keyword, const char *value)
{
    const char *path = text_or(buf_text(&walk->path), "the object");
    const char *rule = value ? text_format(walk->arena, "%s: %s %s", path, keyword, value)
                             : text_format(walk->arena, "%s: %s", path, keyword);
    VEC_ADD(walk->arena, &walk->rules, rule);
}

static void compare_keywords(struct walk *walk, const struct value *from, const struct value *to)
{
    FOR_EACH_IN (row, keywords) {
        const struct value *wanted = value_get(to, row->keyword);
        if (wanted && row->narrows(value_get(from, row->keyword), wanted))
            add_rule(walk, row->keyword, value_scalar(wanted));
    }
    FOR_EACH_ITEM (name, value_get(to, "required")) {
        const struct value *property = value_get(value_get(to, "properties"), name->text);
        bool has_default = value_get(property, "default") != NULL;
        if (!has_default && !value_has_string(value_get(from, "required"), name->text))
            add_rule(walk, "requires", name->text);
    }
    FOR_EACH_ITEM (validation, value_get(to, "x-kubernetes-validations")) {
        const char *rule = value_text(validation, "rule");
        if (!value_find(value_get(from, "x-kubernetes-validations"), "rule", rule))
            add_rule(walk, "rule", rule);
    }
}

static void compare(struct walk *walk, const struct value *from, const struct value *to);

/* A field that `from` pruned is in no stored object, so the rules for that field hit nobody. */
static void compare_member(struct walk *walk, const struct value *from, const char *key,
                           const struct value *wanted)
{
    const struct value *old = value_get(value_get(from, "properties"), key);
    if (!old)
        old = value_get(from, "additionalProperties");
    bool is_open = !from || value_is_true(from, "x-kubernetes-preserve-unknown-fields");
    if (!wanted || (!old && !is_open))
        return;
    size_t parent = walk->path.length;
    buf_separate(&walk->path, ".");
    buf_add(&walk->path, key);
    compare(walk, old, wanted);
    buf_truncate(&walk->path, parent);
}

static void compare(struct walk *walk, const struct value *from, const struct value *to)
{
    compare_keywords(walk, from, to);
    const struct value *properties = value_get(to, "properties");
    FOR_EACH_MEMBER (property, properties) {
        bool is_the_servers =
            !walk->path.length && TEXT_IS(property->key, "apiVersion", "kind", "metadata");
        if (!is_the_servers || value_get(property, "properties"))
            compare_member(walk, from, property->key, property);
    }
    const struct value *others = value_get(to, "additionalProperties");
    compare_member(walk, from, "*", others);
    FOR_EACH_MEMBER (property, value_get(from, "properties"))
        if (!value_get(properties, property->key))
            compare_member(walk, from, property->key, others);

    if (!value_get(to, "items"))
        return;
    size_t parent = walk->path.length;
    buf_add(&walk->path, "[]");
    compare(walk, value_get(from, "items"), value_get(to, "items"));
    buf_truncate(&walk->path, parent);
}

struct strings tightened_rules(struct arena *arena, const struct value *from,
                               const struct value *to)
{
    struct walk walk = {.arena = arena, .path = buf_new(arena)};
    compare(&walk, from, to);
    return walk.rules;
}
