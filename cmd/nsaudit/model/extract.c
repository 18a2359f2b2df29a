#include "cmd/nsaudit/model/extract.h"

#include "cmd/nsaudit/model/collector.h"

#include <fnmatch.h>
#include <string.h>

#define NAME_LABEL "kubernetes.io/metadata.name"

bool is_claimed(struct collector *collector, const struct value *value)
{
    return map_has(&collector->claimed, address_key(collector->scratch, value));
}

struct reference *collect(struct collector *collector, const struct reference_field *field,
                          const char *name, const char *namespace, struct site site)
{
    struct arena *arena = collector->arena;
    struct reference *reference = NEW(arena, struct reference);
    *reference = (struct reference){
        .from = collector->object,
        .kind = field->target ? text_before(arena, field->target, ".") : NULL,
        .group = text_after(field->target, "."),
        .name = text_copy(arena, name),
        .namespace = text_copy(arena, namespace),
        .implicit = !namespace,
        .traits = field->traits,
        .effect = field->effect,
        .site = site,
    };
    VEC_ADD(arena, &collector->object->references, reference);
    return reference;
}

struct reference *collect_object(struct collector *collector, const struct reference_field *field,
                                 const struct step *step)
{
    struct step name = step_into(step, text_or(field->name_key, "name")),
                namespace = step_into(step, text_or(field->namespace_key, "namespace"));
    const char *kind = value_text(step->value, "kind"), *written = value_scalar(namespace.value);
    bool other_kind =
        kind && !text_equal(kind, text_before(collector->scratch, field->target, "."));
    if (text_is_empty(value_scalar(name.value)) || (other_kind && field->traits & FIXED_KIND))
        return NULL;

    written = text_or(written, field->traits & REQUIRED ? "" : NULL);
    struct site name_site = site_at(collector->arena, &name);
    struct reference *reference =
        collect(collector, field, name_site.text, written,
                written ? site_at(collector->arena, &namespace) : name_site);
    reference->name_pointer = name_site.pointer;
    if (other_kind) {
        reference->kind = text_copy(collector->arena, kind);
        reference->group = NULL;
    }
    if (value_is_true(step->value, "optional"))
        reference->traits |= OPTIONAL;
    return reference;
}

void collect_path(struct collector *collector, const struct reference_field *field,
                  const struct step *step)
{
    const char *text = value_scalar(step->value);
    if (text_is_empty(text))
        return;
    const char *path = text_before(collector->scratch, text, ":");
    const char *name = text_after(path, "/");
    struct site site = site_at(collector->arena, step);
    if (!name) {
        /* There is no place for --fix to write a namespace into. */
        bool lacks_one = field->traits & REQUIRED && is_dns_label(path);
        collect(collector, field, path, lacks_one ? "" : NULL, site)->traits &= ~(unsigned)MENDABLE;
        return;
    }
    const char *namespace = text_before(collector->scratch, path, "/");
    site.phrase = (struct stretch){0, strlen(path)};
    site.namespace = (struct stretch){0, strlen(namespace)};
    if (*name)
        collect(collector, field, name, text_equal(namespace, ".") ? NULL : namespace, site);
}

struct reference *collect_namespace(struct collector *collector, const struct step *step,
                                    size_t start)
{
    const char *text = value_scalar(step->value);
    if (!text || !is_dns_label(text + start))
        return NULL;
    struct site site = site_at(collector->arena, step);
    site.phrase = site.namespace = (struct stretch){start, strlen(text + start)};
    return collect(collector, &(struct reference_field){0}, NULL, text + start, site);
}

/* One that only excludes says nothing about where its targets are. */
static struct reference *collect_selector(struct collector *collector,
                                          const struct reference_field *field,
                                          const struct step *step, struct selector selector)
{
    FOR_EACH (requirement, &selector) {
        if (requirement->operation != SELECT_IN)
            continue;
        struct selector *kept = NEW(collector->arena, struct selector);
        *kept = selector;
        struct reference *reference =
            collect(collector, field, NULL, NULL, site_at(collector->arena, step));
        reference->selector = kept;
        return reference;
    }
    return NULL;
}

static void collect_monitor(struct collector *collector, const struct reference_field *field,
                            const struct step *spec)
{
    struct arena *arena = collector->arena;
    struct step selector = step_into(spec, "selector"),
                where = step_into(spec, "namespaceSelector"),
                names = step_into(&where, "matchNames"),
                first = {&names, value_first(names.value, VALUE_ARRAY)};
    if (value_is_true(where.value, "any"))
        return;
    struct reference *reference =
        collect_selector(collector, field, &selector, selector_from(arena, selector.value));
    if (!reference || !first.value)
        return;
    reference->implicit = false;
    reference->site = site_at(arena, &first);
    FOR_EACH_ITEM (name, names.value)
        VEC_ADD(arena, &reference->namespaces, text_copy(arena, text_or(value_scalar(name), "")));
    reference->namespace = reference->namespaces.items[0];
    if (reference->namespaces.count > 1)
        reference->traits &= ~(unsigned)MENDABLE;
    /* To Prometheus, the empty namespace is all of them. */
    if (strings_contain(&reference->namespaces, ""))
        collector->object->references.count--;
}

