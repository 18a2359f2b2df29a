#include "common/model/rbac.h"

struct pointers {
    VEC(const void *);
};

struct role role_from(struct arena *arena, const struct value *object, const char *namespace)
{
    struct role role = {text_copy(arena, namespace),
                        value_text_copy(arena, object, "metadata.name")};
    FOR_EACH_ITEM (item, value_get(object, "rules")) {
        /* A rule for single objects is not how a controller gets its rights. */
        if (value_count(value_get(item, "resourceNames")))
            continue;
        struct role_rule rule = {value_strings(arena, item, "apiGroups"),
                                 value_strings(arena, item, "resources"),
                                 value_strings(arena, item, "verbs")};
        VEC_ADD(arena, &role.rules, rule);
    }
    return role;
}

struct role_binding role_binding_from(struct arena *arena, const struct value *object,
                                      const char *namespace)
{
    bool local = text_equal(value_text(object, "roleRef.kind"), "Role");
    struct role_binding binding = {
        text_copy(arena, namespace),
        object_key(arena, local ? namespace : NULL, value_text(object, "roleRef.name"))};
    FOR_EACH_ITEM (subject, value_get(object, "subjects")) {
        const char *kind = value_text(subject, "kind"), *name = value_text(subject, "name");
        const char *as_user =
            text_starts_with(name, "system:serviceaccount:") ? text_after(name, "account:") : NULL;
        struct account account = {0};
        if (text_equal(kind, "ServiceAccount"))
            account = (struct account){
                text_copy(arena, text_or(value_text(subject, "namespace"), namespace)),
                text_copy(arena, name)};
        else if (text_equal(kind, "User") && as_user)
            account = (struct account){text_before(arena, as_user, ":"),
                                       text_copy(arena, text_after(as_user, ":"))};
        if (account.namespace && account.name)
            VEC_ADD(arena, &binding.accounts, account);
    }
    return binding;
}

static void add_under(struct arena *arena, struct map *index, const char *key, const void *item)
{
    struct pointers *list = map_get(index, key);
    if (!list) {
        list = NEW(arena, struct pointers);
        map_set(arena, index, key, list);
    }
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

static bool role_grants(struct arena *arena, const struct role *role, const char *group,
                        const char *resource, const char *const *verbs)
{
    const char *subresource = text_after(resource, "/");
    const char *on_any = subresource ? text_format(arena, "*/%s", subresource) : "*";
    FOR_EACH (rule, &role->rules) {
        bool on_resource = false, with_verb = false;
        FOR_EACH (name, &rule->resources)
            on_resource |= TEXT_IS(*name, "*", resource, on_any);
        FOR_EACH (verb, &rule->verbs)
            with_verb |= text_equal(*verb, "*") || text_is_one_of(*verb, verbs);
        if (on_resource && with_verb && strings_contain(&rule->groups, group))
            return true;
    }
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
                             const char *resource, const char *const *verbs)
{
    return rbac_holders_in(arena, rbac, group, resource, verbs, NULL);
}

struct accounts rbac_holders_in(struct arena *arena, const struct rbac *rbac, const char *group,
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
