/* The types that a server has, and the names that people give them. kube/discovery.h reads them. */
#pragma once

#include "common/base/map.h"
#include "common/model/resource.h"

struct resources {
    VEC(const struct resource *);
};

struct discovery {
    struct arena *arena;
    bool done;
    int status;
    const char *failure; /* NULL if it could be read */
    bool is_transient;
    struct resources resources; /* each version of each type; within a group, preferred first */
    struct strings stale; /* "group/version" of APIs that are down: unknown, which is not "none" */
    struct map by_kind, by_plural;
};

/* Keeps the pointer. The first version of a type becomes the preferred one. */
void discovery_add(struct discovery *discovery, struct resource *resource);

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
/* Each "plural.group" that `typed` can mean, once. */
struct strings discovery_names_for(struct arena *arena, const struct discovery *discovery,
                                   const char *typed);
/* For a type that is not served: whether `word` is `singular`, or an English plural of it. */
bool is_singular_or_plural(const char *word, const char *singular);
