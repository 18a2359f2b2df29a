/* Roles and bindings, indexed to find the ServiceAccounts that have a permission. */
#pragma once

#include "common/base/map.h"
#include "common/model/resource.h"

struct role_rule {
    struct strings groups, resources, verbs;
};

/* A Role, or a ClusterRole if it has no namespace. */
struct role {
    const char *namespace, *name;
    struct {
        VEC(struct role_rule);
    } rules;
};

struct account {
    const char *namespace, *name;
};

struct accounts {
    VEC(struct account);
};

struct role_binding {
    const char *namespace; /* where it grants its role; NULL for everywhere */
    const char *role_key;  /* the object_key of its role */
    struct accounts accounts;
};

/* `namespace` is NULL for the cluster-wide kinds. */
struct role role_from(struct arena *arena, const struct value *object, const char *namespace);
struct role_binding role_binding_from(struct arena *arena, const struct value *object,
                                      const char *namespace);

/* A zeroed one is empty. It keeps the pointers that it is given. */
struct rbac {
    struct map roles_by_group, bindings_by_role;
};

void rbac_add_role(struct arena *arena, struct rbac *rbac, const struct role *role);
void rbac_add_binding(struct arena *arena, struct rbac *rbac, const struct role_binding *binding);

/*
 * The accounts that may use one of `verbs` (NULL-terminated) on `resource`, which may be
 * "plural/subresource", through a rule that lists `group` itself. Pass "*" for wildcard rules.
 * Unless `namespaces` is NULL, the permission must hold everywhere or in one of them.
 */
struct accounts rbac_holders(struct arena *arena, const struct rbac *rbac, const char *group,
                             const char *resource, const char *const *verbs,
                             const struct strings *namespaces);
bool accounts_contain(const struct accounts *accounts, const char *namespace, const char *name);
