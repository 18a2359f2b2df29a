/* One permission, as RBAC grants it. kube/access.h asks the server whether we have it. */
#pragma once

#include "common/model/resource.h"

struct access {
    const char *verb;
    const struct resource *resource;
    const char *subresource, *namespace, *name; /* each may be NULL */

    enum {
        ACCESS_UNKNOWN,
        ACCESS_ALLOWED,
        ACCESS_DENIED
    } answer;
};

struct accesses {
    VEC(struct access);
};

/* The permission, in words: "create on pods/eviction in namespace shop". */
const char *access_describe(struct arena *arena, const struct access *access);
