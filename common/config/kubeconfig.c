#include "common/config/kubeconfig.h"

#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/data/json.h"
#include "common/data/source.h"
#include "common/data/yaml.h"

/* kubectl refuses a field of the wrong type. Ignoring one could connect as someone else. */
static const struct {
    const char *name;
    enum value_type type;
} typed_fields[] = {
    {"server", VALUE_STRING},
    {"insecure-skip-tls-verify", VALUE_BOOL},
    {"disable-compression", VALUE_BOOL},
    {"token", VALUE_STRING},
    {"namespace", VALUE_STRING},
    {"as", VALUE_STRING},
    {"as-groups", VALUE_ARRAY},
    {"as-user-extra", VALUE_OBJECT},
    {"exec", VALUE_OBJECT},
    {"auth-provider", VALUE_OBJECT},
};

static bool check_type(const char *path, const struct value *value, const char *what,
                       enum value_type type, struct error *err)
{
    static const char *const names[] = {"null",     "true or false", "a number",
                                        "a string", "a list",        "a mapping"};
    if (!value || value->type == type || value->type == VALUE_NULL)
        return true;
    return error_set(err, "%s:%u: %s must be %s", path, value->span->line, what, names[type]);
}

static bool check_entry(const char *path, const struct value *item, const char *noun,
                        struct error *err)
{
    const struct value *fields = value_get(item, noun);
    if (!check_type(path, item, "each entry", VALUE_OBJECT, err))
        return false;
    if (!check_type(path, fields, noun, VALUE_OBJECT, err))
        return false;
    FOR_EACH_IN (field, typed_fields)
        if (!check_type(path, value_get(fields, field->name), field->name, field->type, err))
            return false;
    return true;
}

static bool add_entries(struct arena *arena, const char *path, const struct value *root,
                        const char *noun, struct map *entries, struct error *err)
{
    const char *section = text_format(arena, "%ss", noun);
    if (!check_type(path, value_get(root, section), section, VALUE_ARRAY, err))
        return false;
    struct map in_this_file = {0};
    FOR_EACH_ITEM (item, value_get(root, section)) {
        if (!check_entry(path, item, noun, err))
            return false;
        struct kubeconfig_entry *entry = NEW(arena, struct kubeconfig_entry);
        entry->name = text_or(value_text(item, "name"), "");
        entry->fields = value_get(item, noun);
        entry->location = (struct location){.file = path, .line = item->span->line};
        if (!map_add_key(arena, &in_this_file, entry->name))
            return error_set(err, "%s:%u: there is already a %s named '%s' in this file", path,
                             item->span->line, noun, entry->name);
        if (!map_has(entries, entry->name))
            map_set(arena, entries, entry->name, entry);
    }
    return true;
}

struct value *settings_read(struct arena *arena, const char *path, struct error *err)
{
    static const struct read_options options = {.positions = true};
    struct buf raw;
    if (!file_read(arena, path, MAX_CONFIG_BYTES, &raw, err))
        return NULL;
    const struct source *source = source_decode(arena, path, buf_text(&raw), raw.length, err);
    if (!source)
        return NULL;

    struct cursor cursor = cursor_over(path, source->text, source->length);
    if (!check_value_count(&cursor, err))
        return NULL;
    uint32_t ignored_document;
    struct value *root = json_read(arena, &cursor, &options, err);
    if (!root)
        root = yaml_read(arena, &cursor, &options, &ignored_document, err);
    if (!root)
        return NULL;
    if (!check_type(path, root, "the file", VALUE_OBJECT, err))
        return NULL;
    return root;
}

static bool add_file(struct arena *arena, const char *path, struct kubeconfig *config,
                     struct error *err)
{
    const struct value *root = settings_read(arena, path, err);
    if (!root)
        return false;
    if (!TEXT_IS(value_text(root, "kind"), "", "Config"))
        return error_set(err, "%s:%u: its kind is '%s', not 'Config'", path,
                         value_get(root, "kind")->span->line, value_text(root, "kind"));
    VEC_ADD(arena, &config->files, path);
    config->current_context = text_or(config->current_context, value_text(root, "current-context"));
    if (!add_entries(arena, path, root, "cluster", &config->clusters, err))
        return false;
    if (!add_entries(arena, path, root, "user", &config->users, err))
        return false;
    return add_entries(arena, path, root, "context", &config->contexts, err);
}

static struct strings default_paths(struct arena *arena)
{
    struct strings listed = strings_split(arena, getenv("KUBECONFIG"), ':');
    struct strings paths = {0};
    FOR_EACH (path, &listed)
        if (**path)
            strings_add_once(arena, &paths, *path);
    if (!listed.count)
        VEC_ADD(arena, &paths, path_join(arena, text_or(getenv("HOME"), "."), ".kube/config"));
    return paths;
}

bool kubeconfig_load(struct arena *arena, const char *path, struct kubeconfig *config,
                     struct error *err)
{
    *config = (struct kubeconfig){0};
    bool required = !text_is_empty(path);
    if (required)
        VEC_ADD(arena, &config->searched, path);
    else
        config->searched = default_paths(arena);

    FOR_EACH (candidate, &config->searched) {
        if (!required && !file_exists(*candidate))
            continue;
        if (!add_file(arena, *candidate, config, err))
            return error_wrap(err, "bad kubeconfig");
    }
    return true;
}

struct strings kubeconfig_names(struct arena *arena, const struct map *entries)
{
    struct strings names = {0};
    FOR_EACH (entry, entries)
        if (*entry->key)
            VEC_ADD(arena, &names, entry->key);
    return names;
}

const char *kubeconfig_path(struct arena *arena, const struct kubeconfig_entry *entry,
                            const char *field)
{
    const char *path = value_text(entry->fields, field);
    if (text_is_empty(path))
        return NULL;
    const char *directory = path_directory(arena, entry->location.file);
    /* kubectl goes up by name, so not into the parent of a symlink's target. */
    for (;;) {
        bool can_go_up = !TEXT_IS(path_name(directory), "", ".", "..");
        if (can_go_up && text_starts_with(path, "../"))
            directory = path_directory(arena, directory);
        else if (!text_starts_with(path, "./"))
            break;
        path += strcspn(path, "/");
        path += strspn(path, "/");
    }
    return path_join(arena, directory, path);
}
