/* Finds the references that no rule describes: in text, in flags, and in kinds we do not know. */
#include "cmd/nsaudit/model/model.h"
#include "cmd/nsaudit/model/text_scan.h"
#include "cmd/nsaudit/model/well_known.h"

#include <string.h>

#define NAME_IN_TEXT (IN_TEXT | FIXABLE)

static const char NOT_FOUND[] = "it will not be found";
static const char NO_ADDRESS[] = "the name will not resolve";

static const char *range_text(struct collector *collector, const char *text, struct range part)
{
    return text_copy_bytes(collector->scratch, text + part.start, part.length);
}

/* The name of the variable that `step` is the value of, or NULL. */
static const char *variable_name(const struct step *step)
{
    return text_equal(step->key, "value") ? value_text(step->parent->value, "name") : NULL;
}

static bool is_argument(const struct step *step)
{
    return !step->key && TEXT_IS(step_name(step), "args", "command");
}

/* The variable, flag or field that the whole scalar is the value of. */
static const char *own_key(const struct step *step)
{
    if (!is_argument(step))
        return text_or(variable_name(step), text_or(step_name(step), ""));
    const char *flag = value_scalar(step->previous);
    bool awaits_value = text_starts_with(flag, "-") && !text_contains(flag, "=");
    return awaits_value ? flag : "";
}

static bool names_host(struct collector *collector, const struct step *step)
{
    const char *key = own_key(step);
    if (!key_takes_host(key, strlen(key)))
        return false;
    for (; step; step = step->parent)
        if (serves_outside_names(step->key))
            return false;
    return !serves_outside_names(collector->object->id.kind);
}

/* Whether the key is a flag that surely takes "namespace/name", as "--publish-service" does. */
static bool surely_takes_path(struct arena *arena, const char *key, const char *kind)
{
    const char *lower = text_lower(arena, key);
    if (*key != '-' || text_ends_with(lower, "name"))
        return false;
    /* Any other flag called "secret" may take the password itself. */
    if (text_equal(kind, "Secret"))
        return text_contains(lower, "ssl") || text_contains(lower, "tls");
    return true;
}

/* What "namespace/name" means as the value of that key. It has no target if it means nothing. */
static struct reference_rule meaning_of_path(struct arena *arena, const char *key)
{
    struct reference_rule rule = {
        .target = kind_named_by(key), .traits = IN_FLAG, .effect = NOT_FOUND};
    if (!surely_takes_path(arena, key, rule.target))
        rule.traits |= BARE_PAIR;
    return rule;
}

void collect_mentions(struct collector *collector, const struct reference_rule *rule,
                      const struct step *step)
{
    static const struct reference_rule meanings[] = {
        [MENTION_HOST] = {.target = "Service", .traits = NAME_IN_TEXT, .effect = NO_ADDRESS},
        [MENTION_SHORT_HOST] = {.target = "Service",
                                .traits = NAME_IN_TEXT | SHORT_HOST,
                                .effect = NO_ADDRESS},
        [MENTION_ACCOUNT] = {.target = "ServiceAccount",
                             .traits = NAME_IN_TEXT | ONE_OF_MANY,
                             .effect = "the account will not be recognised"},
        [MENTION_ACCOUNTS] = {.traits = NAME_IN_TEXT},
        [MENTION_PATH] = {0},
        [MENTION_QUERY] = {.traits = NAME_IN_TEXT | IN_QUERY | LENIENT,
                           .effect = "the query will match nothing"},
    };
    const char *text = value_scalar(step->value);
    if (!text)
        return;
    bool is_host = rule || names_host(collector, step);
    struct mentions mentions = mentions_find(collector->scratch, text, is_host);
    find_queries(collector->scratch, text, &mentions);
    if (!mentions.count || is_claimed(collector, step->value))
        return;

    struct field_location field = {0};
    FOR_EACH (mention, &mentions) {
        struct reference_rule meaning = meanings[mention->type];
        if (mention->type == MENTION_PATH) {
            const char *key =
                mention->key.length ? range_text(collector, text, mention->key) : own_key(step);
            meaning = meaning_of_path(collector->scratch, key);
            if (!meaning.target)
                continue;
        }
        if (mention->type == MENTION_QUERY)
            meaning.target = mention->kind;
        if (rule) {
            meaning.traits |= rule->traits;
            meaning.effect = rule->effect;
        }
        /* All mentions share one copy of the text, which can be large. */
        if (!field.text)
            field = field_at(collector->arena, step);
        field.phrase = mention->phrase;
        field.namespace = mention->namespace;
        const char *name = mention->name.length ? range_text(collector, text, mention->name) : NULL;
        collect(collector, &meaning, name, range_text(collector, text, mention->namespace), field);
    }
}

