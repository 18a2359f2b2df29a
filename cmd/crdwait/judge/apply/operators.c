#include "cmd/crdwait/judge/apply/operators.h"

#include "cmd/crdwait/judge/apply/guards.h"
#include "common/model/pod_template.h"

#define VERBS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Every cluster has this role, and a bundle may bind its operator to it. */
static const struct rbac_object *cluster_admin(struct arena *arena)
{
    struct strings any = {0};
    VEC_ADD(arena, &any, "*");
    struct rbac_object *object = NEW(arena, struct rbac_object);
    *object = (struct rbac_object){.is_role = true, .role.name = "cluster-admin"};
    VEC_ADD(arena, &object->role.rules,
            (struct role_rule){.groups = any, .resources = any, .verbs = any});
    return object;
}

static void add_rbac(struct arena *arena, struct rbac_index *index, const struct step *step)
{
    FOR_EACH_IN (resource, rbac_resources) {
        if (!step_is(step, *resource))
            continue;
        struct rbac_object *object =
            rbac_object_from(arena, *resource, step->document->object, step->ref.namespace);
        object->is_for_users = false;
        rbac_index_add(arena, index, object);
    }
}

struct operators operators_in(struct judge_context *judge, const struct bundle *bundle)
{
    struct arena *arena = judge->arena;
    struct operators operators = {.judge = judge, .bundle = bundle};
    rbac_index_add(arena, &operators.rbac, cluster_admin(arena));
    FOR_EACH (step, &bundle->steps) {
        add_rbac(arena, &operators.rbac, *step);
        if (step_pod(*step))
            VEC_ADD(arena, &operators.runners, *step);
    }
    return operators;
}

static struct selector selector_of_service(const struct operators *operators,
                                           const struct webhook_address *address)
{
    const struct step *planned =
        bundle_find(operators->bundle, SERVICES.kind, address->namespace, address->service);
    if (planned)
        return service_from(operators->judge->arena, planned->document->object).selector;
    const struct service *live =
        collection_only(cache_get(operators->judge->cache, webhook_service_query(address)));
    return live ? live->selector : (struct selector){0};
}

static struct steps find_behind(const struct operators *operators,
                                const struct webhook_address *address)
{
    struct arena *arena = operators->judge->arena;
    struct steps behind = {0};
    FOR_EACH (runner, &operators->runners) {
        if (!text_equal((*runner)->ref.namespace, address->namespace))
            continue;
        struct selector selector = selector_of_service(operators, address);
        struct labels labels = labels_from(arena, value_at(step_pod(*runner), "metadata.labels"));
        if (selector.count && selector_matches(&selector, &labels))
            VEC_ADD(arena, &behind, *runner);
    }
    return behind;
}

static const struct steps *remember(struct arena *arena, struct map *answers, const char *key,
                                    struct steps answer)
{
    struct steps *kept = NEW(arena, struct steps);
    *kept = answer;
    map_set(arena, answers, key, kept);
    return kept;
}

const struct steps *operators_behind(struct operators *operators,
                                     const struct webhook_address *address)
{
    static const struct steps none;
    struct arena *arena = operators->judge->arena;
    const char *key = service_key(arena, address);
    if (!key)
        return &none;
    const struct steps *known = map_get(&operators->behind, key);
    if (known)
        return known;
    return remember(arena, &operators->behind, key, find_behind(operators, address));
}

struct steps operators_permitted(const struct operators *operators, const struct resource *type,
                                 const char *subresource, const char *const *verbs,
                                 enum grant grant)
{
    struct arena *arena = operators->judge->arena;
    struct operator_question question = {.type = type, .subresource = subresource, .verbs = verbs};
    struct accounts accounts = operator_accounts(arena, &operators->rbac, &question, grant);
    struct steps permitted = {0};
    if (!accounts.count)
        return permitted;
    FOR_EACH (runner, &operators->runners) {
        const char *account = pod_service_account(step_pod(*runner));
        if (accounts_contain(&accounts, (*runner)->ref.namespace, account))
            VEC_ADD(arena, &permitted, *runner);
    }
    return permitted;
}

/* A Job is no controller. An agent on every node may write statuses too, and counts only alone. */
static struct steps likely_controllers(struct arena *arena, struct steps candidates)
{
    struct steps central = {0};
    struct steps agents = {0};
    FOR_EACH (step, &candidates) {
        const struct resource *resource = step_workload_resource(*step);
        if (resource == &DAEMON_SETS)
            VEC_ADD(arena, &agents, *step);
        else if (resource && value_int((*step)->document->object, "spec.replicas", 1))
            VEC_ADD(arena, &central, *step);
    }
    return central.count ? central : agents;
}

static struct steps find_controllers(const struct operators *operators, const struct resource *type,
                                     bool has_crd)
{
    struct arena *arena = operators->judge->arena;
    struct steps found =
        likely_controllers(arena, operators_permitted(operators, type, "status",
                                                      VERBS("update", "patch"), GRANT_NAMES_GROUP));
    if (!found.count)
        found = likely_controllers(
            arena, operators_permitted(operators, type, NULL, VERBS("watch"), GRANT_NAMES_GROUP));
    if (found.count || !has_crd)
        return found;
    return likely_controllers(
        arena, operators_permitted(operators, type, NULL, VERBS("watch"), GRANT_WILDCARD));
}

const struct steps *operators_of_type(struct operators *operators, const struct resource *type,
                                      bool has_crd)
{
    struct arena *arena = operators->judge->arena;
    const char *key = resource_name(arena, type);
    const struct steps *known = map_get(&operators->controllers, key);
    if (known)
        return known;
    return remember(arena, &operators->controllers, key,
                    find_controllers(operators, type, has_crd));
}
