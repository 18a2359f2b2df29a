/* Which resource types the server has: in two requests, or group by group on an old server. */
#pragma once

#include "common/base/map.h"
#include "common/kube/request.h"

struct resources {
    VEC(const struct resource *);
};

struct discovery {
    bool done;
    int status;
    const char *failure; /* NULL if it could be read */
    bool is_transient;
    struct resources resources; /* each version of each type; within a group, preferred first */
    struct strings stale; /* "group/version" of APIs that are down: unknown, which is not "none" */

    struct arena *arena;
    struct client *client;
    struct map by_kind, by_plural;
    struct {
        VEC(struct discovery_part *);
    } parts;
    size_t open_parts;
};

/* Returns at once; wait for `done`, or with kube_wait. */
struct discovery *discovery_start(struct arena *arena, struct client *client);
/* For one that may still be running when its arena goes. Accepts NULL. */
void discovery_cancel(struct discovery *discovery);

/* `version` is NULL for the preferred one. Both give NULL for a type that is not served. */
const struct resource *discovery_find_kind(const struct discovery *discovery, const char *group,
                                           const char *version, const char *kind);
const struct resource *discovery_find_plural(const struct discovery *discovery, const char *group,
                                             const char *version, const char *plural);
bool discovery_is_stale(const struct discovery *discovery, const char *group);

/*
 * Whether `typed` names the type as kubectl would take it: a plural, singular, kind or short
 * name, then optionally ".GROUP" or ".VERSION.GROUP". Sets `*has_version` if it gave the version.
 */
bool resource_is_named(const struct resource *resource, const char *typed, bool *has_version);
