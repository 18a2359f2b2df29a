/* The only writes that a wait sends. Each has dryRun=All, so nothing is ever stored. */
#pragma once

#include "common/kube/request.h"

enum dry_verb {
    DRY_APPLY,  /* creates or updates. Unlike a POST, it is not held 2 s on a new CRD */
    DRY_CREATE, /* needs no permission to patch, and says which field is wrong */
    DRY_MERGE,  /* the object is a merge patch, as a client-side apply sends */
    DRY_TOUCH,  /* an empty patch of a stored object, of which only the name is used */
};

struct kube_call *dry_run_send(struct client *client, enum dry_verb verb,
                               const struct resource *resource, const struct value *object,
                               kube_callback *callback, void *context);

/* Puts back the uid and resourceVersion of `original`, which an update is held to. */
void keep_preconditions(struct arena *arena, struct value *object, const struct value *original);
/* Drops null members, as kubectl apply does. A server-side apply would refuse them. */
void drop_nulls(struct value *value);
/* Adds a null for each key of `last_applied` that `object` has dropped, as kubectl does. */
void add_removals(struct arena *arena, struct value *object, const struct value *last_applied);
/* A name that no stored object has. */
const char *unused_name(struct arena *arena);
