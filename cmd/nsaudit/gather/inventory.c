#include "cmd/nsaudit/gather/inventory.h"

#include "cmd/nsaudit/gather/tree.h"
#include "cmd/nsaudit/gather/yaml_file.h"
#include "cmd/nsaudit/model/object.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/signals.h"
#include "common/data/renderer.h"

#include <string.h>

static const char *open_path_of(const struct inventory *inventory, const char *path)
{
    return tree_open_path(inventory->arena, inventory->tree, path);
}

static const char *chart_file(const struct inventory *inventory, const char *directory)
{
    return open_path_of(inventory, tree_child(inventory->arena, directory, "Chart.yaml"));
}

bool inventory_is_chart(const struct inventory *inventory, const char *directory)
{
    return file_exists(chart_file(inventory, directory));
}

bool inventory_is_kustomization(const struct inventory *inventory, const char *directory)
{
    return kustomization_file(inventory->arena, open_path_of(inventory, directory)) != NULL;
}

static bool mentions_delivery(const struct inventory *inventory, const char *path)
{
    const struct directory *directory = map_get(&inventory->tree->directories, path);
    if (!directory)
        return false;
    FOR_EACH (file, &directory->files) {
        struct error ignored;
        const struct source *source = source_read(inventory->arena, open_path_of(inventory, *file),
                                                  MAX_INPUT_BYTES, &ignored);
        const char *text = source ? source->text : NULL;
        if (text_contains(text, "argoproj.io/v") || text_contains(text, "toolkit.fluxcd.io/v"))
            return true;
    }
    FOR_EACH (child, &directory->directories)
        if (mentions_delivery(inventory, *child))
            return true;
    return false;
}

bool chart_may_deliver(const struct inventory *inventory, const char *chart)
{
    return mentions_delivery(inventory, tree_child(inventory->arena, chart, "templates"));
}

/* The settings of kind, Skaffold, Talos and others have a kind too, but no name. */
static bool holds_objects(const struct documents *documents)
{
    FOR_EACH (document, documents) {
        const struct value *metadata = value_get(document->object, "metadata");
        if (value_get(metadata, "name") || value_get(metadata, "generateName"))
            return true;
    }
    return false;
}

static bool is_broken_manifest(const struct source *source)
{
    bool is_template = text_contains(source->text, "{{") || text_contains(source->text, "{%");
    return !is_template && text_contains(source->text, "metadata") && resembles_manifest(source);
}

/* NULL if the file is something else. */
static struct manifest_file *read_manifest(struct arena *arena, const char *path)
{
    struct manifest_file *file = NEW(arena, struct manifest_file);
    struct error err;
    const struct source *source = source_read(arena, path, MAX_INPUT_BYTES, &err);
    if (source) {
        if (!text_contains(source->text, "kind") && !text_contains(source->text, "apiVersion"))
            return NULL;
        if (manifests_parse(arena, source, UNREAD_FIELDS, &file->documents, &err))
            return holds_objects(&file->documents) ? file : NULL;
        if (!is_broken_manifest(source))
            return NULL;
    }
    *file = (struct manifest_file){.failure = text_copy(arena, err.message)};
    return file;
}

static void take_file(struct inventory *inventory, const char *path)
{
    struct arena *arena = inventory->arena;
    if (!TEXT_IS(strrchr(path, '.'), ".yaml", ".yml", ".json"))
        return;
    if (TEXT_IS(path_name(path), "kustomization.yaml", "kustomization.yml"))
        return;
    struct manifest_file *file = read_manifest(arena, open_path_of(inventory, path));
    if (!file) {
        VEC_ADD(arena, &inventory->other_files, path);
        return;
    }
    map_set(arena, &inventory->manifests, path, file);
    FOR_EACH (document, &file->documents)
        VEC_ADD(arena, &inventory->documents, *document);
}

static void take_kustomization(struct inventory *inventory, const char *path)
{
    struct arena *arena = inventory->arena;
    const char *file = kustomization_file(arena, open_path_of(inventory, path));
    if (!text_equal(value_text(yaml_file_read(arena, file), "kind"), "Component"))
        map_add_key(arena, &inventory->kustomizations, path);
    struct kustomize_inputs inputs = {0};
    kustomize_inputs_add(&inventory->reader, path, &inputs);
    FOR_EACH (input, &inputs.paths)
        if (!text_equal(input->key, path))
            map_add_key(arena, &inventory->included, input->key);
}

/* A repository that is itself a chart may hold other things beside the chart's own directories. */
static void take_directory(struct inventory *inventory, const char *path)
{
    struct arena *arena = inventory->arena;
    const struct directory *directory = map_get(&inventory->tree->directories, path);
    bool is_chart = inventory_is_chart(inventory, path);
    if (is_chart) {
        const struct value *chart = yaml_file_read(arena, chart_file(inventory, path));
        if (!text_equal(value_text(chart, "type"), "library"))
            map_add_key(arena, &inventory->charts, path);
    } else if (!signal_received()) {
        FOR_EACH (file, &directory->files)
            take_file(inventory, *file);
        if (inventory_is_kustomization(inventory, path))
            take_kustomization(inventory, path);
    }
    FOR_EACH (child, &directory->directories)
        if (!is_chart || !TEXT_IS(path_name(*child), "templates", "charts", "crds", "files", "ci"))
            take_directory(inventory, *child);
}

struct inventory *inventory_take(struct arena *arena, const struct tree *tree)
{
    struct inventory *inventory = NEW(arena, struct inventory);
    *inventory = (struct inventory){
        .arena = arena,
        .tree = tree,
        .reader = {.arena = arena, .tree = tree},
    };
    take_directory(inventory, ".");
    return inventory;
}
