#include "cmd/nsaudit/gather/kustomization.h"

#include "cmd/nsaudit/gather/tree.h"
#include "cmd/nsaudit/gather/yaml_file.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/data/renderer.h"
#include "common/data/yaml.h"

#include <string.h>

/* The keys, at any depth, whose text is a path or a URL. Kustomize ignores their case. */
static const char *const PATH_KEYS[] = {
    "resources",      "bases",        "components", "crds",    "configurations",
    "generators",     "transformers", "validators", "patches", "patchesstrategicmerge",
    "path",           "files",        "envs",       "env",     "paths",
    "targetfilepath", NULL,
};

/* The keys under which any key may stand. */
static const char *const FREE_KEYS[] = {
    "metadata", "labels", "commonlabels", "annotations", "commonannotations", "fieldspecs", NULL,
};

/* The configuration of one of Kustomize's own plugins names paths and URLs too. */
static bool configures_plugin(const char *text)
{
    for (const char *rest = text; (rest = text_after(rest, "apiVersion"));)
        if (text_starts_with(rest + strspn(rest, "\"': "), "builtin"))
            return true;
    return false;
}

/* A URL, "github.com/ORG/REPO" or "git@HOST:ORG/REPO". */
static bool is_remote(struct arena *arena, const char *entry)
{
    const char *start = text_lower(arena, text_before(arena, entry, "/"));
    return strpbrk(start, ":@") || text_equal(start, "github.com");
}

/* Such a path may lead back into the tree, but from a copy of the tree it would lead elsewhere. */
static bool climbs_out(struct arena *arena, const char *directory, const char *entry)
{
    struct strings parts = strings_split(arena, path_join(arena, directory, entry), '/');
    int depth = 0;
    FOR_EACH (part, &parts) {
        if (text_equal(*part, ".."))
            depth--;
        else if (!TEXT_IS(*part, "", "."))
            depth++;
        if (depth < 0)
            return true;
    }
    return false;
}

/* Returns whether there was any. */
static bool drop_remote_items(struct arena *arena, struct value *list)
{
    size_t count = value_count(list);
    FOR_EACH_ITEM (item, list)
        if (is_remote(arena, text_or(value_scalar(item), "")))
            value_remove_child(list, item);
    return value_count(list) < count;
}

bool kustomization_drop_remote(struct arena *arena, struct value *kustomization)
{
    static const char *const lists[] = {"resources", "bases", "components"};
    bool had_any = value_count(value_get(kustomization, "helmCharts")) > 0;
    value_remove(kustomization, "helmCharts");
    FOR_EACH_IN (list, lists)
        if (drop_remote_items(arena, value_get(kustomization, *list)))
            had_any = true;
    return had_any;
}

struct listing {
    struct kustomization_reader *reader;
    const char *directory, *file;
    struct kustomize_inputs *own;
    struct strings plugins; /* the texts that configure one, and are still to be listed */
};

static void set_must_fetch(struct kustomize_inputs *inputs, const char *file)
{
    inputs->remote = file;
    inputs->must_fetch = true;
}

static void refuse_outside(struct listing *listing)
{
    listing->own->refusal = text_format(
        listing->reader->arena, "%s leads to a path outside %s, which --repo does not read.",
        listing->file, listing->reader->tree->real_top);
}

static void add_entry(struct listing *listing, const char *key, const char *entry)
{
    struct arena *arena = listing->reader->arena;
    if (configures_plugin(entry))
        VEC_ADD(arena, &listing->plugins, entry);
    bool is_inline = strpbrk(entry, "\n{") || text_contains(entry, ": ");
    if (is_inline && !text_contains(text_before(arena, entry, " "), "://"))
        return;
    if (text_equal(key, "files"))
        entry = text_or(text_after(entry, "="), entry);
    struct resolved_path resolved =
        tree_resolve(arena, listing->reader->tree, listing->directory, entry);
    if (is_remote(arena, entry))
        set_must_fetch(listing->own, listing->file);
    else if (resolved.is_outside || climbs_out(arena, listing->directory, entry))
        refuse_outside(listing);
    else if (resolved.path)
        map_add_key(arena, &listing->own->paths, resolved.path);
}

