/* Which roots of a repository go to the same cluster. */
#pragma once

#include "cmd/nsaudit/model/repository.h"

struct cluster {
    struct found_roots roots; /* each once, in any state */
    /* Nothing installs its roots or names their environment. They only do not collide. */
    bool is_assumed;
};

struct clusters {
    VEC(struct cluster *);
};

/* A root that two clusters install is in both. */
struct clusters clusters_of(struct arena *arena, const struct found_roots *entries);
