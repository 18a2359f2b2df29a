#include "cmd/crdwait/model/cel_repair.h"

#include "cmd/crdwait/model/synthetic.h"
#include "common/base/buf.h"
#include "common/data/json.h"

#include <ctype.h>

enum {
    MOST_TRIES = 40,
    MOST_CANDIDATES = 60,
    STRUCTURAL_WEIGHT = 10,
    DEEPEST_MENTION = 3
};

/* The making of candidates for one cause. */
struct edit {
    struct arena *arena;
    const struct value *object, *root_schema;
    struct strings path; /* keys and indexes */
    const char *hint;    /* the message and the rule */
    struct objects candidates;
};

static struct strings split_path(struct arena *arena, const char *field)
{
    struct strings path = {0};
    for (const char *at = TEXT_IS(field, "", "<nil>", "[]") ? "" : field; at && *at;) {
        bool bracketed = *at == '[';
        at += bracketed || *at == '.';
        size_t length = strcspn(at, bracketed ? "]" : ".[");
        VEC_ADD(arena, &path, text_copy_bytes(arena, at, length));
        at += length + (bracketed && at[length]);
    }
    return path;
}

static struct value *child_at(const struct value *parent, const char *step)
{
    int64_t index;
    if (!value_is(parent, VALUE_ARRAY) || !text_to_int(step, &index))
        return value_get(parent, step);
    FOR_EACH_ITEM (item, parent)
        if (index-- == 0)
            return item;
    return NULL;
}

static const struct value *schema_at(const struct edit *edit, size_t depth)
{
    const struct value *schema = edit->root_schema;
    for (size_t i = 0; i < depth; i++)
        schema = schema_child(schema, value_get(schema, "items") ? NULL : edit->path.items[i]);
    return schema;
}

static const struct value *node_at(const struct edit *edit, size_t depth)
{
    const struct value *node = edit->object;
    for (size_t i = 0; i < depth; i++)
        node = child_at(node, edit->path.items[i]);
    return node;
}

/* Proposes the object with the node at `depth` replaced, or removed if `replacement` is NULL. */
static void propose(struct edit *edit, size_t depth, const struct value *replacement)
{
    struct arena *arena = edit->arena;
    if (edit->candidates.count >= MOST_CANDIDATES || (!depth && !replacement))
        return;
    struct value *copy = value_copy(arena, depth ? edit->object : replacement), *parent = copy;
    for (size_t i = 0; parent && i + 1 < depth; i++)
        parent = child_at(parent, edit->path.items[i]);
    if (!parent || (parent->type != VALUE_OBJECT && parent->type != VALUE_ARRAY))
        return;
    if (depth) {
        const char *step = edit->path.items[depth - 1];
        value_remove_child(parent, child_at(parent, step));
        value_put_copy(arena, parent, parent->type == VALUE_OBJECT ? step : NULL, replacement);
    }
    VEC_ADD(arena, &edit->candidates, copy);
}

static bool mentions(struct arena *arena, const char *hint, const char *name)
{
    const char *text = text_lower(arena, hint), *word = text_lower(arena, name);
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(word)]))
            return true;
    return false;
}

/* A value with something in it: a list of one, true, or an object with its mentioned members. */
static struct value *filled(const struct edit *edit, const struct value *schema, unsigned depth)
{
    struct arena *arena = edit->arena;
    struct value *value = synthetic_value(arena, schema);
    if (value->type == VALUE_BOOL)
        value->text = "true";
    if (value->type == VALUE_ARRAY && !value->count && depth < DEEPEST_MENTION)
        value_attach(value, filled(edit, schema_child(schema, NULL), depth + 1));
    FOR_EACH_MEMBER (property, value_get(schema, "properties"))
        if (value->type == VALUE_OBJECT && depth < DEEPEST_MENTION &&
            !value_get(value, property->key) &&
            text_contains(edit->hint,
                          text_format(arena, "%s.%s", text_or(schema->key, ""), property->key)))
            value_put_copy(arena, value, property->key, filled(edit, property, depth + 1));
    if (value->type == VALUE_OBJECT && !value->count &&
        value_is(value_get(schema, "additionalProperties"), VALUE_OBJECT))
        value_put_copy(arena, value, "a", synthetic_value(arena, schema_child(schema, "a")));
    return value;
}

