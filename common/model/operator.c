#include "common/model/operator.h"

const struct resource *const rbac_resources[4] = {&CLUSTER_ROLES, &ROLES, &CLUSTER_ROLE_BINDINGS,
                                                  &ROLE_BINDINGS};

struct rbac_object *rbac_object_from(struct arena *arena, const struct resource *resource,
                                     const struct value *object, const char *namespace)
{
    const char *scope = resource->namespaced ? namespace : NULL;
    struct rbac_object *read = NEW(arena, struct rbac_object);
    read->is_role = TEXT_IS(resource->kind, ROLES.kind, CLUSTER_ROLES.kind);
    if (read->is_role)
        read->role = role_from(arena, object, scope);
    else
        read->binding = role_binding_from(arena, object, scope);
    read->is_for_users = !scope && TEXT_IS(read->role.name, "admin", "edit", "view");
    return read;
}

void rbac_index_add(struct arena *arena, struct rbac_index *index, const struct rbac_object *object)
{
    if (!object->is_role)
        rbac_add_binding(arena, &index->for_programs, &object->binding);
    else if (object->is_for_users)
        rbac_add_role(arena, &index->for_users, &object->role);
    else
        rbac_add_role(arena, &index->for_programs, &object->role);
}

struct accounts operator_accounts(struct arena *arena, const struct rbac_index *index,
                                  const struct operator_question *question, enum grant grant)
{
    struct rbac rbac = index->for_programs;
    if (grant == GRANT_FOR_USERS)
        rbac.roles_by_group = index->for_users.roles_by_group;
    const char *group = grant == GRANT_WILDCARD ? "*" : question->type->group;
    const char *resource = question->type->plural;
    if (question->subresource)
        resource = text_format(arena, "%s/%s", resource, question->subresource);
    return rbac_holders(arena, &rbac, group, resource, question->verbs, question->namespaces);
}

bool workload_runs_as(const struct workload *workload, const char *default_namespace,
                      const struct accounts *accounts)
{
    return accounts_contain(accounts, text_or(workload->namespace, default_namespace),
                            workload->service_account);
}
