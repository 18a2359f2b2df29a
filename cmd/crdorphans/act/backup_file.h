/*
 * A backup on disk. No file is ever overwritten: a backup that has changed goes to PATH.2, PATH.3
 * and so on, and each of those files is complete. A change to one object is a line of PATH.changes.
 */
#pragma once

#include "cmd/crdorphans/model/backup.h"
#include "common/cli/run.h"

/* An empty backup with a new id. `cluster` is the UID of kube-system. */
struct backup *backup_new(struct arena *arena, const char *cluster, const char *server);
/* A name in the current directory that no file has. */
const char *backup_default_path(const struct backup *backup);
/* Fails the run unless the value of this flag is NULL, or can be the name of a new backup. */
bool check_backup_path(struct run *run, const char *flag, const char *path);

/* Returns the path that it wrote, once it has read the file back. NULL on failure. */
const char *backup_save(struct backup *backup, const char *path, struct error *err);
/* For a backup whose only unsaved change is to this object. */
bool backup_save_change(struct backup *backup, struct saved_object *saved, const char *path,
                        struct error *err);
/* Reads the latest revision from all of those files. NULL if any of them cannot be read. */
struct backup *backup_load(struct arena *arena, const char *path, struct error *err);
struct backup *backup_load_stdin(struct arena *arena, struct error *err);
/* PATH for PATH.2, since the later changes are found only from there. Otherwise `path` itself. */
const char *backup_first_path(struct arena *arena, const char *path);
