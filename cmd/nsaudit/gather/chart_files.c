#include "cmd/nsaudit/gather/chart_files.h"

#include "cmd/nsaudit/gather/render.h"
#include "cmd/nsaudit/gather/scratch.h"
#include "cmd/nsaudit/gather/yaml_file.h"
#include "common/base/file.h"
#include "common/base/limits.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>

#define CHART_IN_COPY "chart"

/* Symbolic links can make a directory endless. */
enum {
    MOST_FILES = 10000,
    DEEPEST = 12
};

/* Helm names a subchart's files after its alias, but its directory has its real name. */
static const char *path_in_chart(struct arena *arena, const char *chart, const char *file)
{
    const char *path = path_join(arena, chart, file);
    if (file_exists(path) || !text_starts_with(file, "charts/"))
        return path;
    const char *rest = text_after(file, "/");
    const char *alias = text_before(arena, rest, "/");
    const struct value *dependencies =
        value_get(yaml_file_read(arena, path_join(arena, chart, "Chart.yaml")), "dependencies");
    const char *name = text_or(value_text(value_find(dependencies, "alias", alias), "name"), alias);
    return path_in_chart(arena, path_join(arena, chart, text_format(arena, "charts/%s", name)),
                         text_or(text_after(rest, "/"), ""));
}

const char *chart_file_of(struct arena *arena, const struct object *object)
{
    const char *file = text_after(object->file.template, "/");
    if (!file)
        return NULL;
    const char *path = path_in_chart(arena, object->file.root->chart, file);
    return file_exists(path) ? path : NULL;
}

static bool add_file(struct arena *arena, struct chart_copy *copy, const char *path,
                     const char *name)
{
    struct error ignored;
    struct chart_file file = {.name = name};
    if (copy->count >= MOST_FILES)
        return false;
    if (!file_read(arena, path, MAX_CONFIG_BYTES - copy->bytes, &file.content, &ignored))
        return false;
    copy->bytes += file.content.length;
    /* A mark in these would rename a chart, and an archive is no text. */
    if (!text_starts_with(path_name(name), "Chart.") && !text_ends_with(name, ".tgz"))
        file.source =
            source_decode(arena, path, buf_text(&file.content), file.content.length, &ignored);
    VEC_ADD(arena, copy, file);
    return true;
}

/* A schema could refuse a marked value. */
static int is_needed(const struct dirent *entry)
{
    return !TEXT_IS(entry->d_name, ".", "..", ".git", "values.schema.json");
}

static bool add_directory(struct arena *arena, struct chart_copy *copy, const char *directory,
                          const char *name, size_t depth)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, is_needed, alphasort);
    if (count < 0)
        return false;
    bool is_whole = depth < DEEPEST;
    for (int i = 0; i < count; i++) {
        const char *path = path_join(arena, directory, entries[i]->d_name);
        const char *inner = path_join(arena, name, entries[i]->d_name);
        if (is_whole && file_is_directory(path))
            is_whole = add_directory(arena, copy, path, inner, depth + 1);
        else if (is_whole && file_is_regular(path))
            is_whole = add_file(arena, copy, path, inner);
        free(entries[i]);
    }
    free(entries);
    return is_whole;
}

/* The values file that Helm's argument at `index` names, or NULL. */
static const char *values_file_at(const struct strings *arguments, size_t index)
{
    const char *word = arguments->items[index];
    if (text_starts_with(word, "--values=") || text_starts_with(word, "-f="))
        return text_after(word, "=");
    return index && TEXT_IS(arguments->items[index - 1], "-f", "--values") ? word : NULL;
}

static const char *values_name(struct arena *arena, size_t index)
{
    return text_format(arena, "values-%zu.yaml", index);
}

/* The audit of a repository writes inline values to files, which nobody can edit. */
static bool is_users_file(const struct root *root, const char *path)
{
    char real[PATH_MAX];
    if (!path || !file_is_regular(path) || !realpath(path, real))
        return false;
    return !root->boundary || text_starts_with(real, root->boundary);
}

bool chart_copy_read(struct arena *arena, const struct root *root, const struct strings *namespaces,
                     struct chart_copy *copy)
{
    *copy = (struct chart_copy){.root = root};
    if (!add_directory(arena, copy, root->chart, CHART_IN_COPY, 0))
        return false;
    for (size_t i = 0; i < root->arguments.count; i++) {
        const char *path = values_file_at(&root->arguments, i);
        if (!is_users_file(root, path))
            continue;
        if (!add_file(arena, copy, path, values_name(arena, i)))
            return false;
    }
    FOR_EACH (file, copy)
        if (file->source)
            marks_find(arena, file->source, namespaces, &copy->marks);
    return true;
}

static bool write_copy(struct arena *arena, const struct chart_copy *copy, struct range numbers,
                       struct scratch *scratch)
{
    struct error ignored;
    FOR_EACH (file, copy) {
        const char *bytes = buf_text(&file->content);
        size_t length = file->content.length;
        if (file->source) {
            bytes = marks_apply(arena, file->source, &copy->marks, numbers);
            length = strlen(bytes);
        }
        if (!scratch_write(arena, scratch, file->name, bytes, length, &ignored))
            return false;
    }
    return scratch->directory != NULL;
}

static struct root root_of_copy(struct arena *arena, const struct root *original,
                                const char *directory)
{
    struct root root = {
        .chart = path_join(arena, directory, CHART_IN_COPY),
        .release = original->release,
        .namespace = original->namespace,
    };
    for (size_t i = 0; i < original->arguments.count; i++) {
        const char *word = original->arguments.items[i];
        const char *values = values_file_at(&original->arguments, i);
        if (is_users_file(original, values))
            word = text_format(arena, "%.*s%s/%s", (int)(values - word), word, directory,
                               values_name(arena, i));
        /* The first render has fetched them. */
        if (!text_starts_with(word, "--dependency-update"))
            VEC_ADD(arena, &root.arguments, word);
    }
    return root;
}

static bool render_quietly(struct arena *arena, struct root *root)
{
    struct error ignored;
    struct process helm = root_renderer(arena, root);
    helm.inherit_stdin = false;
    helm.discard_stderr = true;
    const struct source *output = renderer_run(arena, &helm, "the marked chart", &ignored);
    if (!output)
        return false;
    return manifests_parse(arena, output, UNREAD_FIELDS, &root->documents, &ignored);
}

bool chart_copy_render(struct arena *arena, const struct chart_copy *copy, struct range numbers,
                       struct documents *documents)
{
    struct scratch scratch = {0};
    bool is_rendered = write_copy(arena, copy, numbers, &scratch);
    if (is_rendered) {
        struct root root = root_of_copy(arena, copy->root, scratch.directory);
        is_rendered = render_quietly(arena, &root);
        *documents = root.documents;
    }
    scratch_remove(&scratch);
    return is_rendered;
}
