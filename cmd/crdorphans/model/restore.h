/* What a restore has read: a backup, and what the cluster lacks of it. Judges see only this. */
#pragma once

#include "cmd/crdorphans/model/rescue.h"
#include "common/model/owner.h"

/*
 * RESTORE_ANNOTATION lets a later run finish what an earlier run began. An object that a restore
 * creates has this value until it has its status, owners and field managers. A dependent that is
 * detached from an owner has those references in it, as JSON, unless the backup holds them.
 */
#define MARK_CREATED "created"
#define MARK_VERSION 1 /* of that JSON */

/* What the user asked for, besides the file. */
struct restore_scope {
    const char *namespace; /* NULL for all */
    struct strings names;  /* of resources or of CRDs; empty for all */
    bool recreates_volumes;
};

enum need {
    NEEDS_NOTHING,
    NEEDS_FINISHING, /* an earlier run has created it */
    NEEDS_CREATING
};

/* An object of the backup, or a living object that owns one or is owned by one. */
struct restored_object {
    struct object_id id;
    const struct saved_object *saved; /* NULL unless it is of the backup */
    const struct object *live;        /* before this run's writes; NULL if it was absent */
    bool is_chosen;
    bool is_left_out; /* a finding says why */
    enum need need;

    struct restored_object *crd; /* of a resource */
    struct crd spec;             /* of a CRD: the live one, or else the saved one */
    bool has_retire_mark;        /* of a CRD: the retire that wrote the backup has not finished */
    bool regains_rules;          /* of a webhook configuration that exists */

    struct dependent recorded; /* in `detached`, the references that it is to have again */
    struct strings dangling;   /* the UIDs of owners that are gone, to take out first */
    bool awaits_adoption;
    bool is_owner;
    const char *living_uid; /* of an owner: read just before adoption; NULL if it is not alive */
    bool awaits_status;     /* the server refused it, so a later run must try again */
};

struct restored_objects {
    VEC(struct restored_object *);
};

/* A claim, and the volume that holds its data. */
struct binding {
    struct restored_object *claim;
    struct restored_object
        *volume;            /* its `saved` is NULL if the backup has only its name and UID */
    const char *old_policy; /* if a rescue or retire has set the volume to Retain */
    bool reserves;          /* the volume must be kept for the claim's name */
    bool is_awaited;        /* the claim is yet to be bound to it */
};

struct restore {
    struct arena *arena;
    const struct backup *backup;
    const char *path;
    const char *command; /* that runs this restore again */
    struct restore_scope scope;

    /* The cluster, as it was before this run's writes. */
    const struct owner_graph *graph;
    struct snapshot snapshot; /* the chosen CRDs and removals, and all volumes */

    struct map objects; /* every restored_object, by group, kind, namespace and name */
    /* What is chosen, in the order of creation. */
    struct restored_objects crds, namespaces, volumes, claims, resources, removals;
    struct restored_objects survivors; /* they exist, and are to be detached or adopted */
    struct {
        VEC(struct binding);
    } bindings;
    struct rescue_state writes; /* the resources to write, for the rescue's checks of webhooks */
};

/* Each gives the object that the restore already has under this name, if it has one. */
struct restored_object *restore_add(struct restore *restore, const struct object_id *id);
struct restored_object *restore_add_saved(struct restore *restore,
                                          const struct saved_object *saved);
/* NULL if there is none. */
struct restored_object *restore_find(const struct restore *restore, const struct object_id *id);
/* By name, since the owner's UID may have changed. `namespace` is the dependent's. Or NULL. */
struct restored_object *restore_find_owner(const struct restore *restore, const char *namespace,
                                           const struct owner_ref *reference);

bool restore_is_whole(const struct restore *restore);
bool is_to_be_written(const struct restored_object *object);
bool is_to_be_created(const struct restored_object *object);
/* Without the subresource, the status is created with the resource. */
bool has_status_to_write(const struct restored_object *resource);
/* From the first five lists, or from `removals`. */
struct restored_objects restore_objects_to_write(const struct restore *restore, bool removals);
/* The references that a value of RESTORE_ANNOTATION holds for the object with this UID, or NULL. */
const struct value *marked_references(struct arena *arena, const char *mark, const char *uid);
