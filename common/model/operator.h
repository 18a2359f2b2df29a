/*
 * Nothing links a CRD to its operator, but the operator's ServiceAccount needs permissions on the
 * CRD's resources. This finds the accounts that have them. It is evidence for a guess, and no
 * authoriser. Each plugin asks its own question: who writes the status, or who may update.
 */
#pragma once

#include "common/model/rbac.h"
#include "common/model/workload.h"

/* The two kinds of role, and the two kinds of binding. */
extern const struct resource *const rbac_resources[4];

struct rbac_object {
    bool is_role;
    bool is_for_users; /* the ClusterRole admin, edit or view, to which installs add their types */
    struct role role;
    struct role_binding binding;
};

/* `resource` is one of rbac_resources. `namespace` counts only if that is namespaced. */
struct rbac_object *rbac_object_from(struct arena *arena, const struct resource *resource,
                                     const struct value *object, const char *namespace);

/* A zeroed one is empty. It keeps the pointers that it is given. */
struct rbac_index {
    struct rbac for_programs; /* with all bindings */
    struct rbac for_users;    /* only roles */
};

void rbac_index_add(struct arena *arena, struct rbac_index *index,
                    const struct rbac_object *object);

/* How an account comes by a permission. Only the first says much about whose operator it is. */
enum grant {
    GRANT_NAMES_GROUP,
    GRANT_WILDCARD,
    GRANT_FOR_USERS
};

struct operator_question {
    const struct resource *type;
    const char *subresource;          /* or NULL */
    const char *const *verbs;         /* any one will do; ends with NULL */
    const struct strings *namespaces; /* the permission must hold in one of them; or NULL */
};

struct accounts operator_accounts(struct arena *arena, const struct rbac_index *index,
                                  const struct operator_question *question, enum grant grant);
/* Whether its pods run as one of the accounts. A workload from a file may have no namespace. */
bool workload_runs_as(const struct workload *workload, const char *default_namespace,
                      const struct accounts *accounts);