static void list_entries(struct listing *listing, const char *key, const struct value *value)
{
    if (text_is_one_of(key, FREE_KEYS))
        return;
    if (value_is(value, VALUE_STRING) && text_is_one_of(key, PATH_KEYS))
        add_entry(listing, key, value->text);
    FOR_EACH_ITEM (item, value)
        list_entries(listing, key, item);
    FOR_EACH_MEMBER (member, value)
        list_entries(listing, text_lower(listing->reader->arena, member->key), member);
}

static void add_plugin_file(struct listing *listing, const char *path)
{
    struct arena *arena = listing->reader->arena;
    struct arena *scratch = arena_new();
    struct error ignored;
    const char *file = tree_open_path(scratch, listing->reader->tree, path);
    const struct source *source = source_read(scratch, file, MAX_INPUT_BYTES, &ignored);
    if (source && configures_plugin(source->text))
        VEC_ADD(arena, &listing->plugins, text_copy(arena, source->text));
    arena_free(scratch);
}

static void list_plugin(struct listing *listing, const char *text)
{
    struct arena *arena = listing->reader->arena;
    for (const char *rest = text; rest; rest = text_after(rest, "\n---")) {
        const char *document = text_before(arena, rest, "\n---");
        struct cursor cursor = cursor_over("", document, strlen(document));
        struct error ignored;
        uint32_t next_line;
        const struct value *plugin =
            yaml_read(arena, &cursor, &(struct read_options){0}, &next_line, &ignored);
        if ((!plugin || next_line) && text_contains(document, "://"))
            set_must_fetch(listing->own, listing->file);
        list_entries(listing, NULL, plugin);
    }
}

static void list_plugins(struct listing *listing)
{
    FOR_EACH (path, &listing->own->paths)
        add_plugin_file(listing, path->key);
    /* Kustomize takes no plugin from another plugin, so what is added from here on is not one. */
    struct strings plugins = listing->plugins;
    listing->plugins = (struct strings){0};
    FOR_EACH (text, &plugins)
        list_plugin(listing, *text);
}

/* Kustomize may understand a file that we cannot, and then nobody knows what it would fetch. */
static void list_kustomization(struct listing *listing)
{
    struct arena *arena = listing->reader->arena;
    const char *name = path_name(listing->file);
    if (tree_resolve(arena, listing->reader->tree, listing->directory, name).is_outside) {
        refuse_outside(listing);
        return;
    }
    struct error err;
    struct value *kustomization = yaml_file_parse(arena, listing->file, &err);
    if (!kustomization)
        listing->own->refusal = text_copy(arena, err.message);
    if (kustomization_drop_remote(arena, kustomization))
        listing->own->remote = listing->file;
    list_entries(listing, NULL, kustomization);
    list_plugins(listing);
}

static const struct kustomize_inputs *named_by(struct kustomization_reader *reader,
                                               const char *path)
{
    struct arena *arena = reader->arena;
    struct kustomize_inputs *own = map_get(&reader->inputs, path);
    if (own)
        return own;
    own = NEW(arena, struct kustomize_inputs);
    map_set(arena, &reader->inputs, path, own);
    const char *open_path = tree_open_path(arena, reader->tree, path);
    const char *file = kustomization_file(arena, open_path);
    struct listing listing = {.reader = reader, .directory = path, .file = file, .own = own};
    if (file)
        list_kustomization(&listing);
    return own;
}

void kustomize_inputs_add(struct kustomization_reader *reader, const char *path,
                          struct kustomize_inputs *inputs)
{
    if (!map_add_key(reader->arena, &inputs->paths, path))
        return;
    const struct kustomize_inputs *own = named_by(reader, path);
    inputs->remote = text_or(inputs->remote, own->remote);
    inputs->refusal = text_or(inputs->refusal, own->refusal);
    if (own->must_fetch)
        inputs->must_fetch = true;
    FOR_EACH (entry, &own->paths)
        kustomize_inputs_add(reader, entry->key, inputs);
}
