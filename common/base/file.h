/* Whole files. Errors name the path. */
#pragma once

#include "common/base/buf.h"
#include "common/base/error.h"

#include <stdio.h>

bool file_read(struct arena *arena, const char *path, size_t limit, struct buf *content,
               struct error *err);
/* Appends until the end of input. Fails past the buffer's limit, and on a signal. */
bool file_read_descriptor(int descriptor, struct buf *content, struct error *err);

/*
 * Both write under a temporary name, sync and then rename, so a crash leaves the old state or the
 * new one. file_create makes mode 0600 and fails if `path` exists. file_replace keeps the mode, and
 * the owner and group as far as the user may give them, and writes through a symlink.
 */
bool file_create(const char *path, const char *bytes, size_t length, struct error *err);
bool file_replace(const char *path, const char *bytes, size_t length, struct error *err);

/* file_create, for a file that is written piece by piece. Until it is published, it is hidden. */
struct file_draft {
    const char *path, *temporary;
    FILE *stream; /* to write and to read; publishing reports any write that failed */
};

bool file_draft_open(struct arena *arena, const char *path, struct file_draft *draft,
                     struct error *err);
bool file_draft_publish(struct file_draft *draft, struct error *err);
/* Removes the temporary name. Accepts a draft that is zeroed, or that failed to open. */
void file_draft_close(struct file_draft *draft);

/* Returns once the bytes are on the disk itself. On failure, errno has the cause. */
bool file_sync(int descriptor);

bool file_exists(const char *path);
bool file_is_directory(const char *path);
bool file_is_regular(const char *path);

/* "." for a bare name. */
const char *path_directory(struct arena *arena, const char *path);
const char *path_name(const char *path);
/* An absolute `path` stays as it is. */
const char *path_join(struct arena *arena, const char *directory, const char *path);
