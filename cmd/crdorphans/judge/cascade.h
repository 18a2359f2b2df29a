/* What follows from a deletion, by the rules of the garbage collector and of the other controllers.
 */
#pragma once

#include "cmd/crdorphans/model/owner_graph.h"

/* In rising order. */
enum fate {
    FATE_UNTOUCHED,
    FATE_STAYS,
    FATE_AT_RISK, /* an operator's finalizer, or a race, may delete it */
    FATE_DELETED,
};

struct outcomes {
    VEC(struct outcome *);
};

struct outcome {
    const struct object *object;
    enum fate fate;
    const char *reason;     /* NULL where its place in the tree says it all */
    struct outcome *parent; /* what decided its fate; NULL for where the deletion starts */
    struct outcomes children;
    bool operated; /* it is a custom resource, or descends from one */
    bool cascades; /* it is deleted with an explicit policy, which overrides an orphan finalizer */
};

/* Set the first two, add the objects that the deletion names, and then run it. */
struct forecast {
    struct arena *arena;
    const struct inventory *inventory;
    struct map by_uid; /* every outcome */
    struct outcomes roots, pending;
};

/* Both accept NULL. */
struct outcome *forecast_delete(struct forecast *forecast, const struct object *object,
                                const char *reason);
void forecast_keep(struct forecast *forecast, const struct object *object, const char *reason);
void forecast_run(struct forecast *forecast);

enum fate forecast_fate(const struct forecast *forecast, const char *uid);
/* "deleted", "at-risk" or "stays". */
const char *fate_name(enum fate fate);

/* Counts objects by kind, and adds up the sizes of volumes. A zeroed one is empty. */
struct tally {
    struct map by_kind;
    size_t count;
    int64_t size;
};

void tally_add(struct arena *arena, struct tally *tally, const struct object *object);
struct tally forecast_tally(struct arena *arena, const struct forecast *forecast, enum fate fate);
/* "1 StatefulSet, 3 Pods, 3 PersistentVolumes (300Gi)". */
const char *tally_format(struct arena *arena, const struct tally *tally);
/* "1 Druid", "2 NetworkPolicies". */
const char *kind_count(struct arena *arena, const struct kind *kind, size_t count);