static void add_quoted(struct arena *arena, const char *hint, struct value *choices)
{
    enum {
        LONGEST_QUOTE = 64
    };
    for (const char *at = hint; (at = strpbrk(at, "'\""));) {
        const char *end = strchr(at + 1, *at);
        if (!end)
            return;
        const char *quoted = text_copy_bytes(arena, at + 1, (size_t)(end - at - 1));
        if (*quoted && end - at < LONGEST_QUOTE && !strchr(quoted, ' '))
            value_put_text(arena, choices, NULL, quoted);
        at = end + 1;
    }
}

/* The values worth trying for a node, as an array. */
static const struct value *choices_for(const struct edit *edit, const struct value *schema,
                                       bool is_at_fault)
{
    static const char *const common_forms[] = {
        "1s", "example.com", "192.0.2.1", "192.0.2.0/24", "https://example.com", "/a", "1"};
    struct arena *arena = edit->arena;
    const char *type = value_text(schema, "type");
    struct value *choices = value_new(arena, VALUE_ARRAY);
    value_attach(choices, filled(edit, schema, 0));
    FOR_EACH_ITEM (choice, value_get(schema, "enum"))
        value_put_copy(arena, choices, NULL, choice);
    if (TEXT_IS(type, "string", "") && !value_get(schema, "enum")) {
        add_quoted(arena, edit->hint, choices);
        for (size_t i = 0; is_at_fault && i < COUNT_OF(common_forms); i++)
            value_put_text(arena, choices, NULL, common_forms[i]);
    } else if (TEXT_IS(type, "integer", "number")) {
        for (const char *at = edit->hint; (at = strpbrk(at, "0123456789"));
             at += strspn(at, "0123456789"))
            value_put_int(arena, choices, NULL, MIN(strtoll(at, NULL, 10), INT32_MAX) + 1);
        value_put_int(arena, choices, NULL, 2);
        value_put_int(arena, choices, NULL, 0);
    }
    return choices;
}

static void propose_members(struct edit *edit, const struct value *node, const struct value *schema)
{
    struct arena *arena = edit->arena;
    size_t depth = edit->path.count;
    struct value *all_at_once = value_copy(arena, node);
    struct strings mentioned = {0};
    VEC_ADD(arena, &edit->path, "");
    FOR_EACH_MEMBER (property, value_get(schema, "properties")) {
        if (!mentions(arena, edit->hint, property->key) ||
            (!depth && TEXT_IS(property->key, "apiVersion", "kind", "metadata")))
            continue;
        VEC_ADD(arena, &mentioned, property->key);
        edit->path.items[depth] = property->key;
        propose(edit, depth + 1, filled(edit, property, 0));
        if (!value_get(node, property->key))
            value_put_copy(arena, all_at_once, property->key, filled(edit, property, 0));
    }
    propose(edit, depth, all_at_once);
    FOR_EACH (key, &mentioned) {
        edit->path.items[depth] = *key;
        if (value_get(node, *key) && !value_has_string(value_get(schema, "required"), *key))
            propose(edit, depth + 1, NULL);
        FOR_EACH_ITEM (choice, choices_for(edit, schema_child(schema, *key), false))
            propose(edit, depth + 1, choice);
    }
    edit->path.count = depth;
}

/* A type that allows one object only says its name in a rule on the root. */
static void propose_names(struct edit *edit)
{
    struct strings path = edit->path;
    struct value *names = value_new(edit->arena, VALUE_ARRAY);
    add_quoted(edit->arena, edit->hint, names);
    value_put_text(edit->arena, names, NULL, "a");
    edit->path = strings_split(edit->arena, "metadata.name", '.');
    FOR_EACH_ITEM (name, names)
        propose(edit, edit->path.count, name);
    edit->path = path;
}

