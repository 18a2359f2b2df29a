/* Which live objects belong to the namespace or release that is audited. */
#pragma once

#include "cmd/nsaudit/gather/list.h"

struct membership {
    struct scope scope;
    /* "Kind/namespace/name" to "namespace/release", for what Helm recorded but does not mark. */
    struct map recorded, crds;
    /* `struct object_ref`s by "Kind/namespace": where the releases put things outside their own. */
    struct map outposts;
};

/* Reads Helm's records. Only a release that was asked for by name has to be readable. */
bool membership_load(struct run *run, struct client *client, struct membership *membership);
/* Sets the object's install, and whether it is in scope. */
void membership_apply(struct arena *arena, const struct membership *membership,
                      struct object *object, const struct value *body);
