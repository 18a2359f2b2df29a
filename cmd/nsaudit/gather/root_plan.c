#include "cmd/nsaudit/gather/root_plan.h"

#include "cmd/nsaudit/gather/tree.h"
#include "cmd/nsaudit/gather/yaml_file.h"
#include "common/base/escape.h"
#include "common/base/file.h"
#include "common/data/renderer.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>

static struct found_root *new_root(const struct inventory *inventory, const char *path,
                                   const char *namespace)
{
    struct found_root *found = NEW(inventory->arena, struct found_root);
    found->path = path;
    found->root.namespace = namespace;
    found->root.boundary = inventory->tree->real_top;
    return found;
}

static void set_state(struct found_root *found, enum root_state state, const char *why)
{
    found->state = state;
    found->why = why;
}

/* It is a directory or an archive, which git usually ignores, so the tree is not asked. */
static bool has_dependency(struct arena *arena, const char *chart, const char *name)
{
    DIR *charts = opendir(path_join(arena, chart, "charts"));
    if (!charts)
        return false;
    const struct dirent *entry = readdir(charts);
    while (entry && !text_starts_with(entry->d_name, name))
        entry = readdir(charts);
    bool is_there = entry != NULL;
    closedir(charts);
    return is_there;
}

static void plan_chart(const struct inventory *inventory, struct found_root *found)
{
    static const char *const manifests[] = {"Chart.yaml", "requirements.yaml"};
    struct arena *arena = inventory->arena;
    const char *chart = tree_open_path(arena, inventory->tree, found->path);
    found->root.chart = chart;
    found->root.namespace = text_or(found->root.namespace, MADE_UP_NAMESPACE);
    VEC_ADD(arena, &found->reads, found->path);
    FOR_EACH_IN (manifest, manifests) {
        const struct value *settings = yaml_file_read(arena, path_join(arena, chart, *manifest));
        FOR_EACH_ITEM (dependency, value_get(settings, "dependencies")) {
            const char *name = text_or(value_text(dependency, "name"), "");
            if (has_dependency(arena, chart, name))
                continue;
            set_state(found, ROOT_NOT_OPENED,
                      text_format(arena, "It needs the chart %s, which is not in charts/.", name));
            found->command = shell_command(arena, "helm dependency build %s", chart);
        }
    }
    /* Helm follows every link in a chart. */
    const char *link = tree_stray_link(arena, inventory->tree, found->path);
    if (link)
        set_state(found, ROOT_FAILED,
                  text_format(arena, "The link %s leads out of the repository, or in a circle.",
                              tree_open_path(arena, inventory->tree, link)));
}

static void add_value_files(const struct inventory *inventory, struct found_root *found)
{
    struct arena *arena = inventory->arena;
    const struct helm_inputs *helm = &found->delivery->helm;
    FOR_EACH (file, &helm->value_files) {
        const char *path = tree_resolve(arena, inventory->tree, ".", *file).path;
        if (path) {
            VEC_ADD(arena, &found->reads, path);
            VEC_ADD(arena, &found->root.arguments, "-f");
            VEC_ADD(arena, &found->root.arguments, tree_open_path(arena, inventory->tree, path));
        } else if (!helm->ignores_missing_files) {
            set_state(found, ROOT_NOT_OPENED,
                      text_format(arena, "Its values file %s is not in this repository.",
                                  path_name(text_before(arena, *file, "?"))));
        }
    }
}

static void plan_kustomization(struct inventory *inventory, struct found_root *found,
                               const struct strings *resources)
{
    struct arena *arena = inventory->arena;
    const char *directory = tree_open_path(arena, inventory->tree, found->path);
    found->root.kustomization = directory;
    struct kustomize_inputs inputs = {0};
    FOR_EACH (resource, resources)
        kustomize_inputs_add(&inventory->reader, *resource, &inputs);
    FOR_EACH (input, &inputs.paths)
        VEC_ADD(arena, &found->reads, input->key);

    if (inputs.refusal) {
        set_state(found, ROOT_FAILED, inputs.refusal);
    } else if (inputs.remote) {
        found->lacks_remote_parts = true;
        set_state(found, inputs.must_fetch ? ROOT_NOT_OPENED : ROOT_READ,
                  text_format(arena, "%s names a remote resource or a chart.", inputs.remote));
        if (kustomization_file(arena, directory))
            found->command =
                shell_command(arena, "kubectl nsaudit -k %s -- --enable-helm", directory);
    }
}

static void take_documents(const struct inventory *inventory, struct found_root *found,
                           const struct strings *files)
{
    found->reads = *files;
    FOR_EACH (path, files) {
        const struct manifest_file *file = map_get(&inventory->manifests, *path);
        FOR_EACH (document, &file->documents)
            VEC_ADD(inventory->arena, &found->root.documents, *document);
    }
}

struct found_root *plan_directory(struct inventory *inventory, const char *path,
                                  const char *namespace)
{
    struct found_root *found = new_root(inventory, path, namespace);
    if (inventory_is_chart(inventory, path))
        plan_chart(inventory, found);
    else
        plan_kustomization(inventory, found, &(struct strings){.items = &path, .count = 1});
    return found;
}

