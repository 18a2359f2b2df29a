#include "cmd/crdwait/model/cel_repair.h"

#include "cmd/crdwait/model/synthetic.h"
#include "common/base/buf.h"
#include "common/data/json.h"

#include <ctype.h>

#define QUOTES "'\""
#define DIGITS "0123456789"

enum {
    MOST_TRIES = 40,
    MOST_CANDIDATES = 60,
    STRUCTURAL_WEIGHT = 10,
    DEEPEST_MENTION = 3
};

/* Collects the changed objects that might remove one cause of a refusal. */
struct proposer {
    struct arena *arena;
    const struct value *object, *root_schema;
    struct strings path; /* keys and indexes */
    const char *hint;    /* the message and the rule */
    struct objects candidates;
};

/* Splits "spec.ports[0].name" into its keys and indexes. The root has several spellings. */
static struct strings split_path(struct arena *arena, const char *field)
{
    struct strings path = {0};
    if (TEXT_IS(field, "", "<nil>", "[]"))
        return path;
    for (const char *at = field; at && *at;) {
        bool bracketed = *at == '[';
        if (bracketed || *at == '.')
            at++;
        size_t length = strcspn(at, bracketed ? "]" : ".[");
        VEC_ADD(arena, &path, text_copy_bytes(arena, at, length));
        at += length;
        if (bracketed && *at)
            at++;
    }
    return path;
}

static struct value *child_at(const struct value *parent, const char *step)
{
    if (!value_is(parent, VALUE_ARRAY))
        return value_get(parent, step);
    int64_t index;
    if (!text_to_int(step, &index))
        return NULL;
    FOR_EACH_ITEM (item, parent) {
        if (index == 0)
            return item;
        index--;
    }
    return NULL;
}

static const struct value *schema_at(const struct proposer *proposer, size_t depth)
{
    const struct value *schema = proposer->root_schema;
    for (size_t i = 0; i < depth; i++)
        schema = schema_child(schema, value_get(schema, "items") ? NULL : proposer->path.items[i]);
    return schema;
}

static const struct value *node_at(const struct proposer *proposer, size_t depth)
{
    const struct value *node = proposer->object;
    for (size_t i = 0; i < depth; i++)
        node = child_at(node, proposer->path.items[i]);
    return node;
}

/* Proposes the object with the node at `depth` replaced, or removed if `replacement` is NULL. */
static void propose(struct proposer *proposer, size_t depth, const struct value *replacement)
{
    struct arena *arena = proposer->arena;
    if (proposer->candidates.count >= MOST_CANDIDATES)
        return;
    struct value *copy = value_copy(arena, depth ? proposer->object : replacement);
    struct value *parent = copy;
    for (size_t i = 0; i + 1 < depth; i++)
        parent = child_at(parent, proposer->path.items[i]);
    if (!value_is(parent, VALUE_OBJECT) && !value_is(parent, VALUE_ARRAY))
        return;
    if (depth) {
        const char *step = proposer->path.items[depth - 1];
        value_remove_child(parent, child_at(parent, step));
        value_put_copy(arena, parent, parent->type == VALUE_OBJECT ? step : NULL, replacement);
    }
    VEC_ADD(arena, &proposer->candidates, copy);
}

/* Whether the hint has `name` as a whole word, in any case. */
static bool mentions(struct arena *arena, const char *hint, const char *name)
{
    const char *text = text_lower(arena, hint);
    const char *word = text_lower(arena, name);
    if (!*word)
        return false;
    for (const char *at = strstr(text, word); at; at = strstr(at + 1, word)) {
        bool starts_word = at == text || !isalnum((unsigned char)at[-1]);
        bool ends_word = !isalnum((unsigned char)at[strlen(word)]);
        if (starts_word && ends_word)
            return true;
    }
    return false;
}

static struct value *filled(const struct proposer *proposer, const struct value *schema,
                            unsigned depth);

/* Adds each member that the hint mentions as "object.member". */
static void add_mentioned_members(const struct proposer *proposer, const struct value *schema,
                                  struct value *object, unsigned depth)
{
    struct arena *arena = proposer->arena;
    FOR_EACH_MEMBER (property, value_get(schema, "properties")) {
        if (value_get(object, property->key))
            continue;
        const char *mention = text_format(arena, "%s.%s", text_or(schema->key, ""), property->key);
        if (text_contains(proposer->hint, mention))
            value_put_copy(arena, object, property->key, filled(proposer, property, depth + 1));
    }
}

