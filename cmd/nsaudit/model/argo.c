/* Reads Argo CD's Applications. */
#include "cmd/nsaudit/model/delivery.h"
#include "common/data/json.h"

static const char *cluster_of(const struct value *destination)
{
    const char *cluster =
        text_or(value_text(destination, "server"), value_text(destination, "name"));
    if (text_starts_with(cluster, "https://kubernetes.default.svc") ||
        text_equal(cluster, "in-cluster"))
        return "";
    return text_or(cluster, "");
}

/* "$values/a.yaml" and "/a.yaml" start at the top of a repository, and others at the chart. */
static const char *value_file_path(struct arena *arena, const char *chart, const char *file)
{
    if (*file == '$' || *file == '/')
        return text_or(text_after(file, "/"), file);
    return text_format(arena, "%s/%s", text_or(chart, "."), file);
}

/* Helm cuts a value at each comma, unless it is a list in braces. */
static const char *parameter_flag(struct arena *arena, const struct value *parameter)
{
    const char *value = text_or(value_text(parameter, "value"), "");
    struct strings parts = strings_split(arena, value, ',');
    return text_format(arena, "--set%s=%s=%s",
                       value_is_true(parameter, "forceString") ? "-string" : "",
                       text_or(value_text(parameter, "name"), ""),
                       *value == '{' ? value : strings_join(arena, &parts, "\\,"));
}

static void read_helm(struct arena *arena, const struct value *helm, struct delivery *delivery)
{
    struct helm_inputs *inputs = &delivery->helm;
    struct strings files = value_strings(arena, helm, "valueFiles");
    FOR_EACH (file, &files)
        VEC_ADD(arena, &inputs->value_files, value_file_path(arena, delivery->path, *file));
    inputs->ignores_missing_files = value_is_true(helm, "ignoreMissingValueFiles");
    if (value_get(helm, "valuesObject"))
        VEC_ADD(arena, &inputs->values, json_format(arena, value_get(helm, "valuesObject")));
    else if (value_text(helm, "values"))
        VEC_ADD(arena, &inputs->values, value_text(helm, "values"));
    FOR_EACH_ITEM (parameter, value_get(helm, "parameters"))
        VEC_ADD(arena, &inputs->flags, parameter_flag(arena, parameter));
    if (value_is_true(helm, "skipCrds"))
        VEC_ADD(arena, &inputs->flags, "--include-crds=false");
    if (value_count(value_get(helm, "fileParameters")))
        delivery->doubt = "Some of its values come from fileParameters, and were not read.";
}

static void read_source(struct arena *arena, const struct value *application,
                        const struct value *source, struct deliveries *deliveries)
{
    const struct value *destination = value_at(application, "spec.destination");
    const char *forced_namespace = value_text(source, "kustomize.namespace");
    struct delivery delivery = {
        .tool = ARGO_APPLICATION,
        .source = value_text(source, "repoURL"),
        .path = value_text(source, "path"),
        .chart = value_text(source, "chart"),
        .cluster = cluster_of(destination),
        .namespace = text_or(forced_namespace, value_text(destination, "namespace")),
        .overlay = overlay_from(arena, value_get(source, "kustomize"), forced_namespace),
        .helm.release = text_or(value_text(source, "helm.releaseName"),
                                value_text(application, "metadata.name")),
        .recurses = value_is_true(source, "directory.recurse"),
        .include = value_text(source, "directory.include"),
        .exclude = value_text(source, "directory.exclude"),
    };
    /* Such a source only lends its files to another. */
    if (!delivery.path && !delivery.chart)
        return;
    if (delivery.chart)
        delivery.path = NULL;
    read_helm(arena, value_get(source, "helm"), &delivery);
    if (value_get(source, "plugin"))
        delivery.doubt = "Argo CD renders it with a plugin, which was not run.";
    else if (text_contains(json_format(arena, source), "{{"))
        delivery.doubt = "Its Application holds a template, which was not filled in.";
    VEC_ADD(arena, deliveries, delivery);
}

void argo_application_read(struct arena *arena, const struct value *application,
                           struct deliveries *deliveries)
{
    const struct value *sources = value_at(application, "spec.sources");
    FOR_EACH_ITEM (source, sources)
        read_source(arena, application, source, deliveries);
    if (!value_count(sources))
        read_source(arena, application, value_at(application, "spec.source"), deliveries);
}
