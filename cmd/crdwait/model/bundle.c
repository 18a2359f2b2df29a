#include "cmd/crdwait/model/bundle.h"

#include "cmd/crdwait/model/codes.h"
#include "cmd/crdwait/model/crd_fix.h"
#include "common/model/helm.h"
#include "common/model/pod_template.h"
#include "common/model/workload.h"

static void drop_empty_list(struct value *object, const char *key)
{
    if (!value_count(value_get(object, key)))
        value_remove(object, key);
}

/* "Cg==" is a line break, which older API servers demanded where they now take nothing. */
static void drop_empty_ca(struct value *client_config)
{
    if (TEXT_IS(value_text(client_config, "caBundle"), "", "Cg=="))
        value_remove(client_config, "caBundle");
}

/* Once a controller has filled these in, applying them again would conflict, or undo its work. */
static void drop_placeholders(const struct document *document)
{
    struct value *object = document->object;
    value_remove(value_get(object, "metadata"), "managedFields");
    if (document_is(document, &CRDS))
        drop_empty_ca(value_at(object, "spec.conversion.webhook.clientConfig"));
    if (document_is(document, &API_SERVICES))
        drop_empty_ca(value_get(object, "spec"));
    if (document_is(document, &CLUSTER_ROLES) && value_get(object, "aggregationRule"))
        drop_empty_list(object, "rules");
    if (!document_is(document, &MUTATING_WEBHOOKS) && !document_is(document, &VALIDATING_WEBHOOKS))
        return;
    drop_empty_list(object, "webhooks");
    FOR_EACH_ITEM (webhook, value_get(object, "webhooks")) {
        drop_empty_ca(value_get(webhook, "clientConfig"));
        drop_empty_list(webhook, "rules");
    }
}

/* Helm ignores the annotation under crds/, and crd-install is a relic of Helm 2. */
static bool is_helm_hook(struct arena *arena, const struct document *document)
{
    const char *events = object_annotation(document->object, HELM_HOOK_ANNOTATION);
    if (!events || text_equal(events, "crd-install"))
        return false;
    return chart_part_of(arena, document) != CHART_CRDS;
}

bool bundle_select(struct arena *arena, const struct documents *input, bool only_crds,
                   struct documents *selected, struct documents *hooks, struct error *err)
{
    FOR_EACH (document, input) {
        if (only_crds && !document_is(document, &CRDS))
            continue;
        if (is_helm_hook(arena, document)) {
            VEC_ADD(arena, hooks, *document);
            continue;
        }
        if (text_is_empty(value_text(document->object, "metadata.name")))
            return error_set(err, "%s: this %s has no metadata.name, so it cannot be applied",
                             location_format(arena, document_location(document, NULL)),
                             value_text(document->object, "kind"));
        drop_placeholders(document);
        VEC_ADD(arena, selected, *document);
    }
    return true;
}

static void set_type(struct arena *arena, struct step *step, const struct resource *resource,
                     const char *namespace)
{
    step->resource = resource_copy(arena, resource);
    step->resource.version = api_version_version(step->ref.api_version);
    step->ref.namespace = resource->namespaced ? text_or(step->ref.namespace, namespace) : NULL;
}

bool step_find_type(struct arena *arena, struct step *step, const struct discovery *discovery,
                    const char *namespace)
{
    const char *version = api_version_version(step->ref.api_version);
    const struct resource *served =
        discovery_find_kind(discovery, step->group, version, step->ref.kind);
    if (!served)
        return false;
    set_type(arena, step, served, namespace);
    FOR_EACH (other, &discovery->resources)
        if (text_equal((*other)->plural, served->plural) &&
            text_equal((*other)->group, step->group))
            VEC_ADD(arena, &step->versions, text_copy(arena, (*other)->version));
    return true;
}

/* By "GROUP/KIND". */
static struct map crds_in(struct arena *arena, const struct documents *documents)
{
    struct map crds = {0};
    FOR_EACH (document, documents) {
        if (!document_is(document, &CRDS))
            continue;
        struct crd *crd = NEW(arena, struct crd);
        *crd = crd_from(arena, document->object);
        map_set(arena, &crds, object_key(arena, crd->resource.group, crd->resource.kind), crd);
    }
    return crds;
}

static struct step step_of(struct arena *arena, const struct document *document,
                           const struct map *crds, const struct discovery *discovery,
                           const char *namespace)
{
    struct step step = {.document = document, .ref = object_ref_of(arena, NULL, document->object)};
    step.group = api_version_group(arena, step.ref.api_version);
    step.is_custom = !group_is_built_in(step.group);
    step.crd = map_get(crds, object_key(arena, step.group, step.ref.kind));
    if (step.crd) {
        set_type(arena, &step, &step.crd->resource, namespace);
        FOR_EACH (version, &step.crd->versions)
            VEC_ADD(arena, &step.versions, version->name);
    } else {
        step_find_type(arena, &step, discovery, namespace);
    }
    if (document_is(document, &CRDS)) {
        struct crd *own = NEW(arena, struct crd);
        *own = crd_from(arena, document->object);
        step.crd = own;
    }
    return step;
}

