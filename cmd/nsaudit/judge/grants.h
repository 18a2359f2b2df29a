/* What the roles and bindings of an index let a workload's account do, and where. */
#pragma once

#include "cmd/nsaudit/model/index.h"

struct grants {
    const struct object_index *index;
    struct map by_account;    /* the `struct objects` that bind "namespace/name" */
    struct objects of_groups; /* the bindings that may reach any account */
};

/* One of `verbs` on a resource. If `resource` is NULL, any resource of any group will do. */
struct need {
    const char *group, *resource;
    const char *const *verbs; /* ends with NULL; NULL for any verb */
};

struct grants grants_of(const struct object_index *index);
struct objects bindings_of(const struct grants *grants, const struct object *workload);
/* NULL if the index lacks it. */
struct object *role_of(const struct object_index *index, const struct object *binding);

/* Whether the binding's role is in the index, and allows it. */
bool binding_grants(const struct object_index *index, const struct object *binding,
                    struct need need);
/* The same, but a role whose rules are unknown may allow anything. */
bool binding_may_grant(const struct object_index *index, const struct object *binding,
                       struct need need);
/* Whether a rule that names the custom group lets the workload watch and change the resource. */
bool controls_resource(const struct grants *grants, const struct object *workload,
                       const char *group, const char *plural);
