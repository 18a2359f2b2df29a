#include "common/model/selector.h"

#include "common/base/buf.h"

#include <string.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"

struct labels labels_from(struct arena *arena, const struct value *mapping)
{
    struct labels labels = {0};
    FOR_EACH_MEMBER (member, mapping)
        VEC_ADD(arena, &labels,
                (struct label){text_copy(arena, member->key),
                               text_copy(arena, text_or(member->text, ""))});
    return labels;
}

const char *labels_get(const struct labels *labels, const char *key)
{
    FOR_EACH (label, labels)
        if (text_equal(label->key, key))
            return label->value;
    return NULL;
}

static bool take(const char **at, const char *token)
{
    *at += strspn(*at, " \t");
    if (!text_starts_with(*at, token))
        return false;
    *at += strlen(token);
    return true;
}

static const char *take_word(struct arena *arena, const char **at)
{
    take(at, "");
    size_t length = strspn(*at, WORD_CHARACTERS);
    *at += length;
    return text_copy_bytes(arena, *at - length, length);
}

static bool parse_set(struct arena *arena, const char **at, struct strings *values)
{
    if (!take(at, "("))
        return false;
    do
        VEC_ADD(arena, values, take_word(arena, at));
    while (take(at, ","));
    return take(at, ")");
}

static bool parse_requirement(struct arena *arena, const char **at, struct requirement *requirement)
{
    static const struct {
        const char *token;
        enum selector_operator operation;
        bool takes_set;
    } operators[] = {
        {"==", SELECT_IN},
        {"=", SELECT_IN},
        {"!=", SELECT_NOT_IN},
        {">", SELECT_GREATER},
        {"<", SELECT_LESS},
        {"in", SELECT_IN, true},
        {"notin", SELECT_NOT_IN, true},
    };
    bool negated = take(at, "!");
    requirement->operation = negated ? SELECT_DOES_NOT_EXIST : SELECT_EXISTS;
    requirement->key = take_word(arena, at);
    if (!*requirement->key)
        return false;
    if (negated)
        return true;

    FOR_EACH_IN (row, operators) {
        if (!take(at, row->token))
            continue;
        requirement->operation = row->operation;
        if (row->takes_set)
            return parse_set(arena, at, &requirement->values);
        VEC_ADD(arena, &requirement->values, take_word(arena, at));

        int64_t number;
        if (row->operation == SELECT_GREATER || row->operation == SELECT_LESS)
            return text_to_int(requirement->values.items[0], &number);
        return true;
    }
    return true;
}

bool selector_parse(struct arena *arena, const char *text, struct selector *selector,
                    struct error *err)
{
    *selector = (struct selector){0};
    const char *at = text + strspn(text, " \t");
    bool valid = true;
    for (bool more = *at; more && valid; more = take(&at, ",")) {
        struct requirement requirement = {0};
        valid = parse_requirement(arena, &at, &requirement);
        VEC_ADD(arena, selector, requirement);
    }
    if (valid && !*at)
        return true;
    return error_set(err, "'%s' is not a label selector; write it like app=web or 'tier in (a,b)'",
                     text);
}

struct selector selector_from_labels(struct arena *arena, const struct value *mapping)
{
    struct selector selector = {0};
    FOR_EACH_MEMBER (member, mapping) {
        struct requirement requirement = {.key = text_copy(arena, member->key),
                                          .operation = SELECT_IN};
        VEC_ADD(arena, &requirement.values, text_copy(arena, text_or(member->text, "")));
        VEC_ADD(arena, &selector, requirement);
    }
    return selector;
}

void selector_add_expressions(struct arena *arena, struct selector *selector,
                              const struct value *expressions)
{
    static const char *const names[] = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};
    FOR_EACH_ITEM (expression, expressions) {
        struct requirement requirement = {
            .key = text_or(value_text_copy(arena, expression, "key"), ""),
            .values = value_strings(arena, expression, "values"),
        };
        bool known = false;
        FOR_EACH_IN (name, names) {
            if (text_equal(*name, value_text(expression, "operator"))) {
                requirement.operation = (enum selector_operator)(name - names);
                known = true;
            }
        }
        if (!known)
            selector->matches_nothing = true;
        VEC_ADD(arena, selector, requirement);
    }
}

struct selector selector_from(struct arena *arena, const struct value *label_selector)
{
    struct selector selector =
        selector_from_labels(arena, value_get(label_selector, "matchLabels"));
    selector.matches_nothing = !label_selector;
    selector_add_expressions(arena, &selector, value_get(label_selector, "matchExpressions"));
    return selector;
}

bool requirement_holds(const struct requirement *requirement, const char *value)
{
    switch (requirement->operation) {
    case SELECT_IN:
        return value && strings_contain(&requirement->values, value);
    case SELECT_NOT_IN:
        return !value || !strings_contain(&requirement->values, value);
    case SELECT_EXISTS:
        return value != NULL;
    case SELECT_DOES_NOT_EXIST:
        return value == NULL;
    case SELECT_GREATER:
    case SELECT_LESS:
        break;
    }
    int64_t have, bound;
    if (requirement->values.count != 1)
        return false;
    if (!text_to_int(value, &have) || !text_to_int(requirement->values.items[0], &bound))
        return false;
    return requirement->operation == SELECT_GREATER ? have > bound : have < bound;
}

bool selector_matches(const struct selector *selector, const struct labels *labels)
{
    FOR_EACH (requirement, selector)
        if (!requirement_holds(requirement, labels_get(labels, requirement->key)))
            return false;
    return !selector->matches_nothing;
}

const char *selector_format(struct arena *arena, const struct selector *selector)
{
    static const char *const single[] = {"=", "!=", "", "", ">", "<"};
    struct buf text = buf_new(arena);
    FOR_EACH (requirement, selector) {
        const char *values = strings_join(arena, &requirement->values, ",");
        buf_separate(&text, ",");
        buf_format(&text, "%s%s", requirement->operation == SELECT_DOES_NOT_EXIST ? "!" : "",
                   requirement->key);
        if (requirement->values.count > 1)
            buf_format(&text, " %s (%s)", requirement->operation == SELECT_IN ? "in" : "notin",
                       values);
        else
            buf_format(&text, "%s%s", single[requirement->operation], values);
    }
    return buf_text(&text);
}
