#include "cmd/crdorphans/model/gitops.h"

#include "cmd/crdorphans/model/installers.h"
#include "common/base/buf.h"

#define KUSTOMIZE_GROUP "kustomize.toolkit.fluxcd.io"
#define ARGO_FINALIZER "resources-finalizer.argocd.argoproj.io"

/* An id is NAMESPACE_NAME_GROUP_KIND, in which two underscores stand for a colon in the name. */
static void add_flux_entry(struct arena *arena, struct inventory *inventory, const char *id)
{
    struct strings parts = strings_split(arena, text_or(id, ""), '_');
    if (parts.count < 4)
        return;
    struct buf name = buf_new(arena);
    for (size_t i = 1; i < parts.count - 2; i++)
        buf_add(&name, text_or(parts.items[i], ":"));
    struct inventory_entry entry = {
        .group = parts.items[parts.count - 2],
        .kind = parts.items[parts.count - 1],
        .namespace = parts.items[0],
        .name = buf_text(&name),
    };
    VEC_ADD(arena, inventory, entry);
}

static bool read_kustomization(struct arena *arena, const struct value *object,
                               struct inventory *inventory)
{
    if (value_is_true(object, "spec.suspend") || value_at(object, "spec.kubeConfig"))
        return false;
    const char *policy = text_or(value_text(object, "spec.deletionPolicy"), "MirrorPrune");
    if (text_equal(policy, "Orphan"))
        return false;
    if (text_equal(policy, "MirrorPrune") && !value_is_true(object, "spec.prune"))
        return false;
    FOR_EACH_ITEM (entry, value_at(object, "status.inventory.entries"))
        add_flux_entry(arena, inventory, value_text(entry, "id"));
    return true;
}

static const char *wanted_release_name(struct arena *arena, const struct value *helm_release)
{
    const char *given = value_text(helm_release, "spec.releaseName");
    const char *target = value_text(helm_release, "spec.targetNamespace");
    const char *name = text_or(value_text(helm_release, "metadata.name"), "");
    if (!text_is_empty(given))
        return given;
    return text_is_empty(target) ? name : text_format(arena, "%s-%s", target, name);
}

/* The status says what is installed, which is what Flux uninstalls even if the spec has moved on.
 */
const char *flux_release_key(struct arena *arena, const struct value *helm_release)
{
    if (value_at(helm_release, "spec.kubeConfig"))
        return NULL;
    const struct value *latest = value_first(value_at(helm_release, "status.history"), VALUE_ARRAY);
    const char *name =
        text_or(value_text(latest, "name"), wanted_release_name(arena, helm_release));
    const char *wanted = text_or(value_text(helm_release, "spec.storageNamespace"),
                                 value_text(helm_release, "metadata.namespace"));
    const char *namespace = text_or(value_text(helm_release, "status.storageNamespace"), wanted);
    return text_format(arena, "%s/%s", text_or(namespace, ""), name);
}

static bool read_helm_release(struct arena *arena, const struct value *object,
                              struct inventory *inventory)
{
    const char *key = flux_release_key(arena, object);
    if (!key || value_is_true(object, "spec.suspend"))
        return false;
    inventory->release_namespace = text_before(arena, key, "/");
    inventory->release_name = text_after(key, "/");
    return true;
}

static bool has_argo_finalizer(const struct value *application)
{
    FOR_EACH_ITEM (finalizer, value_at(application, "metadata.finalizers"))
        if (text_starts_with(finalizer->text, ARGO_FINALIZER))
            return true;
    return false;
}

