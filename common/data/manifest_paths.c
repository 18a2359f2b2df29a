/* What a path after -f stands for: stdin, a URL, a directory, a file or a glob. */
#include "common/data/manifest.h"

#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/map.h"
#include "common/base/url_text.h"
#include "common/data/helm_progress.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>

struct walk {
    struct arena *arena;
    const struct manifest_options *options;
    struct documents *documents;
    struct map files_read; /* by their real paths */
    struct error *err;
};

static bool parse(struct walk *walk, const struct source *source)
{
    if (!source)
        return false;
    return manifests_parse(walk->arena, source, walk->options->skip, walk->documents, walk->err);
}

/* A file can be named twice. A hard link counts by itself, since replacing a file parts the two. */
static bool is_repeated(struct walk *walk, const char *path)
{
    char real[PATH_MAX];
    if (!file_is_regular(path) || !realpath(path, real))
        return false;
    return !map_add_key(walk->arena, &walk->files_read, text_copy(walk->arena, real));
}

static bool read_file(struct walk *walk, const char *path)
{
    if (is_repeated(walk, path))
        return true;
    return parse(walk, source_read(walk->arena, path, MAX_INPUT_BYTES, walk->err));
}

/* What is passed on to stdout must not hold Helm's progress, which kubectl would refuse. */
static bool read_stdin(struct walk *walk)
{
    const struct source *source = source_read(walk->arena, "-", MAX_INPUT_BYTES, walk->err);
    if (!source)
        return false;
    return parse(walk, helm_progress_remove(walk->arena, source, walk->err));
}

/* For a file that nobody named, and that is read only because it is in a directory. */
static bool read_found_file(struct walk *walk, const char *path)
{
    if (is_repeated(walk, path))
        return true;
    const struct source *source = source_read(walk->arena, path, MAX_INPUT_BYTES, walk->err);
    size_t count = walk->documents->count;
    if (parse(walk, source))
        return true;
    if (!source || !walk->options->skipped || resembles_manifest(source))
        return false;
    walk->documents->count = count;
    VEC_ADD(walk->arena, walk->options->skipped, path);
    return true;
}

static bool read_url(struct walk *walk, const char *url)
{
    const char *name = url_without_secrets(walk->arena, url);
    struct buf body = buf_with_limit(walk->arena, MAX_INPUT_BYTES);
    if (!walk->options->download)
        return error_set(walk->err, "%s is a URL; download it first", name);
    if (!walk->options->download(walk->arena, url, &body, walk->err))
        return error_wrap(walk->err, "cannot download %s", name);
    return parse(walk, source_decode(walk->arena, name, buf_text(&body), body.length, walk->err));
}

static bool list_directory(struct walk *walk, const char *path, struct strings *entries)
{
    DIR *directory = opendir(path);
    if (!directory)
        return error_set(walk->err, "cannot read %s: %s", path, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (!TEXT_IS(entry->d_name, ".", ".."))
            VEC_ADD(walk->arena, entries, path_join(walk->arena, path, entry->d_name));
    closedir(directory);
    strings_sort(entries);
    return true;
}

/* Like kubectl, follow no symlink to a directory. */
static bool is_real_directory(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return false;
    return S_ISDIR(status.st_mode);
}

static bool read_directory(struct walk *walk, const char *path);

static bool read_entry(struct walk *walk, const char *path)
{
    bool is_directory = is_real_directory(path);
    if (is_directory && walk->options->recursive)
        return read_directory(walk, path);
    if (!is_directory && TEXT_IS(strrchr(path, '.'), ".json", ".yaml", ".yml"))
        return read_found_file(walk, path);
    return true;
}

static bool read_directory(struct walk *walk, const char *path)
{
    struct strings entries = {0};
    if (!list_directory(walk, path, &entries))
        return false;
    FOR_EACH (entry, &entries)
        if (!read_entry(walk, *entry))
            return false;
    return true;
}

static bool read_existing(struct walk *walk, const char *path)
{
    return file_is_directory(path) ? read_directory(walk, path) : read_file(walk, path);
}

static bool read_glob(struct walk *walk, const char *pattern)
{
    glob_t matches = {0};
    /* With no match the pattern is read as a file, which gives the usual error. */
    bool read = glob(pattern, GLOB_NOCHECK, NULL, &matches) == 0;
    if (!read)
        error_format(walk->err, "cannot expand %s", pattern);
    for (size_t i = 0; read && i < matches.gl_pathc; i++)
        read = read_existing(walk, text_copy(walk->arena, matches.gl_pathv[i]));
    globfree(&matches);
    return read;
}

static bool read_path(struct walk *walk, const char *path)
{
    if (text_equal(path, "-"))
        return read_stdin(walk);
    if (text_starts_with(path, "http://") || text_starts_with(path, "https://"))
        return read_url(walk, path);
    if (file_exists(path))
        return read_existing(walk, path);
    if (text_contains(path, "://"))
        return error_set(walk->err, "cannot read %s: a URL must start with http:// or https://",
                         url_without_secrets(walk->arena, path));
    return read_glob(walk, path);
}

bool manifests_read(struct arena *arena, const struct strings *paths,
                    const struct manifest_options *options, struct documents *documents,
                    struct error *err)
{
    struct walk walk = {.arena = arena, .options = options, .documents = documents, .err = err};
    FOR_EACH (path, paths)
        if (!read_path(&walk, *path))
            return false;
    return true;
}
