/* Changing an object that others may be changing too: read, decide, and write only if unchanged. */
#pragma once

#include "cmd/crdorphans/gather/cluster.h"

struct failure {
    int status;
    struct error err;
};

/* Takes the reply's status and message, and returns false. */
bool failure_from(struct failure *failure, const struct kube_reply *reply);

struct edit {
    const struct resource *resource;
    const char *namespace, *name;
    const char *uid;    /* if set, an object with another UID counts as absent */
    const char *suffix; /* of the write's path, as in object_path */
    bool metadata_only; /* so that a Secret's data is never even received */
    bool replaces;      /* `change` returns the whole object, and not a merge patch */
    bool must_hold;     /* it fails if `change` still objects to what the server stored */
    /* NULL if `live` is as it should be. It runs again after a conflict. */
    struct value *(*change)(struct arena *arena, const struct value *live, void *context);
    void *context;

    bool is_absent;
};

/* An absent object is no failure. Safe to repeat. */
bool edit_apply(struct cluster *cluster, struct edit *edit, struct failure *failure);

/* A merge patch that holds only `key` in its metadata. */
struct value *metadata_patch(struct arena *arena, const char *key, const struct value *value);
/* Sets an annotation in a merge patch; a NULL `text` removes it. */
void patch_annotation(struct arena *arena, struct value *patch, const char *key, const char *text);
/* DeleteOptions that hold only for the object with this UID, which may be NULL. */
struct value *delete_options(struct arena *arena, const char *uid, bool dry_run);
