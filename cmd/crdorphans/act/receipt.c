#include "cmd/crdorphans/act/receipt.h"

#include "common/base/escape.h"
#include "common/base/file.h"

#include <sys/stat.h>

/* NULL for a user without a home. */
static const char *receipt_path(const struct backup *backup)
{
    struct arena *arena = backup->arena;
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (text_is_empty(state) && text_is_empty(home))
        return NULL;
    struct buf name = buf_new(arena);
    buf_add(&name, "kubectl-crdorphans/finished-");
    buf_add_url_part(&name, backup->id);
    return path_join(arena, text_is_empty(state) ? path_join(arena, home, ".local/state") : state,
                     buf_text(&name));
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
    struct error ignored;
    if (!path)
        return;
    make_directories(backup->arena, path_directory(backup->arena, path));
    file_create(path, "", 0, &ignored);
}

const char *receipt_find(const struct backup *backup)
{
    const char *path = receipt_path(backup);
    return path && file_exists(path) ? path : NULL;
}