/* A value with something in it: a list of one, true, or an object with its mentioned members. */
static struct value *filled(const struct proposer *proposer, const struct value *schema,
                            unsigned depth)
{
    struct arena *arena = proposer->arena;
    struct value *value = synthetic_value(arena, schema);
    bool may_nest = depth < DEEPEST_MENTION;
    if (value->type == VALUE_BOOL) {
        value->text = "true";
    } else if (value->type == VALUE_ARRAY) {
        if (may_nest && !value->count)
            value_attach(value, filled(proposer, schema_child(schema, NULL), depth + 1));
    } else if (value->type == VALUE_OBJECT) {
        if (may_nest)
            add_mentioned_members(proposer, schema, value, depth);
        bool is_map = value_is(value_get(schema, "additionalProperties"), VALUE_OBJECT);
        if (is_map && !value->count)
            value_put_copy(arena, value, "a", synthetic_value(arena, schema_child(schema, "a")));
    }
    return value;
}

static void add_quoted(struct arena *arena, const char *hint, struct value *choices)
{
    enum {
        LONGEST_QUOTE = 64
    };
    const char *at = strpbrk(hint, QUOTES);
    while (at) {
        const char *end = strchr(at + 1, *at);
        if (!end)
            return;
        const char *quoted = text_copy_bytes(arena, at + 1, (size_t)(end - at - 1));
        if (*quoted && end - at < LONGEST_QUOTE && !strchr(quoted, ' '))
            value_put_text(arena, choices, NULL, quoted);
        at = strpbrk(end + 1, QUOTES);
    }
}

/* A number in a rule is often a lower limit, so the next higher number is tried. */
static void add_numbers(struct arena *arena, const char *hint, struct value *choices)
{
    const char *at = strpbrk(hint, DIGITS);
    while (at) {
        value_put_int(arena, choices, NULL, MIN(strtoll(at, NULL, 10), INT32_MAX) + 1);
        at = strpbrk(at + strspn(at, DIGITS), DIGITS);
    }
    value_put_int(arena, choices, NULL, 2);
    value_put_int(arena, choices, NULL, 0);
}

/* The values worth trying for a node, as an array. */
static const struct value *choices_for(const struct proposer *proposer, const struct value *schema,
                                       bool is_at_fault)
{
    static const char *const common_forms[] = {
        "1s", "example.com", "192.0.2.1", "192.0.2.0/24", "https://example.com", "/a", "1"};
    struct arena *arena = proposer->arena;
    const char *type = value_text(schema, "type");
    struct value *choices = value_new(arena, VALUE_ARRAY);
    value_attach(choices, filled(proposer, schema, 0));
    FOR_EACH_ITEM (choice, value_get(schema, "enum"))
        value_put_copy(arena, choices, NULL, choice);
    if (TEXT_IS(type, "string", "") && !value_get(schema, "enum")) {
        add_quoted(arena, proposer->hint, choices);
        if (is_at_fault)
            FOR_EACH_IN (form, common_forms)
                value_put_text(arena, choices, NULL, *form);
    } else if (TEXT_IS(type, "integer", "number")) {
        add_numbers(arena, proposer->hint, choices);
    }
    return choices;
}

static void propose_members(struct proposer *proposer, const struct value *node,
                            const struct value *schema)
{
    struct arena *arena = proposer->arena;
    size_t depth = proposer->path.count;
    struct value *all_at_once = value_copy(arena, node);
    struct strings mentioned = {0};
    VEC_ADD(arena, &proposer->path, "");
    FOR_EACH_MEMBER (property, value_get(schema, "properties")) {
        bool is_identity = !depth && TEXT_IS(property->key, "apiVersion", "kind", "metadata");
        if (is_identity || !mentions(arena, proposer->hint, property->key))
            continue;
        VEC_ADD(arena, &mentioned, property->key);
        proposer->path.items[depth] = property->key;
        propose(proposer, depth + 1, filled(proposer, property, 0));
        if (!value_get(node, property->key))
            value_put_copy(arena, all_at_once, property->key, filled(proposer, property, 0));
    }
    propose(proposer, depth, all_at_once);
    FOR_EACH (key, &mentioned) {
        proposer->path.items[depth] = *key;
        if (value_get(node, *key) && !value_has_string(value_get(schema, "required"), *key))
            propose(proposer, depth + 1, NULL);
        FOR_EACH_ITEM (choice, choices_for(proposer, schema_child(schema, *key), false))
            propose(proposer, depth + 1, choice);
    }
    proposer->path.count = depth;
}

