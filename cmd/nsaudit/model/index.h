/* A set of objects, indexed so that references can be resolved against it. */
#pragma once

#include "cmd/nsaudit/model/object.h"
#include "common/model/api_types.h"

struct object_index {
    struct arena *arena;
    struct objects objects;
    const struct discovery *types; /* what the server serves, or what the input's CRDs define */
    const char *install_namespace; /* what the install is meant for; NULL for a whole cluster */
    bool namespace_is_inferred;
    bool is_live;
    bool is_being_fixed;  /* --fix is bringing the files to `install_namespace` */
    struct map abandoned; /* what --fix has led away from so far; see judge/leftovers.c */
    /* It holds several roots that go to one cluster, and `install_namespace` is NULL. */
    bool has_many_roots;
    /* The objects without a namespace, if that was inferred from what other objects say. */
    struct objects placed_by_guess;

    struct map listed;
    struct map by_name, by_full_name, by_label, by_namespace; /* each to `struct objects` */
    struct map namespaces; /* every name that is known to be a namespace */
    struct map unopened;   /* the namespaces that get a chart which the input only names */

    /* Caches, since many references ask the same. index_link empties them. */
    struct map *candidates, *same_name_samples;
};

/* Indexes the objects and resolves each reference. It may be called again after additions. */
void index_link(struct object_index *index);

/* The namespace that the object's install is meant for. NULL in an audit of a whole cluster. */
const char *install_namespace_of(const struct object_index *index, const struct object *object);
/* Whether nobody said so, and that namespace was inferred from the input. */
bool install_namespace_is_inferred(const struct object_index *index, const struct object *object);

/* The objects in any namespace that have or generate that kind and name. Never NULL. */
const struct objects *index_named(const struct object_index *index, const char *kind,
                                  const char *name);
const struct objects *index_in(const struct object_index *index, const char *namespace);
struct object *index_find(const struct object_index *index, const char *kind, const char *namespace,
                          const char *name);
/* What the reference would find if it looked in every namespace. */
const struct objects *index_candidates(const struct object_index *index,
                                       const struct reference *reference);
/* Whether an object that is absent from the index does not exist. That always holds for files. */
bool index_has_listed(const struct object_index *index, const char *kind, const char *namespace);
/* Records that a list was read to its end. NULL is every namespace. */
void index_set_listed(struct object_index *index, const char *kind, const char *namespace);