const struct steps *bundle_named(const struct bundle *bundle, const char *name)
{
    static const struct steps none;
    const struct steps *named = map_get(&bundle->by_name, name);
    return named ? named : &none;
}

struct step *bundle_find(const struct bundle *bundle, const char *kind, const char *namespace,
                         const char *name)
{
    FOR_EACH (each, bundle_named(bundle, name)) {
        struct step *step = *each;
        if (step->is_custom || !text_equal(step->ref.kind, kind))
            continue;
        if (!step->ref.namespace || text_equal(step->ref.namespace, namespace))
            return step;
    }
    return NULL;
}

static void add_step(struct arena *arena, struct bundle *bundle, struct step *step)
{
    step->index = bundle->steps.count;
    VEC_ADD(arena, &bundle->steps, step);
    struct steps *named = MAP_ENSURE(arena, &bundle->by_name, step->ref.name, struct steps);
    VEC_ADD(arena, named, step);
}

static void replace_copy(struct arena *arena, struct step *earlier, struct step later,
                         struct findings *findings)
{
    if (!value_equal(earlier->document->object, later.document->object))
        step_finding(arena, findings, &OBJECT_REPEATED, &later,
                     "Another copy, at %s, differs from this one and is not applied.",
                     location_format(arena, document_location(earlier->document, NULL)));
    later.index = earlier->index;
    *earlier = later;
}

struct bundle bundle_of(struct arena *arena, const struct documents *documents,
                        const struct discovery *discovery, const char *namespace,
                        struct findings *findings)
{
    struct bundle bundle = {.namespace = namespace};
    struct map crds = crds_in(arena, documents);
    struct map seen = {0};
    FOR_EACH (document, documents) {
        struct step read = step_of(arena, document, &crds, discovery, namespace);
        const char *key = text_format(arena, "%s %s %s", read.group, read.ref.kind,
                                      object_key(arena, read.ref.namespace, read.ref.name));
        struct step *step = map_get(&seen, key);
        if (step) {
            replace_copy(arena, step, read, findings);
            continue;
        }
        step = NEW(arena, struct step);
        *step = read;
        map_set(arena, &seen, key, step);
        add_step(arena, &bundle, step);
    }
    return bundle;
}

void bundle_free(struct bundle *bundle)
{
    FOR_EACH (step, &bundle->steps)
        arena_free((*step)->progress.failure_arena);
}

unsigned bundle_waves(const struct bundle *bundle)
{
    return bundle->steps.count ? (*VEC_LAST(&bundle->steps))->wave : 0;
}

bool bundle_is_applied(const struct bundle *bundle)
{
    FOR_EACH (step, &bundle->steps)
        if ((*step)->progress.stage != STEP_APPLIED)
            return false;
    return true;
}

bool step_is(const struct step *step, const struct resource *resource)
{
    return text_equal(step->ref.kind, resource->kind) && text_equal(step->group, resource->group);
}

bool step_is_webhook_config(const struct step *step)
{
    return step_is(step, &MUTATING_WEBHOOKS) || step_is(step, &VALIDATING_WEBHOOKS);
}

bool step_is_in_first_wave(const struct step *step)
{
    return step_is(step, &NAMESPACES) || step_is(step, &CRDS);
}

const struct resource *step_workload_resource(const struct step *step)
{
    FOR_EACH_IN (resource, workload_resources)
        if (step_is(step, *resource))
            return *resource;
    return NULL;
}

const struct value *step_pod(const struct step *step)
{
    return pod_template_of(step->ref.kind, step->document->object);
}

const struct document *step_sample_pod(struct arena *arena, const struct step *step)
{
    const struct value *template = step_pod(step);
    struct value *pod = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, pod, "apiVersion", "v1");
    value_put_text(arena, pod, "kind", PODS.kind);
    struct value *metadata = value_put(arena, pod, "metadata", VALUE_OBJECT);
    value_put_text(arena, metadata, "name",
                   text_format(arena, "%s" SAMPLE_POD_SUFFIX, step->ref.name));
    value_put_text(arena, metadata, "namespace", step->ref.namespace);
    FOR_EACH_MEMBER (member, value_get(template, "metadata"))
        if (TEXT_IS(member->key, "labels", "annotations"))
            value_put_copy(arena, metadata, member->key, member);
    value_put_copy(arena, pod, "spec", value_get(template, "spec"));

    struct document *document = NEW(arena, struct document);
    *document = *step->document;
    document->object = pod;
    return document;
}

struct arena *step_clear_failure(struct step *step)
{
    struct step_progress *progress = &step->progress;
    arena_free(progress->failure_arena);
    progress->failure_arena = arena_new();
    progress->failure = (struct findings){0};
    return progress->failure_arena;
}

struct finding *step_finding(struct arena *arena, struct findings *findings,
                             const struct finding_type *type, const struct step *step,
                             const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding *finding = finding_vadd(arena, findings, type, step->ref, format, arguments);
    va_end(arguments);
    finding->location = document_location(step->document, NULL);
    return finding;
}
