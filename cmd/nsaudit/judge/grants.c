#include "cmd/nsaudit/judge/grants.h"

#include "cmd/nsaudit/model/well_known.h"

static void add_binding(struct grants *grants, struct object *binding)
{
    struct arena *arena = grants->index->arena;
    if (binding->rbac.binds_groups)
        VEC_ADD(arena, &grants->of_groups, binding);
    FOR_EACH (account, &binding->rbac.accounts) {
        const char *namespace = text_or(account->namespace, binding->id.namespace);
        const char *key = object_key(arena, namespace, account->name);
        struct objects *bindings = MAP_ENSURE(arena, &grants->by_account, key, struct objects);
        VEC_ADD(arena, bindings, binding);
    }
}

struct grants grants_of(const struct object_index *index)
{
    struct grants grants = {.index = index};
    FOR_EACH (object, &index->objects)
        add_binding(&grants, *object);
    return grants;
}

struct objects bindings_of(const struct grants *grants, const struct object *workload)
{
    struct arena *arena = grants->index->arena;
    const struct objects *own =
        map_get(&grants->by_account, object_key(arena, workload->id.namespace, workload->account));
    return own ? *own : (struct objects){0};
}

struct object *role_of(const struct object_index *index, const struct object *binding)
{
    const char *kind = text_before(index->arena, binding->role, "/");
    const char *namespace = text_equal(kind, "Role") ? binding->id.namespace : NULL;
    return index_find(index, kind, namespace, text_after(binding->role, "/"));
}

static bool lists(const struct strings *list, const char *wanted)
{
    return strings_contain(list, wanted) || strings_contain(list, "*");
}

static bool rule_allows(const struct role_rule *rule, struct need need)
{
    if (need.resource && !lists(&rule->groups, need.group))
        return false;
    if (need.resource && !lists(&rule->resources, need.resource))
        return false;
    FOR_EACH (verb, &rule->verbs)
        if (!need.verbs || text_equal(*verb, "*") || text_is_one_of(*verb, need.verbs))
            return true;
    return false;
}

bool binding_grants(const struct object_index *index, const struct object *binding,
                    struct need need)
{
    const struct object *role = role_of(index, binding);
    if (!role)
        return false;
    FOR_EACH (rule, &role->rbac.rules)
        if (rule_allows(rule, need))
            return true;
    return false;
}

bool binding_may_grant(const struct object_index *index, const struct object *binding,
                       struct need need)
{
    if (only_authenticates(binding->role))
        return false;
    const struct object *role = role_of(index, binding);
    return !role || !role->rbac.has_all_rules || binding_grants(index, binding, need);
}

static bool has_named_rule(const struct grants *grants, const struct object *workload,
                           struct need need)
{
    struct objects bindings = bindings_of(grants, workload);
    FOR_EACH (binding, &bindings) {
        const struct object *role = role_of(grants->index, *binding);
        if (!role)
            continue;
        FOR_EACH (rule, &role->rbac.rules)
            if (strings_contain(&rule->groups, need.group) && rule_allows(rule, need))
                return true;
    }
    return false;
}

bool controls_resource(const struct grants *grants, const struct object *workload,
                       const char *group, const char *plural)
{
    static const char *const watch[] = {"watch", NULL};
    static const char *const change[] = {"update", "patch", NULL};
    struct need need = {.group = group, .resource = plural, .verbs = watch};
    if (!has_named_rule(grants, workload, need))
        return false;
    need.verbs = change;
    if (has_named_rule(grants, workload, need))
        return true;
    need.resource = text_format(grants->index->arena, "%s/status", plural);
    return has_named_rule(grants, workload, need);
}