static bool is_path(struct collector *collector, const char *text)
{
    if (!is_dns_label(text_before(collector->scratch, text, "/")))
        return false;
    const char *name = text_before(collector->scratch, text_after(text, "/"), ":");
    return !text_is_empty(name) && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-.")];
}

struct setting {
    const char *key; /* in lower case */
    const char *value;
};

/* Reads an item of `args`, `command` or `env`. */
static struct setting setting_in(struct arena *arena, const struct value *item)
{
    const char *word = value_scalar(item);
    if (!word)
        return (struct setting){text_lower(arena, text_or(value_text(item, "name"), "")),
                                value_text(item, "value")};
    return (struct setting){text_lower(arena, text_before(arena, word, "=")),
                            text_or(text_after(word, "="), value_scalar(item->next))};
}

struct object_settings {
    VEC(struct setting);
};

/* The items of a list that name an object. Each namespace flag asks, so the list is read once. */
static const struct object_settings *object_settings_in(struct collector *collector,
                                                        const struct value *list)
{
    struct arena *scratch = collector->scratch;
    const char *key = address_key(scratch, list);
    struct object_settings *settings = map_get(&collector->object_settings, key);
    if (settings)
        return settings;
    settings = NEW(scratch, struct object_settings);
    map_set(scratch, &collector->object_settings, key, settings);
    FOR_EACH_ITEM (item, list) {
        struct setting setting = setting_in(scratch, item);
        if (setting.value && kind_named_by(setting.key))
            VEC_ADD(scratch, settings, setting);
    }
    return settings;
}

/* "--tls-secret-namespace" says where "--tls-secret-name" is; a bare "--namespace" may not. */
static void collect_named_beside(struct collector *collector, const char *key,
                                 const struct value *list, const struct reference *namespace)
{
    const char *stem = text_before(collector->scratch, key, "namespace");
    size_t length = strlen(stem);
    if (length <= strlen("--"))
        return;
    stem = text_copy_bytes(collector->scratch, stem, length - 1);
    const struct object_settings *others = object_settings_in(collector, list);
    FOR_EACH (other, others) {
        if (!text_starts_with(other->key, stem))
            continue;
        struct reference_rule rule = {.target = kind_named_by(other->key),
                                      .traits = IN_FLAG | BARE_PAIR,
                                      .effect = NOT_FOUND};
        /* In telemetry, the variables SERVICE_NAME and SERVICE_NAMESPACE are only labels. */
        bool is_variable = *key != '-';
        if (is_variable && text_equal(rule.target, "Service"))
            continue;
        collect(collector, &rule, other->value, namespace->namespace, namespace->field);
    }
}

/* A flag or variable called `key`, whose value is the scalar from `start` on. */
static void collect_setting(struct collector *collector, const char *key, const struct step *step,
                            size_t start)
{
    const char *text = value_scalar(step->value);
    if (!text || TEXT_IS(text + start, "true", "false"))
        return;
    if (!key_takes_namespace(collector->scratch, key))
        return;
    struct reference *namespace = collect_namespace(collector, step, start);
    if (!namespace)
        return;
    namespace->setting = text_copy(collector->arena, key);
    const struct step *list = step->key ? step->parent->parent : step->parent;
    if (list)
        collect_named_beside(collector, text_lower(collector->scratch, key), list->value,
                             namespace);
}

