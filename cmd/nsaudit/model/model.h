/* The files of model/ that export only a function or two. */
#pragma once

#include "cmd/nsaudit/model/collector.h"
#include "cmd/nsaudit/model/index.h"

/* extract.c */

/* Fills in the object's references. An object that matters only as a target can do without. */
void object_read_references(struct arena *arena, struct object *object, const struct value *body);

/* extract_text.c */

/* Collects the names in one scalar. `rule` is NULL unless the text is known to be a host name. */
void collect_mentions(struct collector *collector, const struct reference_rule *rule,
                      const struct step *step);
/* Collects the references in a whole object that no rule has claimed. */
void collect_free_text(struct collector *collector, const struct step *root);

/* kind_scope.c */

/* Adds the type that a CRD in a file defines. `crd` must outlive `types`. */
void types_add_crd(struct discovery *types, const struct value *crd);
/*
 * Asks `types` and the table of built-in kinds, and only then guesses from the kind's name.
 * `group` and `kind` are NULL where a reference does not give them.
 */
bool kind_is_cluster_wide(const struct discovery *types, const char *group, const char *kind);

/* environment.c */

/* "prod" for "clusters/production/apps.yaml"; "" if the path names no environment. */
const char *environment_of(struct arena *arena, const char *path);

/* documents.c */

/* Each gives a linked index. A root without a namespace is given the one that it suggests. */
struct object_index *index_of_root(struct arena *arena, struct root *root);
/* For roots that go to one cluster. */
struct object_index *index_of_roots(struct arena *arena, const struct roots *roots);
/* For plain files. If `install_namespace` is NULL, it is inferred from them. */
struct object_index *index_of_documents(struct arena *arena, const struct documents *documents,
                                        const char *install_namespace);
