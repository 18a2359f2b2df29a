/*
 * The stored objects that one kind of fault hits, grouped by cause. All are counted, but only so
 * many are named, so that memory stays flat when a fault hits every object.
 */
#pragma once

#include "common/base/map.h"
#include "common/model/resource.h"

enum {
    MOST_HITS_NAMED = 1000
};

struct hit {
    struct object_ref object;
    const char *field, *detail; /* each may be NULL */
};

struct hit_group {
    const char *cause;
    size_t objects;
    VEC(struct hit); /* at least one */
};

/* Set the first two, and leave the rest zeroed. */
struct hits {
    struct arena *arena;
    bool names_all;
    struct map groups;  /* struct hit_group, by cause */
    struct map objects; /* the groups that each is in, by UID */
    size_t named;
};

/* Copies what it keeps. An object counts once for each cause. `field` and `detail` may be NULL. */
void hits_add(struct hits *hits, const char *cause, const struct value *object, const char *field,
              const char *detail);
bool hits_have(const struct hits *hits, const char *cause, const struct value *object);

/* Turns the last of `findings` into one for each object that the group names. */
void hits_spread_finding(struct arena *arena, const struct hit_group *group,
                         struct findings *findings);
