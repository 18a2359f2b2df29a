/* Finds the references of one object by following the reference table. */
#include "cmd/nsaudit/model/model.h"
#include "common/model/pod_template.h"

#include <fnmatch.h>
#include <string.h>

/* A selector that only excludes says nothing about where its targets are, and gives NULL. */
static struct reference *collect_selector(struct collector *collector,
                                          const struct reference_rule *rule,
                                          const struct step *step, struct selector selector)
{
    FOR_EACH (requirement, &selector) {
        if (requirement->operation != SELECT_IN)
            continue;
        struct selector *kept = NEW(collector->arena, struct selector);
        *kept = selector;
        struct reference *reference =
            collect(collector, rule, NULL, NULL, field_at(collector->arena, step));
        reference->selector = kept;
        return reference;
    }
    return NULL;
}

static void collect_monitor(struct collector *collector, const struct reference_rule *rule,
                            const struct step *spec)
{
    struct arena *arena = collector->arena;
    struct step namespace_selector = step_into(spec, "namespaceSelector");
    if (value_is_true(namespace_selector.value, "any"))
        return;
    struct step selector = step_into(spec, "selector");
    struct reference *reference =
        collect_selector(collector, rule, &selector, selector_from(arena, selector.value));
    struct step names = step_into(&namespace_selector, "matchNames");
    struct step first = step_to_first(&names);
    if (!reference || !first.value)
        return;

    reference->implicit = false;
    reference->field = field_at(arena, &first);
    FOR_EACH_ITEM (name, names.value)
        VEC_ADD(arena, &reference->namespaces, text_copy(arena, text_or(value_scalar(name), "")));
    reference->namespace = reference->namespaces.items[0];
    if (reference->namespaces.count > 1)
        reference->traits &= ~(unsigned)FIXABLE;
    /* To Prometheus, the empty namespace means all namespaces, so the reference cannot be wrong. */
    if (strings_contain(&reference->namespaces, ""))
        collector->object->references.count--;
}

static void collect_namespace_expression(struct collector *collector, const struct step *expression)
{
    if (!text_equal(value_text(expression->value, "key"), NAMESPACE_NAME_LABEL) ||
        !text_equal(value_text(expression->value, "operator"), "In"))
        return;
    struct step values = step_into(expression, "values");
    FOR_EACH_STEP (name, &values)
        collect_namespace(collector, &name, 0);
}

static void collect_namespace_selector(struct collector *collector, const struct step *step)
{
    struct step labels = step_into(step, "matchLabels");
    struct step label = step_into(&labels, NAMESPACE_NAME_LABEL);
    collect_namespace(collector, &label, 0);

    struct step expressions = step_into(step, "matchExpressions");
    FOR_EACH_STEP (expression, &expressions)
        collect_namespace_expression(collector, &expression);
}

static void collect_field(struct collector *collector, const struct reference_rule *rule,
                          const struct step *step)
{
    struct arena *arena = collector->arena;
    switch (rule->form) {
    case FORM_OBJECT:
        /* Two rows with wildcards can end at one field. */
        if (!is_claimed(collector, step->value))
            collect_object(collector, rule, step);
        break;
    case FORM_NAME:
        if (!text_is_empty(value_scalar(step->value)))
            collect(collector, rule, value_scalar(step->value), NULL, field_at(arena, step));
        break;
    case FORM_PATH:
        collect_path(collector, rule, step);
        break;
    case FORM_HOST:
        collect_mentions(collector, rule, step);
        break;
    case FORM_LABELS:
        collect_selector(collector, rule, step, selector_from_labels(arena, step->value));
        break;
    case FORM_LABEL_SELECTOR:
        collect_selector(collector, rule, step, selector_from(arena, step->value));
        break;
    case FORM_MONITOR:
        collect_monitor(collector, rule, step);
        break;
    case FORM_NAMESPACE:
        collect_namespace(collector, step, 0);
        break;
    case FORM_NAMESPACE_SELECTOR:
        collect_namespace_selector(collector, step);
        break;
    }
    claim(collector, step->value);
}

