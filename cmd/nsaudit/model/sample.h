/*
 * A few objects that stand for many similar objects. A thousand namespaces can each have a
 * Service "web" and a broken reference to "web", and no finding may hold or visit them all.
 */
#pragma once

#include "cmd/nsaudit/model/object.h"
#include "common/base/map.h"

enum {
    SAMPLE_SIZE = 8
};

/* The namespace that all the objects are in; NULL if there are several namespaces, or none. */
const char *only_namespace(const struct objects *objects);

/* "a, b", with each namespace once. */
const char *namespaces_of(struct arena *arena, const struct objects *sample);

/* A full sample drops the object, unless it would then hide that there is a second namespace. */
void sample_add(struct arena *arena, struct objects *sample, struct object *object);

/* The same for a map of samples, which copies `key`. */
void samples_add(struct arena *arena, struct map *samples, const char *key, struct object *object);
/* Empty if there is none, or if `key` is NULL. */
struct objects samples_get(const struct map *samples, const char *key);
