/*
 * A rescue's backup: all that it needs to finish, whenever it was stopped. It holds no step number,
 * since each step compares the cluster with it. docs/crdorphans.md describes the file.
 */
#pragma once

#include "common/base/error.h"
#include "common/base/map.h"
#include "common/model/resource.h"

#define BACKUP_RECORD "crdorphansRescue"

enum {
    BACKUP_FORMAT_VERSION = 1
};

struct object_id {
    struct resource type;
    const char *namespace, *name, *uid;
};

/* A CRD or a custom resource. */
struct saved_object {
    struct object_id id;
    bool was_terminating;
    struct value *object; /* as it is to be created */
    struct value *managed_fields, *owners;
    struct strings stored_versions;

    /* What was last seen of it; these are not in the file. */
    enum {
        SEEN_ABSENT,
        SEEN_TERMINATING,
        SEEN_ALIVE
    } seen;
    const char *live_uid;
    bool is_left_out;   /* its namespace is terminating */
    bool awaits_status; /* the server refused it, so a resume must try again */
};

/* An object that a saved object owns. */
struct dependent {
    struct object_id id;
    struct value *owners;         /* all of its references */
    struct value *managed_fields; /* cut down to those references */
    struct strings detached;      /* the UIDs of the owners that are being rescued */
};

struct retained_volume {
    const char *name, *uid, *claim, *reclaim_policy;
};

struct backup {
    struct arena *arena;
    const char *id;      /* of the rescue */
    const char *cluster; /* the UID of kube-system */
    const char *server, *created_at;
    int64_t revision;
    struct strings crds;
    struct strings missing_crds; /* those of `crds` that were gone when the rescue began */
    struct map saved_objects, dependents, volumes; /* by backup_key, by backup_key, and by name */
    bool has_news;                                 /* that no file holds yet */
};

const char *backup_key(struct arena *arena, const struct resource *type, const char *namespace,
                       const char *name);
struct object_ref object_id_ref(struct arena *arena, const struct object_id *id);
bool saved_object_is_crd(const struct saved_object *saved);

/* Of the values and not the bytes, so that new line ends or indentation are no damage. */
const char *backup_checksum(struct arena *arena, const struct value *document);
const char *backup_format(struct arena *arena, const struct backup *backup);
/* Refuses a file that is damaged, edited, or of a later format. `text` must end with a NUL. */
struct backup *backup_parse(struct arena *arena, const char *name, const char *text, size_t length,
                            struct error *err);

/*
 * No file is ever overwritten: a backup that has learnt more goes to PATH.2, PATH.3 and so on, each
 * of them complete. backup_save returns the path that it wrote, once it has read the file back.
 */
const char *backup_save(struct backup *backup, const char *path, struct error *err);
/* Reads PATH, or the latest of its successors. */
struct backup *backup_load(struct arena *arena, const char *path, struct error *err);
