#include "common/model/rbac.h"

#define ACCOUNT_USER_PREFIX "system:serviceaccount:"

struct pointers {
    VEC(const void *);
};

struct role role_from(struct arena *arena, const struct value *object, const char *namespace)
{
    struct role role = {
        .namespace = text_copy(arena, namespace),
        .name = value_text_copy(arena, object, "metadata.name"),
    };
    FOR_EACH_ITEM (item, value_get(object, "rules")) {
        /* A rule for single objects is not how a controller gets its permissions. */
        if (value_count(value_get(item, "resourceNames")))
            continue;
        struct role_rule rule = {
            .groups = value_strings(arena, item, "apiGroups"),
            .resources = value_strings(arena, item, "resources"),
            .verbs = value_strings(arena, item, "verbs"),
        };
        VEC_ADD(arena, &role.rules, rule);
    }
    return role;
}

/* Zeroed if the subject is no ServiceAccount, under that kind or as a User. */
static struct account account_from(struct arena *arena, const struct value *subject,
                                   const char *namespace)
{
    const char *kind = value_text(subject, "kind");
    const char *name = value_text(subject, "name");
    if (text_equal(kind, "ServiceAccount"))
        return (struct account){
            .namespace = text_copy(arena, text_or(value_text(subject, "namespace"), namespace)),
            .name = text_copy(arena, name),
        };
    if (!text_equal(kind, "User") || !text_starts_with(name, ACCOUNT_USER_PREFIX))
        return (struct account){0};
    const char *rest = text_after(name, ACCOUNT_USER_PREFIX);
    return (struct account){
        .namespace = text_before(arena, rest, ":"),
        .name = text_copy(arena, text_after(rest, ":")),
    };
}

struct role_binding role_binding_from(struct arena *arena, const struct value *object,
                                      const char *namespace)
{
    bool is_local = text_equal(value_text(object, "roleRef.kind"), "Role");
    struct role_binding binding = {
        .namespace = text_copy(arena, namespace),
        .role_key =
            object_key(arena, is_local ? namespace : NULL, value_text(object, "roleRef.name")),
    };
    FOR_EACH_ITEM (subject, value_get(object, "subjects")) {
        struct account account = account_from(arena, subject, namespace);
        if (account.namespace && account.name)
            VEC_ADD(arena, &binding.accounts, account);
    }
    return binding;
}

static void add_under(struct arena *arena, struct map *index, const char *key, const void *item)
{
    struct pointers *list = MAP_ENSURE(arena, index, key, struct pointers);
    if (!list->count || *VEC_LAST(list) != item)
        VEC_ADD(arena, list, item);
}

void rbac_add_role(struct arena *arena, struct rbac *rbac, const struct role *role)
{
    FOR_EACH (rule, &role->rules)
        FOR_EACH (group, &rule->groups)
            add_under(arena, &rbac->roles_by_group, *group, role);
}

void rbac_add_binding(struct arena *arena, struct rbac *rbac, const struct role_binding *binding)
{
    add_under(arena, &rbac->bindings_by_role, binding->role_key, binding);
}

static bool has_any(const struct strings *list, const char *const *wanted)
{
    FOR_EACH (entry, list)
        if (text_equal(*entry, "*") || text_is_one_of(*entry, wanted))
            return true;
    return false;
}

static bool role_grants(struct arena *arena, const struct role *role, const char *group,
                        const char *resource, const char *const *verbs)
{
    const char *subresource = text_after(resource, "/");
    const char *on_any = subresource ? text_format(arena, "*/%s", subresource) : "*";
    const char *const resources[] = {resource, on_any, NULL};
    FOR_EACH (rule, &role->rules)
        if (strings_contain(&rule->groups, group) && has_any(&rule->resources, resources) &&
            has_any(&rule->verbs, verbs))
            return true;
    return false;
}

bool accounts_contain(const struct accounts *accounts, const char *namespace, const char *name)
{
    FOR_EACH (account, accounts)
        if (text_equal(account->namespace, namespace) && text_equal(account->name, name))
            return true;
    return false;
}

struct accounts rbac_holders(struct arena *arena, const struct rbac *rbac, const char *group,
                             const char *resource, const char *const *verbs,
                             const struct strings *namespaces)
{
    struct accounts holders = {0};
    const struct pointers *roles = map_get(&rbac->roles_by_group, group);
    for (size_t i = 0; roles && i < roles->count; i++) {
        const struct role *role = roles->items[i];
        const struct pointers *bindings =
            map_get(&rbac->bindings_by_role, object_key(arena, role->namespace, role->name));
        if (!bindings || !role_grants(arena, role, group, resource, verbs))
            continue;
        FOR_EACH (item, bindings) {
            const struct role_binding *binding = *item;
            if (namespaces && binding->namespace &&
                !strings_contain(namespaces, binding->namespace))
                continue;
            FOR_EACH (account, &binding->accounts)
                if (!accounts_contain(&holders, account->namespace, account->name))
                    VEC_ADD(arena, &holders, *account);
        }
    }
    return holders;
}
