/* Reads Flux's Kustomizations and HelmReleases. */
#include "cmd/nsaudit/model/delivery.h"
#include "common/data/json.h"

#include <string.h>

static const struct value *only_config_map(const struct documents *documents, const char *name)
{
    const struct value *found = NULL;
    FOR_EACH (document, documents) {
        const struct value *object = document->object;
        if (!text_equal(value_text(object, "kind"), "ConfigMap") ||
            !text_equal(value_text(object, "metadata.name"), name))
            continue;
        if (found)
            return NULL;
        found = object;
    }
    return found;
}

/* NULL for a Secret, which is never read. Of a name that repeats, each cluster has its own. */
static const struct value *data_of(const struct surroundings *around, const struct value *reference)
{
    if (!text_equal(value_text(reference, "kind"), "ConfigMap"))
        return NULL;
    const char *name = value_text(reference, "name");
    const struct value *found = only_config_map(around->beside, name);
    return value_get(found ? found : only_config_map(around->everywhere, name), "data");
}

static void add_variables(struct arena *arena, const struct value *data,
                          struct variables *variables)
{
    FOR_EACH_MEMBER (member, data)
        map_set(arena, &variables->values, member->key, text_copy(arena, value_scalar(member)));
}

static struct variables read_variables(const struct surroundings *around, const struct value *spec)
{
    struct variables variables = {.is_used = value_count(value_get(spec, "postBuild")) > 0};
    FOR_EACH_ITEM (reference, value_at(spec, "postBuild.substituteFrom")) {
        const struct value *data = data_of(around, reference);
        if (!data)
            variables.is_partial = true;
        add_variables(around->arena, data, &variables);
    }
    add_variables(around->arena, value_at(spec, "postBuild.substitute"), &variables);
    return variables;
}

static const char *without_dot(const char *path)
{
    while (text_starts_with(path, "./") || text_starts_with(path, "/"))
        path = text_after(path, "/");
    return text_equal(path, ".") ? "" : text_or(path, "");
}

/* An ArtifactGenerator copies all that is in "@repo/DIRECTORY" to "@artifact/PLACE/". */
static const char *path_before_copy(struct arena *arena, const struct value *artifact,
                                    const char *path)
{
    const char *inside = text_format(arena, "@artifact/%s/", without_dot(path));
    const char *found = NULL;
    FOR_EACH_ITEM (copy, value_get(artifact, "copy")) {
        const char *from = value_text(copy, "from");
        const char *to = value_text(copy, "to");
        if (!text_ends_with(from, "/**") || !text_ends_with(to, "/") ||
            !text_starts_with(inside, to))
            continue;
        const char *directory = text_before(arena, text_after(from, "/"), "**");
        found = text_format(arena, "./%s%s", directory, inside + strlen(to));
    }
    return found;
}

static const char *path_behind_artifact(const struct surroundings *around, const char *name,
                                        const char *path)
{
    const struct documents *const places[] = {around->beside, around->everywhere};
    FOR_EACH_IN (place, places) {
        FOR_EACH (document, *place) {
            const struct value *artifact =
                value_find(value_at(document->object, "spec.artifacts"), "name", name);
            const char *found = path_before_copy(around->arena, artifact, path);
            if (found)
                return found;
        }
    }
    return NULL;
}

/* Where the path is in the repository, or NULL if the source is of a kind that has no paths. */
static const char *path_in_source(const struct surroundings *around, const struct value *source,
                                  const char *path)
{
    const char *kind = value_text(source, "kind");
    if (text_equal(kind, "ExternalArtifact"))
        return path_behind_artifact(around, value_text(source, "name"), path);
    if (text_equal(kind, "HelmRepository"))
        return NULL;
    return text_or(without_dot(path), ".");
}

static const char *cluster_of(const struct value *spec)
{
    return text_or(value_text(spec, "kubeConfig.secretRef.name"),
                   value_text(spec, "kubeConfig.configMapRef.name"));
}

struct delivery flux_kustomization_read(const struct surroundings *around,
                                        const struct value *object)
{
    const struct value *spec = value_get(object, "spec");
    const char *namespace = value_text(spec, "targetNamespace");
    return (struct delivery){
        .tool = FLUX_KUSTOMIZATION,
        .source = value_text(spec, "sourceRef.name"),
        .path = path_in_source(around, value_get(spec, "sourceRef"), value_text(spec, "path")),
        .cluster = cluster_of(spec),
        .namespace = namespace,
        .overlay = overlay_from(around->arena, spec, namespace),
        .variables = read_variables(around, spec),
    };
}

static void read_values(const struct surroundings *around, const struct value *spec,
                        struct delivery *delivery)
{
    struct arena *arena = around->arena;
    struct helm_inputs *helm = &delivery->helm;
    helm->value_files = value_strings(arena, spec, "chart.spec.valuesFiles");
    helm->ignores_missing_files = value_is_true(spec, "chart.spec.ignoreMissingValuesFiles");
    FOR_EACH_ITEM (reference, value_get(spec, "valuesFrom")) {
        const char *key = text_or(value_text(reference, "valuesKey"), "values.yaml");
        const char *values = value_scalar(value_get(data_of(around, reference), key));
        if (values && !value_get(reference, "targetPath"))
            VEC_ADD(arena, &helm->values, values);
        else
            delivery->doubt = "Some of its values come from valuesFrom, and were not read.";
    }
    if (value_get(spec, "values"))
        VEC_ADD(arena, &helm->values, json_format(arena, value_get(spec, "values")));
}

static const char *release_of(struct arena *arena, const struct value *object)
{
    const char *name = value_text(object, "metadata.name");
    const char *target = value_text(object, "spec.targetNamespace");
    if (name && !text_is_empty(target))
        name = text_format(arena, "%s-%s", target, name);
    return text_or(value_text(object, "spec.releaseName"), name);
}

struct delivery flux_helm_release_read(const struct surroundings *around,
                                       const struct value *object)
{
    const struct value *spec = value_get(object, "spec");
    const struct value *chart = value_at(spec, "chart.spec");
    const struct value *source =
        chart ? value_get(chart, "sourceRef") : value_get(spec, "chartRef");
    const char *own_namespace =
        text_or(value_text(object, "metadata.namespace"), around->namespace);
    struct delivery delivery = {
        .tool = FLUX_HELM_RELEASE,
        .source = value_text(source, "name"),
        .chart = text_or(value_text(chart, "chart"), value_text(source, "name")),
        .cluster = cluster_of(spec),
        .namespace = text_or(value_text(spec, "targetNamespace"), own_namespace),
        .helm.release = release_of(around->arena, object),
    };
    if (chart || text_equal(value_text(source, "kind"), "ExternalArtifact"))
        delivery.path = path_in_source(around, source, value_text(chart, "chart"));
    if (!delivery.path)
        return delivery;
    read_values(around, spec, &delivery);
    if (value_count(value_get(spec, "postRenderers")))
        delivery.doubt = "Its HelmRelease has post-renderers, which were not run.";
    return delivery;
}
