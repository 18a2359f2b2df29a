#include "common/base/file.h"

#include "common/base/limits.h"
#include "common/base/signals.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool too_large(size_t limit, struct error *err)
{
    return error_set(err, "it is larger than the limit of %zu MiB", limit / MIB);
}

static bool is_file_larger_than(int descriptor, size_t limit)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    return S_ISREG(status.st_mode) && (uintmax_t)status.st_size > limit;
}

bool file_read_descriptor(int descriptor, struct buf *content, struct error *err)
{
    if (is_file_larger_than(descriptor, content->limit))
        return too_large(content->limit, err);

    char chunk[64 * 1024];
    while (!signal_received()) {
        ssize_t length = read(descriptor, chunk, sizeof chunk);
        if (length == 0)
            return true;
        if (length < 0 && errno != EINTR)
            return error_set(err, "%s", strerror(errno));
        buf_add_bytes(content, chunk, (size_t)MAX(length, 0));
        if (content->overflowed)
            return too_large(content->limit, err);
    }
    return error_set(err, "interrupted");
}

bool file_read(struct arena *arena, const char *path, size_t limit, struct buf *content,
               struct error *err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set(err, "cannot read %s: %s", path, strerror(errno));
    *content = buf_with_limit(arena, limit);
    bool complete = file_read_descriptor(descriptor, content, err);
    close(descriptor);
    if (!complete)
        return error_wrap(err, "cannot read %s", path);
    return true;
}

static bool copy_permissions(const char *path, int descriptor)
{
    struct stat old;
    if (stat(path, &old) != 0)
        return false;
    /* Only root may give a file away. Anyone else becomes its owner, as with an editor. */
    bool has_old_owner = fchown(descriptor, old.st_uid, (gid_t)-1) == 0;
    if (!has_old_owner && errno != EPERM)
        return false;
    bool has_old_group = fchown(descriptor, (uid_t)-1, old.st_gid) == 0;
    if (!has_old_group && errno != EPERM)
        return false;
    return fchmod(descriptor, old.st_mode & 07777) == 0;
}

/* link() refuses to overwrite. Where the file system has no links, claim the name first. */
static bool publish_new(const char *temporary, const char *path)
{
    if (link(temporary, path) == 0)
        return true;
    if (errno == EEXIST)
        return false;
    int claim = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (claim < 0)
        return false;
    if (close(claim) != 0)
        return false;
    return rename(temporary, path) == 0;
}

bool file_sync(int descriptor)
{
#ifdef F_FULLFSYNC
    /* On macOS, fsync stops at the drive's cache. Network file systems have only fsync. */
    if (fcntl(descriptor, F_FULLFSYNC) == 0)
        return true;
    if (errno != ENOTSUP && errno != ENOTTY && errno != EINVAL)
        return false;
#endif
    return fsync(descriptor) == 0;
}

static void sync_directory_of(const char *path)
{
    struct arena *scratch = arena_new();
    int descriptor = open(path_directory(scratch, path), O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        file_sync(descriptor);
        close(descriptor);
    }
    arena_free(scratch);
}

static bool fail_to_write(const char *path, struct error *err)
{
    return error_set(err, "cannot write %s: %s", path, strerror(errno));
}

bool file_draft_open(struct arena *arena, const char *path, struct file_draft *draft,
                     struct error *err)
{
    const char *directory = path_directory(arena, path);
    char *temporary = text_copy(arena, path_join(arena, directory, ".partial-XXXXXX"));
    *draft = (struct file_draft){.path = path, .temporary = temporary};
    int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return fail_to_write(path, err);
    draft->stream = must_exist(fdopen(descriptor, "w+"));
    return true;
}

static bool is_on_disk(FILE *stream)
{
    return fflush(stream) == 0 && !ferror(stream) && file_sync(fileno(stream));
}

bool file_draft_publish(struct file_draft *draft, struct error *err)
{
    if (!is_on_disk(draft->stream) || !publish_new(draft->temporary, draft->path))
        return fail_to_write(draft->path, err);
    return true;
}

static bool publish_in_place(struct file_draft *draft, struct error *err)
{
    if (!copy_permissions(draft->path, fileno(draft->stream)))
        return fail_to_write(draft->path, err);
    if (!is_on_disk(draft->stream) || rename(draft->temporary, draft->path) != 0)
        return fail_to_write(draft->path, err);
    return true;
}

void file_draft_close(struct file_draft *draft)
{
    if (!draft->stream)
        return;
    fclose(draft->stream);
    draft->stream = NULL;
    unlink(draft->temporary);
    sync_directory_of(draft->path);
}

static bool write_file(const char *path, const char *bytes, size_t length,
                       bool (*publish)(struct file_draft *, struct error *), struct error *err)
{
    struct arena *scratch = arena_new();
    struct file_draft draft;
    bool written = file_draft_open(scratch, path, &draft, err);
    if (written && length)
        fwrite(bytes, 1, length, draft.stream);
    if (written)
        written = publish(&draft, err);
    file_draft_close(&draft);
    arena_free(scratch);
    return written;
}

bool file_create(const char *path, const char *bytes, size_t length, struct error *err)
{
    return write_file(path, bytes, length, file_draft_publish, err);
}

bool file_replace(const char *path, const char *bytes, size_t length, struct error *err)
{
    char *real_path = realpath(path, NULL);
    if (!real_path)
        return fail_to_write(path, err);
    bool written = write_file(real_path, bytes, length, publish_in_place, err);
    free(real_path);
    return written;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_directory(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    return S_ISDIR(status.st_mode);
}

bool file_is_regular(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    return S_ISREG(status.st_mode);
}

const char *path_directory(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : text_copy_bytes(arena, path, (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_join(struct arena *arena, const char *directory, const char *path)
{
    if (*path == '/')
        return path;
    return text_format(arena, "%s%s%s", directory, text_ends_with(directory, "/") ? "" : "/", path);
}
