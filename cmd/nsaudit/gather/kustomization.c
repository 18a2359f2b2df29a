#include "cmd/nsaudit/gather/kustomization.h"

#include "cmd/nsaudit/gather/render.h"
#include "cmd/nsaudit/gather/tree.h"
#include "common/base/file.h"
#include "common/base/limits.h"

#include <string.h>

/* The keys, at any depth, whose text is a path or a URL. Kustomize ignores their case. */
static const char *const PATH_KEYS[] = {
    "resources",  "bases",        "components", "crds",    "configurations",
    "generators", "transformers", "validators", "patches", "patchesstrategicmerge",
    "path",       "files",        "envs",       "env",     NULL,
};

/* The keys under which any key may stand. */
static const char *const FREE_KEYS[] = {
    "metadata", "labels", "commonlabels", "annotations", "commonannotations", NULL,
};

/* The configuration of one of Kustomize's own plugins can name URLs too. */
static bool configures_fetch(const char *text)
{
    for (const char *rest = text; (rest = text_after(rest, "apiVersion"));)
        if (text_starts_with(rest + strspn(rest, "\"': "), "builtin"))
            return text_contains(text, "://");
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
};

static void set_must_fetch(struct kustomize_inputs *inputs, const char *file)
{
    inputs->remote = file;
    inputs->must_fetch = true;
}

static void add_entry(struct listing *listing, const char *key, const char *entry)
{
    struct arena *arena = listing->reader->arena;
    if (configures_fetch(entry))
        set_must_fetch(listing->own, listing->file);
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
        listing->own->outside = listing->file;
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

static bool file_configures_fetch(const char *path)
{
    struct arena *scratch = arena_new();
    struct error ignored;
    const struct source *source = source_read(scratch, path, MAX_INPUT_BYTES, &ignored);
    bool fetches = source && configures_fetch(source->text);
    arena_free(scratch);
    return fetches;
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
    struct value *kustomization = yaml_file_read(arena, file);
    if (kustomization_drop_remote(arena, kustomization))
        own->remote = file;
    list_entries(&listing, NULL, kustomization);
    if (!file && file_configures_fetch(open_path))
        set_must_fetch(own, open_path);
    return own;
}

void kustomize_inputs_add(struct kustomization_reader *reader, const char *path,
                          struct kustomize_inputs *inputs)
{
    if (!map_add_key(reader->arena, &inputs->paths, path))
        return;
    const struct kustomize_inputs *own = named_by(reader, path);
    inputs->remote = text_or(inputs->remote, own->remote);
    inputs->outside = text_or(inputs->outside, own->outside);
    if (own->must_fetch)
        inputs->must_fetch = true;
    FOR_EACH (entry, &own->paths)
        kustomize_inputs_add(reader, entry->key, inputs);
}
