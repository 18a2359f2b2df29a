/* Which live objects belong to the namespace or release that is audited. */
#pragma once

#include "cmd/nsaudit/model/index.h"
#include "cmd/nsaudit/model/options.h"
#include "common/cli/run.h"

/* Set `scope` and `types`, and leave the rest zeroed. */
struct release_scope {
    struct audit_scope scope;
    const struct discovery *types;

    /* From "Kind/namespace/name" to "namespace/release". Helm does not annotate all of these. */
    struct map recorded; /* the objects of manifests and hooks */
    struct map crds;     /* the objects under crds/ */
    /* A `struct object_ref` for each "Kind/namespace" outside the scope that a release uses. */
    struct map other_namespaces;
};

/* Reads Helm's records. Only a release that was asked for by name has to be readable. */
bool release_scope_load(struct run *run, struct client *client, struct release_scope *releases);
/* Sets the object's install, and whether it is in scope. */
void release_scope_apply(struct arena *arena, const struct release_scope *releases,
                         struct object *object, const struct value *body);
