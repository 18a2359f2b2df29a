#include "cmd/nsaudit/model/object.h"

#include "cmd/nsaudit/model/reference_table.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/base/file.h"
#include "common/model/helm.h"
#include "common/model/pod_template.h"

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
    const char *path = object->file.document ? object->file.document->source->name : NULL;
    return has_directory(path, "crds/") && !has_directory(path, "templates/");
}

bool object_is_under_crds(const struct object *object)
{
    return object->live.from_crds_directory || helm_source_is_in_crds(object->file.template);
}

static void read_pods(struct arena *arena, struct object *object, const struct value *body)
{
    const struct value *pod = pod_template_of(object->id.kind, body);
    if (!pod)
        return;
    object->runs_pods = true;
    object->pod_labels = labels_from(arena, value_at(pod, "metadata.labels"));
    object->account = text_copy(arena, pod_service_account(pod));
}

static void read_role(struct arena *arena, struct object *object, const struct value *body)
{
    const struct value *rules = value_get(body, "rules");
    bool awaits_rules = value_get(body, "aggregationRule") && !value_text(body, "metadata.uid");
    object->rbac.has_all_rules = rules && !awaits_rules;
    /* Unlike role_from, this keeps the rules for single objects, as a lock's often is. */
    FOR_EACH_ITEM (item, rules) {
        struct role_rule rule = {
            .groups = value_strings(arena, item, "apiGroups"),
            .resources = value_strings(arena, item, "resources"),
            .verbs = value_strings(arena, item, "verbs"),
        };
        VEC_ADD(arena, &object->rbac.rules, rule);
    }
}

static void read_binding(struct arena *arena, struct object *object, const struct value *body)
{
    if (!value_text(body, "roleRef.name"))
        return;
    object->role = text_format(arena, "%s/%s", text_or(value_text(body, "roleRef.kind"), ""),
                               value_text(body, "roleRef.name"));
    object->rbac.accounts = role_binding_from(arena, body, "").accounts;
    FOR_EACH_ITEM (subject, value_get(body, "subjects")) {
        const char *name = value_text(subject, "name");
        if (text_starts_with(name, "system:serviceaccounts") ||
            text_equal(name, "system:authenticated"))
            object->rbac.binds_groups = true;
    }
}

static void read_generated(struct arena *arena, struct object *object, const struct value *body)
{
    const struct generated_object *generated = generated_object_of(object->id.kind);
    if (!generated)
        return;
    object->generated_kind = generated->kind;
    const struct value *named = generated->path ? value_at(body, generated->path) : NULL;
    FOR_EACH_ITEM (item, named)
        VEC_ADD(arena, &object->generated_names, value_text_copy(arena, item, "name"));
    if (object->generated_names.count)
        return;
    const char *name = text_copy(arena, value_scalar(named));
    VEC_ADD(arena, &object->generated_names,
            text_or(name, text_or(generated->name, object->id.name)));
}

static void read_chart(struct arena *arena, struct object *object, const struct value *body)
{
    static const struct {
        const char *kind, *chart, *namespace;
    } installers[] = {
        {"HelmRelease", "spec.chart", "spec.targetNamespace"},
        {"HelmRelease", "spec.chartRef", "spec.targetNamespace"},
        {"Application", "spec.source.chart", "spec.destination.namespace"},
        {"Application", "spec.sources", "spec.destination.namespace"},
    };
    FOR_EACH_IN (row, installers) {
        if (object_is(object, row->kind) && value_at(body, row->chart)) {
            object->installs_chart = true;
            object->chart_namespace = value_text_copy(arena, body, row->namespace);
        }
    }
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
    read_generated(arena, object, body);
    read_chart(arena, object, body);
    read_binding(arena, object, body);
    if (TEXT_IS(object->id.kind, "Role", "ClusterRole"))
        read_role(arena, object, body);

    struct step root = {.value = body};
    struct step metadata = step_into(&root, "metadata");
    struct step namespace = step_into(&metadata, "namespace");
    object->namespace_field = field_at(arena, &namespace);
    return object;
}

static void add_program(struct arena *arena, struct object *object, const char *path)
{
    const char *name = path_name(text_or(path, ""));
    name = text_copy_bytes(arena, name, strcspn(name, ":@"));
    if (*name && !is_common_program(name))
        strings_add_once(arena, &object->live.programs, name);
}

/* A pod, Job or ReplicaSet runs the programs of its owner, which would then count twice. */
static bool repeats_owner(const struct object *object)
{
    if (object_is(object, "ReplicaSet"))
        return true;
    return object->live.has_owner && !text_equal(object->group, "apps");
}

static void read_programs(struct arena *arena, struct object *object, const struct value *body)
{
    if (repeats_owner(object))
        return;
    FOR_EACH_ITEM (container, value_at(pod_template_of(object->id.kind, body), "spec.containers")) {
        const struct value *command = value_first(value_get(container, "command"), VALUE_ARRAY);
        add_program(arena, object, value_scalar(command));
        add_program(arena, object, value_text(container, "image"));
    }
}

/* A controller adds its finalizer to what others have made, wherever that is. */
static bool sets_only_finalizers(const struct value *entry)
{
    const struct value *fields = value_get(entry, "fieldsV1");
    const struct value *metadata = value_get(fields, "f:metadata");
    return value_count(fields) == 1 && value_count(metadata) == 1 &&
           value_get(metadata, "f:finalizers");
}

void object_read_managers(struct arena *arena, struct object *object, const struct value *body)
{
    read_programs(arena, object, body);
    if (object->live.has_owner || object->install || !object->id.namespace)
        return;
    FOR_EACH_ITEM (entry, value_at(body, "metadata.managedFields")) {
        const char *manager = value_text(entry, "manager");
        if (manager && !value_text(entry, "subresource") && !sets_only_finalizers(entry))
            strings_add_once(arena, &object->live.field_managers, text_copy(arena, manager));
    }
}
