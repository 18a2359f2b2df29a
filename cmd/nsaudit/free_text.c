/* References that no row of the catalogue describes: names in text, flags, and the general rule. */
#include "cmd/nsaudit/collector.h"
#include "cmd/nsaudit/mentions.h"
#include "cmd/nsaudit/well_known.h"

#include <string.h>

static const char NOT_FOUND[] = "it will not be found";

static const char *stretch_text(struct collector *collector, const char *text, struct stretch part)
{
    return text_copy_bytes(collector->scratch, text + part.start, part.length);
}

/* The name of the variable that `step` is the value of, or NULL. */
static const char *variable_name(const struct step *step)
{
    return text_equal(step->key, "value") ? value_text(step->parent->value, "name") : NULL;
}

static bool names_host(struct collector *collector, const struct step *step)
{
    const char *key = text_or(variable_name(step), text_or(step_name(step), ""));
    if (!key_takes_host(key, strlen(key)))
        return false;
    for (; step; step = step->parent)
        if (serves_outside_names(step->key))
            return false;
    return !serves_outside_names(collector->object->id.kind);
}

void collect_mentions(struct collector *collector, const struct reference_field *field,
                      const struct step *step)
{
    static const struct reference_field meanings[] = {
        [MENTION_HOST] = {.target = "Service", .effect = "the name will not resolve"},
        [MENTION_SHORT_HOST] = {.target = "Service",
                                .traits = SHORT_HOST,
                                .effect = "the name will not resolve"},
        [MENTION_ACCOUNT] = {.target = "ServiceAccount",
                             .traits = ONE_OF_MANY,
                             .effect = "the account will not be recognised"},
        [MENTION_ACCOUNTS] = {0},
    };
    const char *text = value_scalar(step->value);
    if (!text)
        return;
    struct mentions mentions =
        mentions_find(collector->scratch, text, field || names_host(collector, step));
    if (!mentions.count || is_claimed(collector, step->value))
        return;

    struct site site = site_at(collector->arena, step);
    FOR_EACH (mention, &mentions) {
        site.phrase = mention->phrase;
        site.namespace = mention->namespace;
        struct reference *reference =
            collect(collector, &meanings[mention->type],
                    mention->name.length ? stretch_text(collector, text, mention->name) : NULL,
                    stretch_text(collector, text, mention->namespace), site);
        reference->traits |= IN_TEXT | MENDABLE | (field ? field->traits : 0);
        if (field)
            reference->effect = field->effect;
    }
}

static bool is_path(struct collector *collector, const char *text)
{
    const char *name = text_before(collector->scratch, text_after(text, "/"), ":");
    return is_dns_label(text_before(collector->scratch, text, "/")) && !text_is_empty(name) &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-.")];
}

/* A flag or variable called `key`, whose value is the scalar from `start` on. */
static void collect_setting(struct collector *collector, const char *key, const struct step *step,
                            size_t start)
{
    const char *text = value_scalar(step->value), *kind = kind_named_by(key);
    const char *lower = text_lower(collector->scratch, key);
    if (!text)
        return;
    if (text_ends_with(lower, "namespace") || text_ends_with(lower, "namespaces")) {
        if (!TEXT_IS(text + start, "true", "false"))
            collect_namespace(collector, step, start);
    } else if (kind && is_path(collector, text + start)) {
        bool is_flag = *key == '-';
        struct reference_field field = {
            .target = kind, .traits = is_flag ? IN_FLAG : GUESSED, .effect = NOT_FOUND};
        /* The value of a setting called ..._SECRET mostly is one. */
        if (!text_equal(kind, "Secret") ||
            (is_flag && (text_contains(lower, "ssl") || text_contains(lower, "tls"))))
            collect_path(collector, &field, step, start);
    }
}

static void collect_flag(struct collector *collector, const struct step *step)
{
    const char *word = step->value->text, *value = text_after(word, "=");
    const char *flag = text_before(collector->scratch, word, "=");
    if (value)
        collect_setting(collector, flag, step, (size_t)(value - word));
    else if (step->value->next)
        collect_setting(collector, flag,
                        &(struct step){step->parent, step->value->next, NULL, step->index + 1}, 0);
}

/* ingress-nginx's TCP and UDP services: a port that maps to "namespace/name:port". */
static bool is_port_mapping(struct collector *collector, const struct step *step)
{
    int64_t port;
    return object_is(collector->object, "ConfigMap") && step->key &&
           text_to_int(step->key, &port) && text_contains(step->value->text, ":") &&
           is_path(collector, step->value->text);
}

static void collect_string(struct collector *collector, const struct step *step)
{
    static const struct reference_field port_mapping = {
        .target = "Service", .effect = "traffic to this port will reach no backend"};
    const char *variable = variable_name(step);
    if (text_equal_ignoring_case(variable, "no_proxy"))
        return;
    collect_mentions(collector, NULL, step);
    if (variable)
        collect_setting(collector, variable, step, 0);
    else if (!step->key && *step->value->text == '-' && TEXT_IS(step_name(step), "args", "command"))
        collect_flag(collector, step);
    else if (is_port_mapping(collector, step))
        collect_path(collector, &port_mapping, step, 0);
}

/* The parameters of storage classes: "...-secret-namespace" beside "...-secret-name". */
static void collect_secret_pair(struct collector *collector, const struct step *step)
{
    if (!step->key || (!text_ends_with(step->key, "secret-namespace") &&
                       !text_ends_with(step->key, "ecretNamespace")))
        return;
    struct reference_field field = {
        .target = "Secret",
        .effect = "volumes of this class cannot be provisioned or mounted",
        .name_key =
            text_copy_bytes(collector->scratch, step->key, strlen(step->key) - strlen("space")),
        .namespace_key = step->key,
    };
    if (is_dns_label(step->value->text))
        collect_object(collector, &field, step->parent);
}

/* In a kind that we do not know, any map with a name and a namespace is taken for a reference. */
static void collect_by_general_rule(struct collector *collector, const struct step *step)
{
    if (!is_dns_label(value_text(step->value, "namespace")) || is_claimed(collector, step->value))
        return;
    for (const struct step *above = step; above; above = above->parent)
        if (is_descriptive_key(above->key))
            return;
    bool has_kind = value_text(step->value, "kind") != NULL;
    struct reference_field field = {
        .target = has_kind ? NULL : kind_named_by(step_name(step)),
        .traits = ONE_OF_MANY | (has_kind ? 0 : GUESSED),
        .effect = NOT_FOUND,
    };
    collect_object(collector, &field, step);
}

static void walk(struct collector *collector, const struct step *step)
{
    const struct object *object = collector->object;
    if (step->value->type == VALUE_STRING) {
        collect_string(collector, step);
        if (text_ends_with(object->id.kind, "Class"))
            collect_secret_pair(collector, step);
    } else if (step->value->type == VALUE_OBJECT && !group_is_built_in(object->group)) {
        collect_by_general_rule(collector, step);
    }
    size_t index = 0;
    for (const struct value *child = step->value->first; child; child = child->next, index++) {
        const char *key = step->value->type == VALUE_OBJECT ? child->key : NULL;
        if (!is_inert_key(key))
            walk(collector, &(struct step){step, child, key, index});
    }
}

void collect_free_text(struct collector *collector, const struct step *root)
{
    FOR_EACH_MEMBER (member, root->value)
        if (!text_equal(member->key, "status") && !is_inert_key(member->key))
            walk(collector, &(struct step){root, member, member->key});
}
