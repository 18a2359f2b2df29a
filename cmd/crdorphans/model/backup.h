/*
 * A backup: all that a rescue or a restore needs to finish, whenever it was stopped. It holds no
 * step number, since each step compares the cluster with it. The manual describes the file.
 */
#pragma once

#include "common/base/error.h"
#include "common/base/map.h"
#include "common/model/resource.h"

#define BACKUP_RECORD "crdorphansRescue"

enum backup_format {
    BACKUP_OF_RESOURCES = 1, /* rescue and migrate write it */
    /* The first release would resume any file of version 1 as a rescue, and leave the claims out.
     */
    BACKUP_WITH_CLAIMS = 2,
    BACKUP_LATEST_FORMAT = BACKUP_WITH_CLAIMS
};

struct object_id {
    struct resource type;
    const char *namespace, *name, *uid;
};

struct saved_object {
    struct object_id id;
    bool was_terminating;
    struct value *body; /* as it is to be created */
    struct value *managed_fields, *owners;
    struct strings stored_versions; /* of a CRD */
    struct strings used_by;         /* of a claim: the UIDs of the resources whose data it holds */
    struct value *hooks_left;       /* of a webhook configuration that retire has cut down */
};

/* An object that a saved object owns. */
struct dependent {
    struct object_id id;
    struct value *owners;         /* all of its references */
    struct value *managed_fields; /* cut down to those references */
    struct strings detached;      /* the UIDs of the owners that are being rescued */
};

struct retained_volume {
    const char *name, *uid, *claim;
    const char *reclaim_policy; /* before the rescue */
};

struct backup {
    struct arena *arena;
    enum backup_format format;
    const char *id;      /* of the run that began it */
    const char *cluster; /* the UID of kube-system */
    const char *server, *created_at;
    const char *command; /* that wrote it, such as "migrate"; NULL for a rescue */
    int64_t revision;    /* 0 until it is first written */
    bool is_change;      /* it holds only the one object that has changed */
    struct strings crds;
    struct strings missing_crds; /* those of `crds` that were gone when the rescue began */
    struct map objects;          /* the CRDs and resources: struct saved_object, by backup_key */
    struct map dependents;       /* by backup_key */
    struct map volumes;          /* by name */
    /* From BACKUP_WITH_CLAIMS on, each by backup_key. */
    struct map related;  /* struct saved_object: claims, their volumes, and namespaces */
    struct map removals; /* struct saved_object: webhook configurations and APIServices */
    struct map secrets;  /* struct object_id: what the resources own, and no backup holds */
    bool has_unsaved_changes;
};

const char *backup_key(struct arena *arena, const struct resource *type, const char *namespace,
                       const char *name);
/* The backup_key of this object. */
const char *object_id_key(struct arena *arena, const struct object_id *id);
struct object_ref object_id_ref(struct arena *arena, const struct object_id *id);
bool object_id_is(const struct object_id *id, const struct resource *type);
bool object_id_is_crd(const struct object_id *id);
const struct object_id *retained_volume_id(struct arena *arena,
                                           const struct retained_volume *volume);
/* Whether the backup command wrote it, which writes one file and changes nothing. */
bool backup_is_plain(const struct backup *backup);
/* Whether the command that wrote it takes owner references off objects. */
bool backup_writer_detaches(const struct backup *backup);
/* Whole, or only by name. */
bool backup_has_claims(const struct backup *backup);

/*
 * Of the values and not the bytes, so that new line ends or indentation are no damage. From
 * BACKUP_WITH_CLAIMS on, neither is a new order of keys: this sorts the document's keys.
 */
const char *backup_checksum(struct arena *arena, struct value *document);
/* At every level. */
void backup_sort_keys(struct arena *arena, struct value *value);
const char *backup_digest_format(struct arena *arena, const unsigned char *digest, unsigned length);
/* For a writer that streams: one entry of "originals", and the record without its checksum. */
struct value *backup_original(struct arena *arena, const struct saved_object *saved);
struct value *backup_record(struct arena *arena, const struct backup *backup);
const char *backup_format(struct arena *arena, const struct backup *backup);
/* Refuses a file that is damaged, edited, or of a later format. `text` must end with a NUL. */
struct backup *backup_parse(struct arena *arena, const char *name, const char *text, size_t length,
                            struct error *err);

/* One line: a backup of this object alone, so that a change costs no copy of all the others. */
const char *backup_format_change(struct arena *arena, const struct backup *backup,
                                 struct saved_object *saved);
/*
 * Takes such lines, and applies those that are of this rescue and later than its revision. A last
 * line without an end is skipped: it was cut short, so nothing was done on the strength of it.
 */
bool backup_apply_changes(struct backup *backup, const char *name, const char *text,
                          struct error *err);
