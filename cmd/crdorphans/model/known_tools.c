#include "cmd/crdorphans/model/known_tools.h"

#include <string.h>

static const struct general_tool general_tools[] = {
    {"argocd", "argoproj.io", "app"},
    {"fluxcd/helm-controller", "fluxcd.io"},
    {"fluxcd/kustomize-controller", "fluxcd.io"},
    {"kube-state-metrics"},
    {"operator-framework/olm", "operators.coreos.com"},
    {"velero", "velero.io"},
};

static const struct platform {
    const char *domain, *name;
} platforms[] = {
    {"acn.azure.com", "AKS"},
    {"eks.amazonaws.com", "EKS"},
    {"k8s.aws", "EKS"},
    {"cloud.google.com", "GKE"},
    {"gke.io", "GKE"},
    {"helm.cattle.io", "k3s or RKE2"},
    {"k3s.cattle.io", "k3s or RKE2"},
};

/* Whether `name` is `end`, or has it after a separator. */
static bool ends_in(const char *name, char separator, const char *end)
{
    if (!end || !text_ends_with(name, end))
        return false;
    size_t before = strlen(name) - strlen(end);
    return !before || name[before - 1] == separator;
}

static const char *image_repository(struct arena *arena, const char *image)
{
    char *repository = text_copy(arena, text_before(arena, image, "@"));
    char *colon = strrchr(repository, ':');
    if (colon && !strchr(colon, '/'))
        *colon = '\0';
    return repository;
}

const struct general_tool *general_tool_of(struct arena *arena, const struct value *pod)
{
    const struct value *container = value_first(value_at(pod, "spec.containers"), VALUE_ARRAY);
    const char *repository = image_repository(arena, text_or(value_text(container, "image"), ""));
    FOR_EACH_IN (tool, general_tools)
        if (ends_in(repository, '/', tool->image))
            return tool;
    return NULL;
}

bool general_tool_serves(const struct general_tool *tool, const struct resource *type)
{
    return ends_in(type->group, '.', tool->group) &&
           text_starts_with(type->plural, text_or(tool->prefix, ""));
}

const char *platform_that_serves(const char *group)
{
    FOR_EACH_IN (platform, platforms)
        if (ends_in(group, '.', platform->domain))
            return platform->name;
    return NULL;
}