/* Walks what is left of the rule's path from `step`, and collects each field that it ends at. */
static void follow(struct collector *collector, const struct reference_rule *rule,
                   const struct step *step, const char *path)
{
    if (!*path) {
        collect_field(collector, rule, step);
        return;
    }
    if (text_starts_with(path, "[]")) {
        FOR_EACH_STEP (item, step)
            follow(collector, rule, &item, path + strlen("[]"));
        return;
    }
    if (*path == '.')
        path++;
    size_t length = strcspn(path, ".[");
    const char *pattern = text_copy_bytes(collector->scratch, path, length);
    bool is_wild = text_contains(pattern, "*");
    bool is_deep = text_equal(pattern, "**");
    if (is_deep)
        follow(collector, rule, step, path + length);
    FOR_EACH_MEMBER (member, step->value) {
        bool matches =
            is_wild ? fnmatch(pattern, member->key, 0) == 0 : text_equal(pattern, member->key);
        if (!matches)
            continue;
        struct step child = {.parent = step, .value = member, .key = member->key};
        follow(collector, rule, &child, is_deep ? path : path + length);
    }
}

static void collect_fields(struct collector *collector, const struct step *root)
{
    const char *kind = collector->object->id.kind;
    const char *pod = pod_template_path(kind, root->value);
    for (const struct reference_rule *rule = reference_rules; rule->path; rule++) {
        if (rule_applies_to(rule, collector->object->group, kind))
            follow(collector, rule, root, rule->path);
        else if (pod && text_equal(rule->kinds, ANY_POD))
            follow(collector, rule, root,
                   text_format(collector->scratch, "%s.spec.%s", pod, rule->path));
    }
}

static void collect_annotations(struct collector *collector, const struct step *root)
{
    struct step metadata = step_into(root, "metadata");
    struct step annotations = step_into(&metadata, "annotations");
    for (const struct reference_rule *rule = annotation_rules; rule->path; rule++) {
        struct step annotation = step_into(&annotations, rule->path);
        if (annotation.value)
            collect_field(collector, rule, &annotation);
    }
}

/* Every served version but the stored one needs the conversion webhook. */
static void describe_conversion(struct arena *arena, struct object *crd, const struct value *body)
{
    struct strings converted = {0};
    FOR_EACH_ITEM (version, value_at(body, "spec.versions"))
        if (value_is_true(version, "served") && !value_is_true(version, "storage"))
            VEC_ADD(arena, &converted, text_or(value_text(version, "name"), "?"));

    FOR_EACH (each, &crd->references) {
        struct reference *reference = *each;
        if (!text_starts_with(reference->field.path, "spec.conversion."))
            continue;
        if (converted.count) {
            reference->effect = text_format(arena, "reading %s objects at %s will fail",
                                            text_or(crd->defined_kind, "its"),
                                            strings_join(arena, &converted, " or "));
        } else {
            reference->traits |= DORMANT;
            reference->effect = "conversion will fail for any object stored at another version";
        }
    }
}

/* `path` is what is left of the way from `step` to the pod template. */
static struct settings settings_below(struct arena *arena, const struct step *step,
                                      const char *path)
{
    if (text_is_empty(path))
        return settings_of(arena, step);
    struct step child = step_into(step, text_before(arena, path, "."));
    return settings_below(arena, &child, text_after(path, "."));
}

void object_read_references(struct arena *arena, struct object *object, const struct value *body)
{
    bool is_crd = object_is(object, "CustomResourceDefinition");
    object->policy = value_text_copy(arena, body, "spec.policyName");
    object->defined_kind =
        value_text_copy(arena, body, is_crd ? "spec.names.kind" : "spec.paramKind.kind");

    struct collector collector = {.arena = arena, .scratch = arena_new(), .object = object};
    struct step root = {.value = body};
    collect_fields(&collector, &root);
    collect_annotations(&collector, &root);
    /* A finding in a Secret's text would show a part of its value. */
    if (!object_is(object, "Secret"))
        collect_free_text(&collector, &root);
    if (is_crd)
        describe_conversion(arena, object, body);
    if (object->runs_pods)
        object->settings = settings_below(arena, &root, pod_template_path(object->id.kind, body));
    if (text_ends_with(object->id.kind, "WebhookConfiguration"))
        object->hooks = admission_hooks_of(arena, &root);
    arena_free(collector.scratch);
}
