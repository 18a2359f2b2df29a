#include "cmd/nsaudit/gather/tree.h"

#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/process.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

struct lister {
    struct arena *arena;
    struct tree *tree;
    const struct strings *excludes;
    struct map ignored;
    struct error *err;
};

const char *tree_open_path(struct arena *arena, const struct tree *tree, const char *path)
{
    if (text_equal(path, "."))
        return tree->top;
    /* A renderer would take a leading dash for a flag. */
    if (text_equal(tree->top, ".") && *path != '-')
        return path;
    return path_join(arena, tree->top, path);
}

struct resolved_path tree_resolve(struct arena *arena, const struct tree *tree, const char *from,
                                  const char *path)
{
    char real[PATH_MAX];
    if (!realpath(path_join(arena, path_join(arena, tree->real_top, from), path), real))
        return (struct resolved_path){0};
    if (text_equal(real, tree->real_top))
        return (struct resolved_path){.path = "."};
    const char *prefix = text_format(arena, "%s/", tree->real_top);
    if (!text_starts_with(real, prefix))
        return (struct resolved_path){.is_outside = true};
    return (struct resolved_path){.path = text_copy(arena, real + strlen(prefix))};
}

/* `followed` maps a link to itself while the search is below it, and to NULL afterwards. */
static const char *stray_link_below(struct arena *arena, const struct tree *tree,
                                    const char *directory, struct map *followed)
{
    const char *prefix = tree_child(arena, directory, "");
    FOR_EACH (link, &tree->links) {
        if (!text_starts_with(*link, prefix))
            continue;
        struct resolved_path target = tree_resolve(arena, tree, ".", *link);
        if (target.is_outside || map_get(followed, *link))
            return *link;
        if (!target.path || map_has(followed, *link))
            continue;
        map_set(arena, followed, *link, text_copy(arena, *link));
        const char *stray = stray_link_below(arena, tree, target.path, followed);
        if (stray)
            return stray;
        map_set(arena, followed, *link, NULL);
    }
    return NULL;
}

const char *tree_stray_link(struct arena *arena, const struct tree *tree, const char *directory)
{
    return stray_link_below(arena, tree, directory, &(struct map){0});
}

/*
 * Outside a work tree git fails, and ignores nothing. A repository's fsmonitor is a program, and a
 * partial clone would fetch a .gitignore that it lacks.
 */
static struct map ask_git_what_it_ignores(struct arena *arena, const char *top)
{
    const char *words[] = {
        "git", "-c",       "core.fsmonitor=false", "-C",          top,        "ls-files",
        "-z",  "--others", "--exclude-standard",   "--directory", "--ignored"};
    struct process git = {
        .arguments = {.items = words, .count = COUNT_OF(words)},
        .discard_stderr = true,
        .output_limit = MAX_INPUT_BYTES,
    };
    VEC_ADD(arena, &git.environment, "GIT_ALLOW_PROTOCOL=none");
    struct map ignored = {0};
    struct error err;
    if (!process_run(arena, &git, &err))
        return ignored;
    const char *paths = buf_text(&git.output);
    for (const char *path = paths; path < paths + git.output.length; path += strlen(path) + 1)
        map_set(arena, &ignored, path, NULL);
    return ignored;
}

/* `path` ends with a slash if it is a directory's. */
static bool is_excluded(const struct lister *lister, const char *path)
{
    const char *forms[] = {path, text_format(lister->arena, "./%s", path), path_name(path)};
    FOR_EACH (glob, lister->excludes)
        FOR_EACH_IN (form, forms)
            if (fnmatch(*glob, *form, 0) == 0)
                return true;
    return map_has(&lister->ignored, path);
}

static void add_entry(struct lister *lister, struct directory *directory, const char *path)
{
    struct arena *arena = lister->arena;
    struct tree *tree = lister->tree;
    const char *open_path = tree_open_path(arena, tree, path);
    struct stat status = {0};
    lstat(open_path, &status);
    bool is_directory = S_ISDIR(status.st_mode);
    bool is_link = S_ISLNK(status.st_mode);
    if (is_link && tree_resolve(arena, tree, ".", path).path)
        stat(open_path, &status);

    bool is_wanted = !is_excluded(lister, path);
    if (is_wanted && S_ISREG(status.st_mode))
        VEC_ADD(arena, &directory->files, path);
    else if (is_wanted && is_directory && !is_excluded(lister, text_format(arena, "%s/", path)))
        VEC_ADD(arena, &directory->directories, path);
    else
        VEC_ADD(arena, &tree->left_out, path);
    if (is_wanted && is_link && !S_ISREG(status.st_mode))
        VEC_ADD(arena, &tree->links, path);
}

static bool list_directory(struct lister *lister, const char *path)
{
    struct arena *arena = lister->arena;
    const char *open_path = tree_open_path(arena, lister->tree, path);
    DIR *stream = opendir(open_path);
    if (!stream)
        return error_set(lister->err, "cannot read %s: %s", open_path, strerror(errno));
    struct strings entries = {0};
    for (const struct dirent *entry; (entry = readdir(stream));)
        if (!TEXT_IS(entry->d_name, ".", "..", ".git"))
            VEC_ADD(arena, &entries, tree_child(arena, path, text_copy(arena, entry->d_name)));
    closedir(stream);
    strings_sort(&entries);

    struct directory *directory = NEW(arena, struct directory);
    map_set(arena, &lister->tree->directories, path, directory);
    FOR_EACH (entry, &entries)
        add_entry(lister, directory, *entry);
    FOR_EACH (child, &directory->directories)
        if (!list_directory(lister, *child))
            return false;
    return true;
}

bool tree_list(struct arena *arena, const char *top, const struct strings *excludes,
               struct tree *tree, struct error *err)
{
    char real[PATH_MAX];
    if (!realpath(top, real))
        return error_set(err, "cannot read %s: %s", top, strerror(errno));
    *tree = (struct tree){.top = top, .real_top = text_copy(arena, real)};
    struct lister lister = {
        .arena = arena,
        .tree = tree,
        .excludes = excludes,
        .ignored = ask_git_what_it_ignores(arena, top),
        .err = err,
    };
    return list_directory(&lister, ".");
}
