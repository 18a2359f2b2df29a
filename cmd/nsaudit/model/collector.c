#include "cmd/nsaudit/model/collector.h"

#include <string.h>

void claim(struct collector *collector, const struct value *value)
{
    map_set(collector->scratch, &collector->claimed, address_key(collector->scratch, value), NULL);
}

bool is_claimed(struct collector *collector, const struct value *value)
{
    return map_has(&collector->claimed, address_key(collector->scratch, value));
}

struct reference *collect(struct collector *collector, const struct reference_rule *rule,
                          const char *name, const char *namespace, struct field_location field)
{
    struct arena *arena = collector->arena;
    struct reference *reference = NEW(arena, struct reference);
    *reference = (struct reference){
        .from = collector->object,
        .kind = rule->target ? text_before(arena, rule->target, ".") : NULL,
        .group = text_after(rule->target, "."),
        .name = text_copy(arena, name),
        .namespace = text_copy(arena, namespace),
        .implicit = !namespace,
        .traits = rule->traits,
        .effect = rule->effect,
        .field = field,
    };
    VEC_ADD(arena, &collector->object->references, reference);
    return reference;
}

void collect_object(struct collector *collector, const struct reference_rule *rule,
                    const struct step *step)
{
    struct step name = step_into(step, text_or(rule->name_key, "name"));
    if (text_is_empty(value_scalar(name.value)) || text_equal(name.value->text, "*"))
        return;
    const char *kind = value_text(step->value, "kind");
    const char *usual_kind = text_before(collector->scratch, rule->target, ".");
    bool is_other_kind = kind && !text_equal(kind, usual_kind);
    if (is_other_kind && (rule->traits & FIXED_KIND))
        return;

    struct step namespace = step_into(step, text_or(rule->namespace_key, "namespace"));
    const char *if_absent = rule->traits & REQUIRED ? "" : NULL;
    const char *written = text_or(value_scalar(namespace.value), if_absent);
    if (!written && (rule->traits & IN_VALUES))
        return;
    struct field_location name_field = field_at(collector->arena, &name);
    struct field_location field = written ? field_at(collector->arena, &namespace) : name_field;

    struct reference *reference = collect(collector, rule, name_field.text, written, field);
    reference->name_pointer = name_field.pointer;
    if (is_other_kind) {
        reference->kind = text_copy(collector->arena, kind);
        reference->group = NULL;
    }
    if (value_is_true(step->value, "optional"))
        reference->traits |= OPTIONAL;
}

void collect_path(struct collector *collector, const struct reference_rule *rule,
                  const struct step *step)
{
    const char *text = value_scalar(step->value);
    if (text_is_empty(text))
        return;
    const char *path = text_before(collector->scratch, text, ":");
    const char *name = text_after(path, "/");
    struct field_location field = field_at(collector->arena, step);
    if (!name) {
        bool lacks_namespace = (rule->traits & REQUIRED) && is_dns_label(path);
        struct reference *reference =
            collect(collector, rule, path, lacks_namespace ? "" : NULL, field);
        /* There is no place for --fix to write a namespace into. */
        reference->traits &= ~(unsigned)FIXABLE;
        return;
    }
    const char *namespace = text_before(collector->scratch, path, "/");
    field.phrase = (struct range){0, strlen(path)};
    field.namespace = (struct range){0, strlen(namespace)};
    if (*name)
        collect(collector, rule, name, text_equal(namespace, ".") ? NULL : namespace, field);
}

struct reference *collect_namespace(struct collector *collector, const struct step *step,
                                    size_t start)
{
    const char *text = value_scalar(step->value);
    if (!text || !is_dns_label(text + start))
        return NULL;
    struct field_location field = field_at(collector->arena, step);
    field.namespace = (struct range){start, strlen(text + start)};
    field.phrase = field.namespace;
    return collect(collector, &(struct reference_rule){0}, NULL, text + start, field);
}