static void collect_flag(struct collector *collector, const struct step *step)
{
    const char *word = step->value->text;
    const char *value = text_after(word, "=");
    if (value)
        collect_setting(collector, text_before(collector->scratch, word, "="), step,
                        (size_t)(value - word));
}

/* ingress-nginx's TCP and UDP services: a port that maps to "namespace/name:port". */
static bool is_port_mapping(struct collector *collector, const struct step *step)
{
    if (!object_is(collector->object, "ConfigMap") || !step->key)
        return false;
    int64_t port;
    if (!text_to_int(step->key, &port))
        return false;
    return text_contains(step->value->text, ":") && is_path(collector, step->value->text);
}

static void collect_string(struct collector *collector, const struct step *step)
{
    static const struct reference_rule port_mapping = {
        .target = "Service", .effect = "traffic to this port will reach no backend"};
    const char *variable = variable_name(step);
    if (text_equal_ignoring_case(variable, "no_proxy"))
        return;
    collect_mentions(collector, NULL, step);
    if (is_argument(step) && *step->value->text == '-')
        collect_flag(collector, step);
    else if (variable || is_argument(step))
        collect_setting(collector, own_key(step), step, 0);
    else if (is_port_mapping(collector, step))
        collect_path(collector, &port_mapping, step);
}

/* The parameters of storage classes: "...-secret-namespace" beside "...-secret-name". */
static void collect_secret_pair(struct collector *collector, const struct step *step)
{
    if (!step->key)
        return;
    if (!text_ends_with(step->key, "secret-namespace") &&
        !text_ends_with(step->key, "ecretNamespace"))
        return;
    struct reference_rule rule = {
        .target = "Secret",
        .effect = "volumes of this class cannot be provisioned or mounted",
        .name_key =
            text_copy_bytes(collector->scratch, step->key, strlen(step->key) - strlen("space")),
        .namespace_key = step->key,
    };
    if (is_dns_label(step->value->text))
        collect_object(collector, &rule, step->parent);
}

/* In a kind that we do not know, any map with a name and a namespace is taken for a reference. */
static void collect_unknown_pair(struct collector *collector, const struct step *step)
{
    if (!is_dns_label(value_text(step->value, "namespace")) || is_claimed(collector, step->value))
        return;
    for (const struct step *above = step; above; above = above->parent)
        if (is_descriptive_key(above->key))
            return;
    struct reference_rule rule = {.traits = ONE_OF_MANY, .effect = NOT_FOUND};
    if (!value_text(step->value, "kind")) {
        rule.target = kind_named_by(step_name(step));
        rule.traits |= GUESSED;
    }
    collect_object(collector, &rule, step);
}

static void walk(struct collector *collector, const struct step *step)
{
    const struct object *object = collector->object;
    if (step->value->type == VALUE_STRING) {
        collect_string(collector, step);
        if (text_ends_with(object->id.kind, "Class"))
            collect_secret_pair(collector, step);
    } else if (step->value->type == VALUE_OBJECT && !rules_cover_group(object->group)) {
        collect_unknown_pair(collector, step);
    }
    struct step child = {.parent = step};
    for (child.value = step->value->first; child.value; child.value = child.value->next) {
        child.key = step->value->type == VALUE_OBJECT ? child.value->key : NULL;
        if (!is_inert_key(child.key))
            walk(collector, &child);
        child.previous = child.value;
        child.index++;
    }
}

void collect_free_text(struct collector *collector, const struct step *root)
{
    FOR_EACH_MEMBER (member, root->value)
        if (!text_equal(member->key, "status") && !is_inert_key(member->key))
            walk(collector, &(struct step){.parent = root, .value = member, .key = member->key});
}