struct found_root *plan_files(struct inventory *inventory, const char *path,
                              const struct strings *files, const char *namespace)
{
    struct found_root *found = new_root(inventory, path, namespace);
    take_documents(inventory, found, files);
    return found;
}

/* One glob, or several as "{a,b}". */
static bool matches_any(struct arena *arena, const char *globs, const char *path)
{
    const char *inside = *globs == '{' ? text_between(arena, globs, "{", "}") : NULL;
    struct strings each = strings_split(arena, text_or(inside, globs), ',');
    FOR_EACH (glob, &each)
        if (fnmatch(*glob, path, 0) == 0)
            return true;
    return false;
}

static bool is_taken(struct arena *arena, const struct found_root *found, const char *path)
{
    const struct delivery *delivery = found->delivery;
    const char *inside = text_equal(found->path, ".") ? path : path + strlen(found->path) + 1;
    if (!text_is_empty(delivery->exclude) && matches_any(arena, delivery->exclude, inside))
        return false;
    return text_is_empty(delivery->include) || matches_any(arena, delivery->include, inside);
}

/* Flux takes every manifest below the directory, and each kustomization as a whole. */
static void list_resources(const struct inventory *inventory, const struct found_root *found,
                           const char *path, struct strings *resources)
{
    struct arena *arena = inventory->arena;
    bool is_flux = found->delivery->tool == FLUX_KUSTOMIZATION;
    if (is_flux && inventory_is_kustomization(inventory, path)) {
        VEC_ADD(arena, resources, path);
        return;
    }
    const struct directory *directory = map_get(&inventory->tree->directories, path);
    FOR_EACH (name, &directory->files) {
        const struct manifest_file *file = map_get(&inventory->manifests, *name);
        if (file && !file->failure && is_taken(arena, found, *name))
            VEC_ADD(arena, resources, *name);
    }
    if (is_flux || found->delivery->recurses)
        FOR_EACH (child, &directory->directories)
            list_resources(inventory, found, *child, resources);
}

static bool needs_kustomize(const struct inventory *inventory, const struct delivery *delivery,
                            const struct strings *resources)
{
    FOR_EACH (resource, resources)
        if (!map_has(&inventory->manifests, *resource))
            return true;
    bool changes_objects = value_count(delivery->overlay) || delivery->variables.is_used;
    return changes_objects && delivery->tool == FLUX_KUSTOMIZATION;
}

static void plan_manifests(struct inventory *inventory, struct found_root *found)
{
    struct arena *arena = inventory->arena;
    const struct delivery *delivery = found->delivery;
    struct strings resources = {0};
    if (inventory_is_kustomization(inventory, found->path))
        VEC_ADD(arena, &resources, found->path);
    else
        list_resources(inventory, found, found->path, &resources);
    if (!resources.count) {
        set_state(found, ROOT_NOT_OPENED, "It holds no chart, kustomization or manifest.");
        return;
    }
    if (!needs_kustomize(inventory, delivery, &resources)) {
        take_documents(inventory, found, &resources);
        return;
    }

    found->resources = resources;
    FOR_EACH_ITEM (entry, value_get(delivery->overlay, "components")) {
        const char *name = text_or(value_scalar(entry), "");
        const char *component = tree_resolve(arena, inventory->tree, found->path, name).path;
        if (!component) {
            set_state(found, ROOT_NOT_OPENED, "One of its components is not in this repository.");
            return;
        }
        VEC_ADD(arena, &found->components, component);
    }
    struct strings all = {0};
    FOR_EACH (resource, &resources)
        VEC_ADD(arena, &all, *resource);
    FOR_EACH (component, &found->components)
        VEC_ADD(arena, &all, *component);
    FOR_EACH (path, &all)
        VEC_ADD(arena, &found->root.resources, tree_open_path(arena, inventory->tree, *path));
    plan_kustomization(inventory, found, &all);
}

static const char *why_elsewhere(struct arena *arena, const struct delivery *delivery)
{
    if (delivery->chart)
        return text_format(arena, "The chart %s is not in this repository.", delivery->chart);
    return text_format(arena, "The path %s of its source was not found in this repository.",
                       text_or(delivery->path, "."));
}

struct found_root *plan_delivery(struct inventory *inventory, const struct delivery *delivery,
                                 const char *path)
{
    struct found_root *found = new_root(inventory, path, delivery->namespace);
    found->delivery = delivery;

    if (!path) {
        set_state(found, ROOT_NOT_OPENED, why_elsewhere(inventory->arena, delivery));
        return found;
    }
    bool prefers_kustomize =
        delivery->tool == FLUX_KUSTOMIZATION || inventory_is_kustomization(inventory, path);
    bool is_chart = inventory_is_chart(inventory, path) && !prefers_kustomize;
    if (is_chart || delivery->tool == FLUX_HELM_RELEASE) {
        plan_chart(inventory, found);
        add_value_files(inventory, found);
    } else {
        plan_manifests(inventory, found);
    }
    return found;
}
