/* --existing: stored objects that a webhook would still change, or would refuse. */
#pragma once

#include "cmd/crdwait/judge/readiness.h"

/* The check of one type's objects. */
struct stored_check {
    struct arena *arena;
    struct client *client;
    struct resource resource;
    bool updates, validates_creates, mutates_creates; /* which kinds of hook there are */
    struct listing *listing;
    size_t checked;
    struct findings findings;
};

/* Returns at once; see kube_wait. `namespace` is NULL for all. NULL if no admission hook applies.
 */
struct stored_check *stored_check_start(struct arena *arena, struct client *client,
                                        struct cache *cache, const struct target *target,
                                        const char *namespace);

/* The paths at which `admitted` is not `stored`, but for what the server sets itself. */
struct strings mutated_fields(struct arena *arena, const struct value *stored,
                              const struct value *admitted, bool only_added);