static void collect_namespace_selector(struct collector *collector, const struct step *step)
{
    struct step labels = step_into(step, "matchLabels"), label = step_into(&labels, NAME_LABEL),
                expressions = step_into(step, "matchExpressions"), expression = {&expressions};
    collect_namespace(collector, &label, 0);
    FOR_EACH_ITEM (item, expressions.value) {
        expression.value = item;
        struct step values = step_into(&expression, "values"), value = {&values};
        if (text_equal(value_text(item, "key"), NAME_LABEL) &&
            text_equal(value_text(item, "operator"), "In")) {
            FOR_EACH_ITEM (name, values.value) {
                value.value = name;
                collect_namespace(collector, &value, 0);
                value.index++;
            }
        }
        expression.index++;
    }
}

static void collect_field(struct collector *collector, const struct reference_field *field,
                          const struct step *step)
{
    struct arena *arena = collector->arena;
    switch (field->form) {
    case FORM_OBJECT:
        collect_object(collector, field, step);
        break;
    case FORM_NAME:
        if (!text_is_empty(value_scalar(step->value)))
            collect(collector, field, value_scalar(step->value), NULL, site_at(arena, step));
        break;
    case FORM_PATH:
        collect_path(collector, field, step);
        break;
    case FORM_HOST:
        collect_mentions(collector, field, step);
        break;
    case FORM_LABELS:
        collect_selector(collector, field, step, selector_from_labels(arena, step->value));
        break;
    case FORM_LABEL_SELECTOR:
        collect_selector(collector, field, step, selector_from(arena, step->value));
        break;
    case FORM_MONITOR:
        collect_monitor(collector, field, step);
        break;
    case FORM_NAMESPACE:
        collect_namespace(collector, step, 0);
        break;
    case FORM_NAMESPACE_SELECTOR:
        collect_namespace_selector(collector, step);
        break;
    }
    map_set(collector->scratch, &collector->claimed, address_key(collector->scratch, step->value),
            NULL);
}

static void follow(struct collector *collector, const struct reference_field *field,
                   const struct step *step, const char *path)
{
    if (!*path) {
        collect_field(collector, field, step);
    } else if (text_starts_with(path, "[]")) {
        size_t index = 0;
        FOR_EACH_ITEM (item, step->value)
            follow(collector, field, &(struct step){step, item, NULL, index++}, path + 2);
    } else {
        path += *path == '.';
        size_t length = strcspn(path, ".[");
        const char *pattern = text_copy_bytes(collector->scratch, path, length);
        bool is_wild = text_contains(pattern, "*");
        FOR_EACH_MEMBER (member, step->value)
            if (is_wild ? fnmatch(pattern, member->key, 0) == 0 : text_equal(pattern, member->key))
                follow(collector, field, &(struct step){step, member, member->key}, path + length);
    }
}

static void collect_catalogue(struct collector *collector, const struct step *root)
{
    const char *kind = collector->object->id.kind, *pod = pod_template_path(kind, root->value);
    for (const struct reference_field *field = reference_fields; field->path; field++) {
        if (field_applies_to(field, kind))
            follow(collector, field, root, field->path);
        else if (pod && text_equal(field->kinds, ANY_POD))
            follow(collector, field, root,
                   text_format(collector->scratch, "%s.spec.%s", pod, field->path));
    }
    struct step metadata = step_into(root, "metadata"), all = step_into(&metadata, "annotations");
    for (const struct reference_field *field = reference_annotations; field->path; field++) {
        struct step annotation = step_into(&all, field->path);
        if (annotation.value)
            collect_field(collector, field, &annotation);
    }
}

/* Names the versions that need the webhook: all that are served, but the stored one. */
static void describe_conversion(struct arena *arena, struct object *crd, const struct value *body)
{
    struct strings converted = {0};
    const struct value *versions = value_at(body, "spec.versions");
    FOR_EACH_ITEM (version, versions)
        if (value_is_true(version, "served") && !value_is_true(version, "storage"))
            VEC_ADD(arena, &converted, text_or(value_text(version, "name"), "?"));

    FOR_EACH (each, &crd->references) {
        struct reference *reference = *each;
        if (!text_starts_with(reference->site.field, "spec.conversion."))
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

void references_collect(struct arena *arena, struct object *object, const struct value *body)
{
    struct collector collector = {arena, arena_new(), object};
    struct step root = {.value = body};
    collect_catalogue(&collector, &root);
    /* A finding would show a part of the value. */
    if (!object_is(object, "Secret"))
        collect_free_text(&collector, &root);
    if (object_is(object, "CustomResourceDefinition"))
        describe_conversion(arena, object, body);
    arena_free(collector.scratch);
}
