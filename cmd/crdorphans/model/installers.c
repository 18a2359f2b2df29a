#include "cmd/crdorphans/model/installers.h"

#include <string.h>

const struct opt_out HELM_OPT_OUT = {
    .tool = "Helm", .key = HELM_RESOURCE_POLICY_ANNOTATION, .value = "keep"};
const struct opt_out FLUX_OPT_OUT = {
    .tool = "Flux",
    .key = FLUX_PRUNE_ANNOTATION,
    .value = "disabled",
};
const struct opt_out ARGO_OPT_OUT = {
    .tool = "Argo CD",
    .key = "argocd.argoproj.io/sync-options",
    .value = "Prune=false,Delete=false",
    .is_list = true,
};
const struct opt_out KAPP_OPT_OUT = {
    .tool = "kapp",
    .key = "kapp.k14s.io/delete-strategy",
    .value = "orphan",
};

/* Each key is that of a label or an annotation. One that ends in a slash has the name after it. */
static const struct sign {
    const char *title, *name_key, *namespace_key;
    const struct opt_out *opt_out;
    bool reconciles;
} signs[] = {
    {"Helm release", HELM_RELEASE_NAME_ANNOTATION, HELM_RELEASE_NAMESPACE_ANNOTATION},
    {"Flux HelmRelease", "helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace", NULL,
     true},
    {"Flux Kustomization", "kustomize.toolkit.fluxcd.io/name",
     "kustomize.toolkit.fluxcd.io/namespace", &FLUX_OPT_OUT, true},
    {"Argo CD Application", "argocd.argoproj.io/tracking-id", NULL, &ARGO_OPT_OUT, true},
    {"Argo CD Application", "argocd.argoproj.io/instance", NULL, &ARGO_OPT_OUT, true},
    {"kapp app", "kapp.k14s.io/app", NULL, &KAPP_OPT_OUT},
    {"OLM ClusterExtension", "olm.operatorframework.io/owner-name", NULL, NULL, true},
    {"OLM ClusterServiceVersion", "olm.owner", "olm.owner.namespace", NULL, true},
    {"OLM operator", "operators.coreos.com/", NULL, NULL, true},
};

static const char *read_sign(const struct value *object, const char *key)
{
    if (!text_ends_with(key, "/"))
        return text_or(object_annotation(object, key), object_label(object, key));
    FOR_EACH_MEMBER (label, value_at(object, "metadata.labels"))
        if (text_starts_with(label->key, key))
            return label->key + strlen(key);
    return NULL;
}

static bool is_written_by_argo(const struct value *object)
{
    FOR_EACH_ITEM (entry, value_at(object, "metadata.managedFields"))
        if (text_starts_with(value_text(entry, "manager"), "argocd-"))
            return true;
    return false;
}

static struct installer argo_installer(const char *name)
{
    return (struct installer){.name = name, .opt_out = &ARGO_OPT_OUT, .reconciles = true};
}

struct installers installers_of(struct arena *arena, const struct value *object)
{
    struct installers installers = {0};
    bool has_argo = false;
    FOR_EACH_IN (sign, signs) {
        const char *name = read_sign(object, sign->name_key);
        if (text_is_empty(name))
            continue;
        if (sign->opt_out == &ARGO_OPT_OUT) {
            if (has_argo)
                continue;
            has_argo = true;
        }
        /* A tracking id is APPLICATION:GROUP/KIND:NAMESPACE/NAME. */
        name = object_key(arena, read_sign(object, sign->namespace_key),
                          text_before(arena, name, ":"));
        struct installer installer = {
            .name = text_format(arena, "%s %s", sign->title, name),
            .opt_out = sign->opt_out,
            .reconciles = sign->reconciles,
        };
        VEC_ADD(arena, &installers, installer);
    }
    if (!has_argo && is_written_by_argo(object))
        VEC_ADD(arena, &installers, argo_installer("Argo CD"));
    return installers;
}

struct installer installer_of_application(struct arena *arena, const struct value *application)
{
    const char *name = object_key(arena, value_text(application, "metadata.namespace"),
                                  value_text(application, "metadata.name"));
    return argo_installer(text_format(arena, "Argo CD Application %s", name));
}

void installers_describe(struct arena *arena, const struct installers *installers,
                         struct strings *lines)
{
    FOR_EACH (installer, installers)
        VEC_ADD(arena, lines, text_format(arena, "installed by %s", installer->name));
}
