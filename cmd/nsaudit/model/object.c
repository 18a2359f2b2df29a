#include "cmd/nsaudit/model/object.h"

#include "cmd/nsaudit/model/extract.h"
#include "cmd/nsaudit/model/reference_table.h"
#include "common/model/resource.h"

const char *const UNREAD_FIELDS[] = {SKIP_SCHEMAS, SKIP_MANAGED_FIELDS, NULL};

bool object_is(const struct object *object, const char *kind)
{
    return text_equal(object->id.kind, kind);
}

static bool has_directory(const char *path, const char *directory)
{
    while (path && !text_starts_with(path, directory))
        path = text_after(path, "/");
    return path != NULL;
}

bool object_is_from_crds_file(const struct object *object)
{
    const char *path = object->document ? object->document->source->name : NULL;
    return has_directory(path, "crds/") && !has_directory(path, "templates/");
}

bool object_is_under_crds(const struct object *object)
{
    const char *within = object->template;
    while (text_starts_with(within = text_after(within, "/"), "charts/"))
        within = text_after(within, "/");
    return object->from_crds_directory || text_starts_with(within, "crds/");
}

static void read_pods(struct arena *arena, struct object *object, const struct value *body)
{
    const char *path = pod_template_path(object->id.kind, body);
    if (!path)
        return;
    const struct value *pod = *path ? value_at(body, path) : body;
    const char *account =
        text_or(value_text(pod, "spec.serviceAccountName"), value_text(pod, "spec.serviceAccount"));
    object->runs_pods = true;
    object->pod_labels = labels_from(arena, value_at(pod, "metadata.labels"));
    object->uses_default_account = text_equal(text_or(account, "default"), "default");
}

static void read_product(struct arena *arena, struct object *object, const struct value *body)
{
    const struct product *product = product_of(object->id.kind);
    if (!product)
        return;
    const char *named = product->path ? value_text_copy(arena, body, product->path) : NULL;
    object->product_kind = product->kind;
    object->product_name = text_or(named, text_or(product->name, object->id.name));
}

static bool is_copied(const struct value *body)
{
    const char *const paths[] = {"metadata.annotations", "spec.secretTemplate.annotations"};
    FOR_EACH_IN (path, paths)
        FOR_EACH_MEMBER (annotation, value_at(body, *path))
            if (asks_for_copies(annotation->key))
                return true;
    return false;
}

struct object *object_read_identity(struct arena *arena, struct object_ref id,
                                    const struct value *body)
{
    struct object *object = NEW(arena, struct object);
    object->id = object_ref_copy(arena, id);
    object->group = api_version_group(arena, object->id.api_version);
    object->labels = labels_from(arena, value_at(body, "metadata.labels"));
    object->is_copied = is_copied(body);
    object->is_alias = object_is(object, "Service") && value_text(body, "spec.externalName");
    object->holds_data =
        object_is(object, "PersistentVolumeClaim") || value_at(body, "spec.volumeClaimTemplates");
    read_pods(arena, object, body);
    read_product(arena, object, body);

    struct step root = {.value = body}, metadata = step_into(&root, "metadata"),
                namespace = step_into(&metadata, "namespace");
    object->namespace_site = site_at(arena, &namespace);
    return object;
}

void object_read_references(struct arena *arena, struct object *object, const struct value *body)
{
    if (value_text(body, "roleRef.name"))
        object->role = text_format(arena, "%s/%s", text_or(value_text(body, "roleRef.kind"), ""),
                                   value_text(body, "roleRef.name"));
    object->policy = value_text_copy(arena, body, "spec.policyName");
    bool is_crd = object_is(object, "CustomResourceDefinition");
    object->defined_kind =
        value_text_copy(arena, body, is_crd ? "spec.names.kind" : "spec.paramKind.kind");
    object->defines_cluster_wide = is_crd && text_equal(value_text(body, "spec.scope"), "Cluster");
    references_collect(arena, object, body);
}
