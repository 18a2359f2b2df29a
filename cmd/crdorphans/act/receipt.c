/*
 * Remembers that a rescue has finished. The cluster cannot tell: a CRD that was deleted since looks
 * like a CRD whose rescue was killed between letting it go and creating it again.
 */
#include "cmd/crdorphans/act/rescue.h"
#include "common/base/escape.h"
#include "common/base/file.h"

#include <sys/stat.h>

/* NULL for a user without a home directory. */
static const char *state_directory(struct arena *arena)
{
    const char *state = getenv("XDG_STATE_HOME");
    if (!text_is_empty(state))
        return state;
    const char *home = getenv("HOME");
    return text_is_empty(home) ? NULL : path_join(arena, home, ".local/state");
}

static const char *receipt_path(const struct backup *backup)
{
    struct arena *arena = backup->arena;
    const char *directory = state_directory(arena);
    if (!directory)
        return NULL;
    struct buf name = buf_new(arena);
    buf_add(&name, "kubectl-crdorphans/finished-");
    buf_add_url_part(&name, backup->id);
    return path_join(arena, directory, buf_text(&name));
}

static void make_directories(struct arena *arena, const char *path)
{
    if (file_exists(path) || TEXT_IS(path, ".", "/"))
        return;
    make_directories(arena, path_directory(arena, path));
    mkdir(path, 0700);
}

void receipt_write(const struct backup *backup)
{
    const char *path = receipt_path(backup);
    if (!path)
        return;
    make_directories(backup->arena, path_directory(backup->arena, path));
    struct error ignored;
    file_create(path, "", 0, &ignored);
}

const char *receipt_find(const struct backup *backup)
{
    const char *path = receipt_path(backup);
    if (!path || !file_exists(path))
        return NULL;
    return path;
}
