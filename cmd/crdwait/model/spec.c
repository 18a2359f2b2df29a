#include "cmd/crdwait/model/spec.h"

#include "cmd/crdwait/model/crd_fix.h"
#include "common/model/helm.h"
#include "common/model/workload.h"

#include <string.h>

const char *const stage_names[] = {"established", "served", "admitted", "ready", "deleted", NULL};

static struct wanted_type *wanted_type_for(struct arena *arena, struct wait_spec *spec,
                                           const char *group, const char *kind, bool is_built_in)
{
    FOR_EACH (wanted, spec)
        if (text_equal(wanted->group, group) && text_equal(wanted->kind, kind) &&
            wanted->is_built_in == is_built_in)
            return wanted;
    VEC_ADD(arena, spec,
            (struct wanted_type){.group = group, .kind = kind, .is_built_in = is_built_in});
    return VEC_LAST(spec);
}

static bool refuse(struct arena *arena, const struct document *document, const char *problem,
                   struct error *err)
{
    return error_set(err, "%s: %s", location_format(arena, document_location(document, NULL)),
                     problem);
}

static bool is_complete(const struct crd *crd)
{
    bool has_names = *crd->name && *crd->resource.group && *crd->resource.kind;
    return has_names && crd->versions.count;
}

static bool add_crd(struct arena *arena, struct wait_spec *spec, const struct document *document,
                    struct error *err)
{
    struct crd crd = crd_from(arena, document->object);
    if (!text_equal(value_text(document->object, "apiVersion"), "apiextensions.k8s.io/v1"))
        return refuse(
            arena, document,
            "this CRD is not apiextensions.k8s.io/v1, the only form since Kubernetes 1.22", err);
    if (!is_complete(&crd))
        return refuse(arena, document,
                      "this CRD lacks its name, spec.group, spec.names.kind or spec.versions", err);

    /* Two CRDs may claim one kind. Each is awaited, so that the conflict is named. */
    struct wanted_type *wanted =
        wanted_type_for(arena, spec, crd.resource.group, crd.resource.kind, false);
    if (wanted->crd_document && !text_equal(wanted->crd_name, crd.name)) {
        VEC_ADD(arena, spec,
                (struct wanted_type){.group = crd.resource.group, .kind = crd.resource.kind});
        wanted = VEC_LAST(spec);
    }
    wanted->crd_document = document;
    wanted->crd_name = crd.name;
    return true;
}

static void add_object(struct arena *arena, struct wait_spec *spec, const struct document *document,
                       bool must_be_denied)
{
    const struct value *object = document->object;
    const char *api_version = value_text(object, "apiVersion");
    const char *group = api_version_group(arena, api_version);
    struct user_object user_object = {
        .object = object,
        .location = document_location(document, NULL),
        .version = api_version_version(api_version),
        .namespace = text_or(value_text(object, "metadata.namespace"), NULL),
        .must_be_denied = must_be_denied,
        .is_from_chart = chart_part_of(arena, document) != CHART_NONE,
    };
    bool is_built_in = group_is_built_in(group) && !must_be_denied;
    struct wanted_type *wanted =
        wanted_type_for(arena, spec, group, value_text(object, "kind"), is_built_in);
    VEC_ADD(arena, &wanted->user_objects, user_object);
}

void spec_add_object(struct arena *arena, struct wait_spec *spec, const struct document *document)
{
    add_object(arena, spec, document, false);
}

static bool add_user_object(struct arena *arena, struct wait_spec *spec,
                            const struct document *document, bool must_be_denied, struct error *err)
{
    const struct value *object = document->object;
    if (text_is_empty(text_or(value_text(object, "metadata.name"),
                              value_text(object, "metadata.generateName"))))
        return refuse(arena, document,
                      text_format(arena, "this %s has no metadata.name, so it cannot be applied",
                                  value_text(object, "kind")),
                      err);
    add_object(arena, spec, document, must_be_denied);
    return true;
}

static void add_config(struct arena *arena, struct wait_spec *spec, const struct document *document,
                       bool mutating)
{
    struct manifest_config config = {
        .config = webhook_config_from(arena, document->object, mutating),
        .location = document_location(document, NULL),
    };
    VEC_ADD(arena, &spec->configs, config);
}

/* What a built-in object says to expect of the cluster. */
static void add_install(struct arena *arena, struct wait_spec *spec,
                        const struct document *document)
{
    const char *name = value_text(document->object, "metadata.name");
    if (document_is(document, &MUTATING_WEBHOOKS))
        add_config(arena, spec, document, true);
    else if (document_is(document, &VALIDATING_WEBHOOKS))
        add_config(arena, spec, document, false);
    else
        VEC_ADD(arena, &spec->install, *document);
    if (document_is(document, &API_SERVICES) && name)
        VEC_ADD(arena, &spec->api_services,
                (struct wanted_api_service){.name = name, .document = document});
}