static bool read_application(struct arena *arena, const struct value *object,
                             struct inventory *inventory)
{
    const struct value *destination = value_at(object, "spec.destination");
    bool is_here =
        text_starts_with(value_text(destination, "server"), "https://kubernetes.default.svc") ||
        text_equal(value_text(destination, "name"), "in-cluster");
    if (!is_here || !has_argo_finalizer(object))
        return false;
    FOR_EACH_ITEM (resource, value_at(object, "status.resources")) {
        struct inventory_entry entry = {
            .group = text_or(value_text_copy(arena, resource, "group"), ""),
            .kind = value_text_copy(arena, resource, "kind"),
            .namespace = value_text_copy(arena, resource, "namespace"),
            .name = value_text_copy(arena, resource, "name"),
        };
        if (entry.kind && entry.name)
            VEC_ADD(arena, inventory, entry);
    }
    return true;
}

static const struct tool {
    const char *group, *kind;
    bool (*read)(struct arena *arena, const struct value *object, struct inventory *inventory);
    const char *reason;
} tools[] = {
    [GITOPS_KUSTOMIZATION] = {KUSTOMIZE_GROUP, "Kustomization", read_kustomization,
                              "Flux prunes it with its Kustomization"},
    [GITOPS_HELM_RELEASE] = {FLUX_HELM_GROUP, FLUX_HELM_KIND, read_helm_release,
                             "Flux uninstalls its release"},
    [GITOPS_APPLICATION] = {"argoproj.io", "Application", read_application,
                            "Argo CD deletes it with its Application"},
};

static const struct tool *tool_of(const struct resource *type)
{
    FOR_EACH_IN (tool, tools)
        if (text_equal(type->kind, tool->kind) && text_equal(type->group, tool->group))
            return tool;
    return NULL;
}

bool type_has_inventory(const struct resource *type)
{
    return tool_of(type) != NULL;
}

struct inventory *inventory_from(struct arena *arena, const struct resource *type,
                                 const struct value *object)
{
    const struct tool *tool = tool_of(type);
    if (!tool)
        return NULL;
    struct inventory *inventory = NEW(arena, struct inventory);
    inventory->tool = (enum gitops_tool)(tool - tools);
    inventory->key = object_key(arena, value_text(object, "metadata.namespace"),
                                text_or(value_text(object, "metadata.name"), ""));
    return tool->read(arena, object, inventory) ? inventory : NULL;
}

static bool is_disabled(const struct value *object, const char *key)
{
    return text_equal_ignoring_case(object_annotation(object, key), "disabled") ||
           text_equal_ignoring_case(object_label(object, key), "disabled");
}

struct gitops_marks *gitops_marks_from(struct arena *arena, const struct value *object)
{
    const char *name = object_label(object, KUSTOMIZE_GROUP "/name");
    bool flux_keeps =
        is_disabled(object, FLUX_OPT_OUT.key) || is_disabled(object, KUSTOMIZE_GROUP "/reconcile");
    bool argo_keeps = text_contains(object_annotation(object, ARGO_OPT_OUT.key), "Delete=false") ||
                      text_equal(object_annotation(object, HELM_OPT_OUT.key), HELM_OPT_OUT.value);
    if (!name && !flux_keeps && !argo_keeps)
        return NULL;
    struct gitops_marks *marks = NEW(arena, struct gitops_marks);
    marks->flux_keeps = flux_keeps;
    marks->argo_keeps = argo_keeps;
    if (name)
        marks->kustomization =
            object_key(arena, object_label(object, KUSTOMIZE_GROUP "/namespace"), name);
    return marks;
}

const char *inventory_spares(const struct inventory *inventory, const char *kind,
                             const struct gitops_marks *marks)
{
    if (inventory->tool == GITOPS_APPLICATION) {
        if (text_equal(kind, CRDS.kind))
            return "Argo CD deletes no CRD with an Application";
        return marks && marks->argo_keeps ? "it is marked for Argo CD to keep" : NULL;
    }
    if (inventory->tool != GITOPS_KUSTOMIZATION || !marks)
        return NULL;
    if (marks->flux_keeps)
        return "it is marked for Flux to keep";
    if (marks->kustomization && !text_equal(marks->kustomization, inventory->key))
        return "another Kustomization has taken it over";
    return NULL;
}

const char *inventory_reason(const struct inventory *inventory)
{
    return tools[inventory->tool].reason;
}
