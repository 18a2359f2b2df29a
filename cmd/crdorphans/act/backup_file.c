#include "cmd/crdorphans/act/backup_file.h"

#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/random.h"
#include "common/data/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct backup *backup_new(struct arena *arena, const char *cluster, const char *server)
{
    struct backup *backup = NEW(arena, struct backup);
    *backup = (struct backup){
        .arena = arena,
        .format = BACKUP_OF_RESOURCES,
        .id = random_id(arena, 16),
        .cluster = cluster,
        .server = server,
        .created_at = timestamp_format(arena, clock_wall()),
    };
    return backup;
}

const char *backup_default_path(const struct backup *backup)
{
    struct arena *arena = backup->arena;
    struct buf stem = buf_new(arena);
    buf_format(&stem, "crdorphans-%s-", text_or(backup->command, "rescue"));
    for (const char *c = backup->created_at; *c; c++)
        if (*c != '-' && *c != ':')
            buf_add_char(&stem, *c);
    const char *path = text_format(arena, "%s.json", buf_text(&stem));
    for (unsigned number = 2; file_exists(path); number++)
        path = text_format(arena, "%s-%u.json", buf_text(&stem), number);
    return path;
}

bool check_backup_path(struct run *run, const char *flag, const char *path)
{
    if (!path)
        return true;
    if (text_is_empty(path) || text_equal(path, "-"))
        return run_fail(run, &USAGE, "%s takes the name of a new file", flag);
    if (file_exists(path))
        return run_fail(run, &BAD_INPUT,
                        "%s exists, and a backup is never overwritten; choose another name", path);
    return true;
}

static struct backup *parse_whole(struct arena *arena, const char *name, const char *text,
                                  size_t length, struct error *err)
{
    struct backup *backup = backup_parse(arena, name, text, length, err);
    if (!backup || !backup->is_change)
        return backup;
    error_format(err, "%s holds only a change to a backup; name the backup itself", name);
    return NULL;
}

static struct backup *read_file(struct arena *arena, const char *path, struct error *err)
{
    struct buf text;
    if (!file_read(arena, path, MAX_BACKUP_BYTES, &text, err))
        return NULL;
    return parse_whole(arena, path, buf_text(&text), text.length, err);
}

struct backup *backup_load_stdin(struct arena *arena, struct error *err)
{
    const struct source *source = source_read(arena, "-", MAX_BACKUP_BYTES, err);
    return source ? parse_whole(arena, source->name, source->text, source->length, err) : NULL;
}

static const char *numbered_path(struct arena *arena, const char *path, unsigned number)
{
    return text_format(arena, "%s.%u", path, number);
}

const char *backup_save(struct backup *backup, const char *path, struct error *err)
{
    /* A first revision must get `path` itself, or a resume would read another rescue's file. */
    const char *new_path = path;
    for (unsigned number = 2; backup->revision && file_exists(new_path); number++)
        new_path = numbered_path(backup->arena, path, number);
    backup->revision++;

    struct arena *scratch = arena_new();
    const char *text = backup_format(scratch, backup);
    bool is_saved = file_create(new_path, text, strlen(text), err);
    arena_reset(scratch);
    if (is_saved)
        is_saved = read_file(scratch, new_path, err) != NULL;
    arena_free(scratch);
    if (!is_saved)
        return NULL;
    backup->has_unsaved_changes = false;
    return new_path;
}

static const char *changes_path(struct arena *arena, const char *path)
{
    return text_format(arena, "%s.changes", path);
}

/* Where the last whole line ends, or -1. What follows it is from a run that was killed. */
static off_t end_of_lines(int descriptor)
{
    off_t end = lseek(descriptor, 0, SEEK_END);
    for (char last = 0; end > 0; end--) {
        if (pread(descriptor, &last, 1, end - 1) != 1)
            return -1;
        if (last == '\n')
            break;
    }
    return end;
}

static bool write_after_lines(int descriptor, const char *line)
{
    off_t end = end_of_lines(descriptor);
    if (end < 0 || ftruncate(descriptor, end) != 0)
        return false;
    size_t length = strlen(line);
    if ((size_t)end + length > MAX_BACKUP_BYTES) {
        errno = EFBIG;
        return false;
    }
    errno = ENOSPC; /* a short write sets none */
    if (pwrite(descriptor, line, length, end) != (ssize_t)length)
        return false;
    return file_sync(descriptor);
}

static bool append_line(const char *path, const char *line, struct error *err)
{
    if (!file_exists(path))
        return file_create(path, line, strlen(line), err);
    int descriptor = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return error_set(err, "cannot open %s: %s", path, strerror(errno));
    bool is_written = write_after_lines(descriptor, line);
    if (!is_written)
        error_format(err, "cannot write %s: %s", path, strerror(errno));
    close(descriptor);
    return is_written;
}

bool backup_save_change(struct backup *backup, struct saved_object *saved, const char *path,
                        struct error *err)
{
    backup->revision++;
    struct arena *scratch = arena_new();
    bool is_saved =
        append_line(changes_path(scratch, path), backup_format_change(scratch, backup, saved), err);
    arena_free(scratch);
    if (is_saved)
        backup->has_unsaved_changes = false;
    return is_saved;
}

static struct backup *read_latest(struct arena *arena, const char *path, struct error *err)
{
    struct backup *latest = read_file(arena, path, err);
    /* It has no later revisions, and logrotate gives such names to older backups. */
    if (!latest || backup_is_plain(latest))
        return latest;
    for (unsigned number = 2;; number++) {
        const char *next_path = numbered_path(arena, path, number);
        if (!file_exists(next_path))
            return latest;
        struct backup *next = read_file(arena, next_path, err);
        if (!next)
            return NULL;
        if (text_equal(next->id, latest->id) && next->revision > latest->revision)
            latest = next;
    }
}

struct backup *backup_load(struct arena *arena, const char *path, struct error *err)
{
    struct backup *backup = read_latest(arena, path, err);
    const char *changes = changes_path(arena, path);
    if (!backup || !file_exists(changes))
        return backup;
    struct buf text;
    if (!file_read(arena, changes, MAX_BACKUP_BYTES, &text, err))
        return NULL;
    return backup_apply_changes(backup, changes, buf_text(&text), err) ? backup : NULL;
}

const char *backup_first_path(struct arena *arena, const char *path)
{
    const char *dot = strrchr(path, '.');
    int64_t number;
    if (!dot || !text_to_int(dot + 1, &number))
        return path;
    const char *stem = text_copy_bytes(arena, path, (size_t)(dot - path));
    struct arena *scratch = arena_new();
    struct error ignored;
    const struct backup *named = backup_load(scratch, path, &ignored);
    const struct backup *whole = backup_load(scratch, stem, &ignored);
    bool is_same_rescue = named && whole && text_equal(named->id, whole->id);
    bool stem_is_current = is_same_rescue && whole->revision >= named->revision;
    arena_free(scratch);
    return stem_is_current ? stem : path;
}