static const char *hint_for(struct arena *arena, const struct value *schema, const char *message)
{
    struct buf named = buf_new(arena), all = buf_new(arena);
    FOR_EACH_ITEM (rule, value_get(schema, "x-kubernetes-validations")) {
        const char *text = text_or(value_text(rule, "rule"), "");
        buf_format(&all, "%s ", text);
        if (text_contains(message, text_or(value_text(rule, "message"), text)))
            buf_format(&named, "%s ", text);
    }
    /* The message starts by quoting the value that is wrong. */
    const char *words = text_or(text_after(text_after(message, "value: "), ": "), message);
    return text_format(arena, "%s%s", buf_text(named.length ? &named : &all), text_or(words, ""));
}

static struct objects candidates_for(struct cel_repair *repair, const struct value *object,
                                     const struct value *cause)
{
    struct arena *arena = repair->arena;
    struct edit edit = {arena, object, repair->schema,
                        split_path(arena, value_text(cause, "field"))};
    size_t depth = edit.path.count;
    const struct value *node = node_at(&edit, depth), *schema = schema_at(&edit, depth);
    edit.hint = hint_for(arena, schema, value_text(cause, "message"));

    if (text_contains(edit.hint, "metadata.name"))
        propose_names(&edit);
    if (value_is(node, VALUE_OBJECT))
        propose_members(&edit, node, schema);
    if (!node)
        propose(&edit, depth, synthetic_value(arena, schema));
    if (depth)
        FOR_EACH_ITEM (choice, choices_for(&edit, schema, true))
            propose(&edit, depth, choice);
    /* A rule may ask for "at least one" without a name, and a part that is optional can go. */
    FOR_EACH_MEMBER (
        property, value_is(node, VALUE_OBJECT) && depth ? value_get(schema, "properties") : NULL) {
        if (value_get(node, property->key) || edit.candidates.count >= MOST_TRIES / 4)
            continue;
        struct value *more = value_copy(arena, node);
        value_put_copy(arena, more, property->key, filled(&edit, property, 0));
        propose(&edit, depth, more);
    }
    while (depth && value_has_string(value_get(schema_at(&edit, depth - 1), "required"),
                                     edit.path.items[depth - 1]))
        depth--;
    if (depth && !text_equal(edit.path.items[0], "metadata"))
        propose(&edit, depth, NULL);
    return edit.candidates;
}

static void add_attempt(struct cel_repair *repair, const struct value *object,
                        const struct value *causes)
{
    struct arena *arena = repair->arena;
    struct repair_attempt attempt = {0};
    struct buf signature = buf_new(arena);
    const struct value *first = NULL;
    FOR_EACH_ITEM (cause, causes) {
        const char *message = text_or(value_text(cause, "message"), "");
        /* A missing field or a wrong type hides all CEL errors, so it is worse than several. */
        if (text_contains(message, "rules were not checked")) {
            attempt.score += STRUCTURAL_WEIGHT;
            continue;
        }
        first = first ? first : cause;
        attempt.score++;
        buf_format(&signature, "%s %s;", text_or(value_text(cause, "field"), ""),
                   text_or(strrchr(message, ':'), message));
    }
    if (!first || !map_add_key(arena, &repair->seen_causes, buf_text(&signature)))
        return;
    struct objects candidates = candidates_for(repair, object, first);
    while (candidates.count)
        VEC_ADD(arena, &attempt.untried, candidates.items[--candidates.count]);
    VEC_ADD(arena, &repair->attempts, attempt);
}

struct value *cel_repair_next(struct cel_repair *repair, const struct value *object,
                              const struct value *causes)
{
    struct arena *arena = repair->arena;
    map_add_key(arena, &repair->tried, json_format(arena, object));
    add_attempt(repair, object, causes);
    while (repair->tried.count < MOST_TRIES) {
        struct repair_attempt *best = NULL;
        FOR_EACH (attempt, &repair->attempts)
            if (attempt->untried.count && (!best || attempt->score <= best->score))
                best = attempt;
        if (!best)
            return NULL;
        struct value *next = best->untried.items[--best->untried.count];
        if (!map_has(&repair->tried, json_format(arena, next)))
            return next;
    }
    return NULL;
}
