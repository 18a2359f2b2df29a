#include "cmd/nsaudit/gather/scratch.h"

#include "common/base/file.h"
#include "common/base/text.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    OPEN_DIRECTORIES = 16
};

bool scratch_make(struct arena *arena, struct scratch *scratch, struct error *err)
{
    if (scratch->directory)
        return true;
    const char *parent = text_or(getenv("TMPDIR"), "/tmp");
    char *pattern = text_copy(arena, path_join(arena, parent, "nsaudit-XXXXXX"));
    char real[PATH_MAX];
    if (!mkdtemp(pattern) || !realpath(pattern, real))
        return error_set(err, "cannot make a directory in %s: %s", parent, strerror(errno));
    scratch->directory = text_copy(arena, real);
    return true;
}

static bool write_new_file(const char *path, const char *bytes, size_t length)
{
    FILE *file = fopen(path, "wx");
    if (!file)
        return false;
    bool is_whole = fwrite(bytes, 1, length, file) == length;
    bool is_closed = fclose(file) == 0;
    return is_whole && is_closed;
}

const char *scratch_write(struct arena *arena, struct scratch *scratch, const char *name,
                          const char *bytes, size_t length, struct error *err)
{
    if (!scratch_make(arena, scratch, err))
        return NULL;
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *parent = text_copy_bytes(arena, name, (size_t)(slash - name));
        mkdir(path_join(arena, scratch->directory, parent), S_IRWXU);
    }
    const char *path = path_join(arena, scratch->directory, name);
    if (write_new_file(path, bytes, length))
        return path;
    error_format(err, "cannot write %s: %s", path, strerror(errno));
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

void scratch_remove(struct scratch *scratch)
{
    if (scratch->directory)
        nftw(scratch->directory, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
    scratch->directory = NULL;
}
