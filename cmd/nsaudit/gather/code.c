/* Reads the program under each --source. */
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/gather/tree.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/signals.h"

struct code_reader {
    struct arena *arena;
    struct tree tree;
    struct code_files *files;
    struct map real_paths; /* two --source directories may overlap */
    size_t found;
    struct error err;
};

/* The end of the path by which Go would import the directory. */
static const char *import_suffix(const struct code_reader *reader, const char *directory)
{
    if (text_equal(directory, "."))
        directory = path_name(reader->tree.real_top);
    return text_format(reader->arena, "/%s", directory);
}

static bool read_file(struct code_reader *reader, const char *directory, const char *path)
{
    struct arena *arena = reader->arena;
    struct code_file file = {.language = language_of(path)};
    if (!file.language)
        return true;
    reader->found++;
    if (!map_add_key(arena, &reader->real_paths, path_join(arena, reader->tree.real_top, path)))
        return true;
    file.path = tree_open_path(arena, &reader->tree, path);
    file.directory = import_suffix(reader, directory);
    struct error err;
    const struct source *source = source_read(arena, file.path, MAX_INPUT_BYTES, &err);
    if (!source)
        return error_set(&reader->err, "%s; --exclude can leave the file out", err.message);
    file.text = source->text;
    VEC_ADD(arena, reader->files, file);
    return true;
}

static bool read_directory(struct code_reader *reader, const char *path)
{
    const struct directory *directory = map_get(&reader->tree.directories, path);
    FOR_EACH (file, &directory->files)
        if (!read_file(reader, path, *file))
            return false;
    FOR_EACH (child, &directory->directories) {
        if (is_beside_program(*child))
            continue;
        if (!read_directory(reader, *child))
            return false;
    }
    return true;
}

static bool read_source(struct code_reader *reader, const char *top, const struct strings *excludes)
{
    reader->found = 0;
    if (!tree_list(reader->arena, top, excludes, &reader->tree, &reader->err))
        return false;
    if (!read_directory(reader, "."))
        return false;
    if (!reader->found)
        return error_set(&reader->err,
                         "%s holds no Go, Python, Java, Rust or JavaScript besides tests", top);
    return true;
}

bool read_code(struct run *run, const struct audit_options *options, struct code_files *files)
{
    struct code_reader reader = {.arena = run->arena, .files = files};
    FOR_EACH (top, &options->sources) {
        if (read_source(&reader, *top, &options->excludes))
            continue;
        if (signal_received())
            return false;
        return run_fail(run, &BAD_INPUT, "%s", reader.err.message);
    }
    return true;
}