static bool add_document(struct arena *arena, struct wait_spec *spec,
                         const struct document *document, bool must_be_denied, struct error *err)
{
    const char *api_version = value_text(document->object, "apiVersion");
    const char *group = api_version_group(arena, api_version);
    if (!*group && !text_equal(api_version, "v1"))
        return refuse(arena, document,
                      text_format(arena, "the apiVersion '%s' is not GROUP/VERSION", api_version),
                      err);
    if (text_equal(group, "kustomize.config.k8s.io"))
        return refuse(arena, document, "this is a kustomization; give its directory with -k", err);
    /* A policy engine is best shown to be up by a built-in object that it refuses. */
    if (must_be_denied || !group_is_built_in(group))
        return add_user_object(arena, spec, document, must_be_denied, err);

    /* Helm deletes a hook before it creates it again, so an apply says nothing of it. */
    if (!object_annotation(document->object, HELM_HOOK_ANNOTATION))
        spec_add_object(arena, spec, document);
    if (document_is(document, &CRDS))
        return add_crd(arena, spec, document, err);
    add_install(arena, spec, document);
    return true;
}

bool spec_add_documents(struct arena *arena, struct wait_spec *spec,
                        const struct documents *documents, bool must_be_denied, struct error *err)
{
    FOR_EACH (document, documents)
        if (!add_document(arena, spec, document, must_be_denied, err))
            return false;
    return true;
}

bool spec_names_types(const struct wait_spec *spec)
{
    FOR_EACH (wanted, spec)
        if (!wanted->is_built_in)
            return true;
    FOR_EACH (api, &spec->api_services)
        if (!api->document)
            return true;
    return spec->selects_crds;
}

bool spec_has_crd_document(const struct wait_spec *spec)
{
    FOR_EACH (wanted, spec)
        if (wanted->crd_document)
            return true;
    return false;
}

static bool names_the_crd_type(const char *word)
{
    struct resource crds = CRDS;
    bool has_version;
    crds.short_names = (struct strings){.items = (const char *[]){"crd", "crds"}, .count = 2};
    return !strchr(word, '/') && resource_is_named(&crds, word, &has_version);
}

static bool looks_like_file(const char *name)
{
    return text_starts_with(name, "./") || text_ends_with(name, ".yaml") ||
           text_ends_with(name, ".yml") || text_ends_with(name, ".json");
}

static bool can_name_a_type(const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-.";
    if (!*name || *name == '.')
        return false;
    return strspn(name, allowed) == strlen(name);
}

static bool add_api_service(struct arena *arena, struct wait_spec *spec, const char *typed,
                            struct error *err)
{
    const char *name = text_after(typed, "/");
    if (!can_name_a_type(name) || !text_contains(name, "."))
        return error_set(err,
                         "'%s' is not the name of an APIService; write it like "
                         "apiservice/v1beta1.metrics.k8s.io",
                         typed);
    VEC_ADD(arena, &spec->api_services, (struct wanted_api_service){.name = name});
    return true;
}

bool spec_add_name(struct arena *arena, struct wait_spec *spec, const char *typed,
                   struct error *err)
{
    if (names_the_crd_type(typed)) /* as in "kubectl wait crd NAME" */
        return true;
    const char *type = text_before(arena, typed, "/");
    const char *name = typed;
    bool has_version;
    if (text_contains(typed, "/") && resource_is_named(&API_SERVICES, type, &has_version))
        return add_api_service(arena, spec, typed, err);
    if (names_the_crd_type(type))
        name = text_after(typed, "/");
    if (looks_like_file(name))
        return error_set(err, "'%s' looks like a file; put -f before it", typed);
    if (!can_name_a_type(name))
        return error_set(err,
                         "'%s' is not the name of a CRD; write it like widgets.example.com, "
                         "crd/widgets.example.com or Widget",
                         typed);
    VEC_ADD(arena, spec, (struct wanted_type){.typed = name});
    return true;
}

bool spec_add_controller(struct arena *arena, struct wait_spec *spec, const char *typed,
                         struct error *err)
{
    struct strings parts = strings_split(arena, typed, '/');
    const struct resource *resource = NULL;
    if (parts.count == 2 || parts.count == 3)
        resource = workload_resource(parts.items[parts.count - 2]);
    if (!resource || strings_contain(&parts, ""))
        return error_set(err,
                         "--controller takes [NAMESPACE/]KIND/NAME, where KIND is deployment, "
                         "statefulset or daemonset, not '%s'",
                         typed);
    struct named_workload named = {
        .resource = resource,
        .namespace = parts.count == 3 ? parts.items[0] : NULL,
        .name = *VEC_LAST(&parts),
    };
    VEC_ADD(arena, &spec->controllers, named);
    return true;
}