/* A type that allows only one object gives the name of that object in a rule on the root. */
static void propose_names(struct proposer *proposer)
{
    struct strings path = proposer->path;
    struct value *names = value_new(proposer->arena, VALUE_ARRAY);
    add_quoted(proposer->arena, proposer->hint, names);
    value_put_text(proposer->arena, names, NULL, "a");
    proposer->path = strings_split(proposer->arena, "metadata.name", '.');
    FOR_EACH_ITEM (name, names)
        propose(proposer, proposer->path.count, name);
    proposer->path = path;
}

/* A rule may ask for "at least one" member, and name none. */
static void propose_unset_members(struct proposer *proposer, const struct value *node,
                                  const struct value *schema)
{
    FOR_EACH_MEMBER (property, value_get(schema, "properties")) {
        if (proposer->candidates.count >= MOST_TRIES / 4)
            return;
        if (value_get(node, property->key))
            continue;
        struct value *more = value_copy(proposer->arena, node);
        value_put_copy(proposer->arena, more, property->key, filled(proposer, property, 0));
        propose(proposer, proposer->path.count, more);
    }
}

/* Proposes to remove the node at fault, or else its nearest ancestor that is optional. */
static void propose_removal(struct proposer *proposer)
{
    const struct strings *path = &proposer->path;
    if (!path->count || text_equal(path->items[0], "metadata"))
        return;
    for (size_t depth = path->count; depth > 0; depth--) {
        const struct value *required = value_get(schema_at(proposer, depth - 1), "required");
        if (!value_has_string(required, path->items[depth - 1])) {
            propose(proposer, depth, NULL);
            return;
        }
    }
}

/* The message, after the rules that it belongs to, or else after all rules of the node. */
static const char *hint_for(struct arena *arena, const struct value *schema, const char *message)
{
    struct buf named = buf_new(arena);
    struct buf all = buf_new(arena);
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

/* The most promising candidates come first. */
static struct objects candidates_for(struct cel_repair *repair, const struct value *object,
                                     const struct value *cause)
{
    struct arena *arena = repair->arena;
    struct proposer proposer = {
        .arena = arena,
        .object = object,
        .root_schema = repair->schema,
        .path = split_path(arena, value_text(cause, "field")),
    };
    size_t depth = proposer.path.count;
    const struct value *node = node_at(&proposer, depth);
    const struct value *schema = schema_at(&proposer, depth);
    proposer.hint = hint_for(arena, schema, value_text(cause, "message"));

    if (text_contains(proposer.hint, "metadata.name"))
        propose_names(&proposer);
    if (value_is(node, VALUE_OBJECT))
        propose_members(&proposer, node, schema);
    if (!node)
        propose(&proposer, depth, synthetic_value(arena, schema));
    if (depth) {
        FOR_EACH_ITEM (choice, choices_for(&proposer, schema, true))
            propose(&proposer, depth, choice);
        if (value_is(node, VALUE_OBJECT))
            propose_unset_members(&proposer, node, schema);
    }
    propose_removal(&proposer);
    return proposer.candidates;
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
        if (!first)
            first = cause;
        attempt.score++;
        buf_format(&signature, "%s %s;", text_or(value_text(cause, "field"), ""),
                   text_or(strrchr(message, ':'), message));
    }
    if (!first)
        return;
    bool is_new = map_add_key(arena, &repair->seen_causes, buf_text(&signature));
    if (!is_new)
        return;
    struct objects candidates = candidates_for(repair, object, first);
    for (size_t i = candidates.count; i > 0; i--)
        VEC_ADD(arena, &attempt.untried, candidates.items[i - 1]);
    VEC_ADD(arena, &repair->attempts, attempt);
}

/* The attempt with the lowest score that has a candidate left. The latest wins a tie. */
static struct repair_attempt *best_attempt(const struct cel_repair *repair)
{
    struct repair_attempt *best = NULL;
    FOR_EACH (attempt, &repair->attempts) {
        if (!attempt->untried.count)
            continue;
        if (!best || attempt->score <= best->score)
            best = attempt;
    }
    return best;
}

struct value *cel_repair_next(struct cel_repair *repair, const struct value *object,
                              const struct value *causes)
{
    struct arena *arena = repair->arena;
    map_add_key(arena, &repair->tried, json_format(arena, object));
    add_attempt(repair, object, causes);
    while (repair->tried.count < MOST_TRIES) {
        struct repair_attempt *best = best_attempt(repair);
        if (!best)
            return NULL;
        struct value *next = *VEC_LAST(&best->untried);
        best->untried.count--;
        if (!map_has(&repair->tried, json_format(arena, next)))
            return next;
    }
    return NULL;
}
