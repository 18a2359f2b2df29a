/* A set of objects, indexed so that references can be resolved against it. */
#pragma once

#include "cmd/nsaudit/model/object.h"
#include "common/base/map.h"

struct inventory {
    struct arena *arena;
    struct objects objects;
    const char *home; /* the namespace that the install is meant for; NULL for a whole cluster */
    bool home_is_inferred;
    bool is_live;
    /* Those without a namespace, if the home was inferred from what other objects say. */
    struct objects placed_by_guess;

    struct map listed;
    struct map by_name, by_place, by_label, by_namespace; /* each to `struct objects` */
    struct map namespaces; /* every name that is known to be a namespace */

    /* Filled on demand, since many references ask the same; emptied by inventory_link. */
    struct map *candidates, *crowds;
};

/* `home` may be NULL, and is then inferred. The result is linked. */
struct inventory *inventory_of_documents(struct arena *arena, const struct documents *documents,
                                         const char *home);

/* Indexes the objects and resolves each reference. It may be called again after additions. */
void inventory_link(struct inventory *inventory);

/* Objects of that kind and name, or that make one, in any namespace. Never NULL. */
const struct objects *inventory_named(const struct inventory *inventory, const char *kind,
                                      const char *name);
const struct objects *inventory_in(const struct inventory *inventory, const char *namespace);
struct object *inventory_find(const struct inventory *inventory, const char *kind,
                              const char *namespace, const char *name);
/* What the reference would find if it looked in every namespace. */
const struct objects *inventory_candidates(const struct inventory *inventory,
                                           const struct reference *reference);
/* Whether an object that is not here does not exist. That always holds for files. */
bool inventory_has_listed(const struct inventory *inventory, const char *kind,
                          const char *namespace);
/* Records that a list was read to its end. NULL is every namespace. */
void inventory_set_listed(struct inventory *inventory, const char *kind, const char *namespace);
