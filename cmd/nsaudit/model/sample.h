/*
 * A few objects that stand for any number of like ones. A thousand namespaces can each have a
 * Service "web" and a broken reference to one, and no finding may hold or visit them all.
 */
#pragma once

#include "cmd/nsaudit/model/object.h"
#include "common/base/map.h"

enum {
    SAMPLE_SIZE = 8
};

/* NULL unless there are some, and all are in one namespace. */
const char *only_namespace(const struct objects *objects);

/* Drops the object if the sample is full, but never lets several namespaces pass for one. */
void sample_add(struct arena *arena, struct objects *sample, struct object *object);

/* The same for a map of samples, which copies `key`. */
void samples_add(struct arena *arena, struct map *samples, const char *key, struct object *object);
/* Empty if there is none, or if `key` is NULL. */
struct objects samples_get(const struct map *samples, const char *key);
