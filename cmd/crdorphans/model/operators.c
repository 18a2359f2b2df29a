#include "cmd/crdorphans/model/operators.h"

#include "cmd/crdorphans/model/installers.h"
#include "common/model/pod.h"
#include "common/model/pod_template.h"

#define ALL_ACCOUNTS "group system:serviceaccounts"

const struct resource CRON_JOBS = RESOURCE("batch", "cronjobs", "CronJob", true);

static const char *const WRITING[] = {"update", "patch", NULL};
static const char *const READING[] = {"get", "list", "watch", NULL};

static const char *reconciler_of(struct arena *arena, const struct value *object)
{
    const char *reconciler = NULL;
    struct installers installers = installers_of(arena, object);
    FOR_EACH (installer, &installers)
        if (installer->reconciles)
            reconciler = installer->name;
    const struct value *owner =
        value_first(value_at(object, "metadata.ownerReferences"), VALUE_ARRAY);
    if (reconciler || !owner)
        return reconciler;
    return text_format(arena, "its owner, %s %s", text_or(value_text(owner, "kind"), ""),
                       text_or(value_text(owner, "name"), ""));
}

static struct operator_workload *new_workload(struct operator_index *index,
                                              const struct resource *resource,
                                              const struct value *object, const char *account)
{
    struct arena *arena = index->arena;
    struct operator_workload *workload = NEW(arena, struct operator_workload);
    workload->ref = object_ref_copy(arena, object_ref_of(arena, resource, object));
    workload->uid = value_text_copy(arena, object, "metadata.uid");
    workload->account = text_copy(arena, text_or(account, "default"));
    workload->selector.matches_nothing = true;
    workload->reconciler = reconciler_of(arena, object);
    workload->tool = general_tool_of(arena, pod_template_of(resource->kind, object));
    const struct value *owner =
        value_first(value_at(object, "metadata.ownerReferences"), VALUE_ARRAY);
    if (owner) {
        workload->owner_group = text_copy(
            arena, api_version_group(arena, text_or(value_text(owner, "apiVersion"), "")));
        workload->owner_kind = value_text_copy(arena, owner, "kind");
    }
    VEC_ADD(arena, &index->workloads, workload);
    return workload;
}

static void add_workload(struct operator_index *index, const struct resource *resource,
                         const struct value *object)
{
    struct workload parsed = workload_from(index->arena, resource, object);
    struct operator_workload *workload =
        new_workload(index, resource, object, parsed.service_account);
    workload->selector = parsed.selector;
    workload->desired = parsed.desired;
}

static struct operator_workload *workload_of_pod(const struct operator_index *index,
                                                 const struct value *pod)
{
    const char *account = pod_service_account(pod);
    const char *namespace = value_text(pod, "metadata.namespace");
    struct labels labels = labels_from(index->arena, value_at(pod, "metadata.labels"));
    FOR_EACH (item, &index->workloads) {
        struct operator_workload *workload = *item;
        if (text_equal(workload->account, account) &&
            text_equal(workload->ref.namespace, namespace) &&
            selector_matches(&workload->selector, &labels))
            return workload;
    }
    return NULL;
}

static void add_pod(struct operator_index *index, const struct value *pod)
{
    if (pod_is_finished(pod))
        return;
    struct operator_workload *workload = workload_of_pod(index, pod);
    if (!workload)
        workload = new_workload(index, &PODS, pod, pod_service_account(pod));
    workload->pods++;
}

static void add_lease(struct operator_index *index, const struct value *lease)
{
    const char *holder = value_text(lease, "spec.holderIdentity");
    FOR_EACH (item, &index->workloads) {
        struct operator_workload *workload = *item;
        if (text_equal(workload->ref.namespace, value_text(lease, "metadata.namespace")) &&
            text_starts_with(holder, workload->ref.name)) {
            workload->lease_holder = text_copy(index->arena, holder);
            workload->lease_renewed_at = value_time(lease, "spec.renewTime");
        }
    }
}

static void add_outside_binding(struct operator_index *index, const struct role_binding *binding,
                                const struct value *object)
{
    struct arena *arena = index->arena;
    struct role_binding *outside = NEW(arena, struct role_binding);
    *outside =
        (struct role_binding){.namespace = binding->namespace, .role_key = binding->role_key};
    FOR_EACH_ITEM (subject, value_get(object, "subjects")) {
        const char *kind = value_text(subject, "kind");
        const char *name = text_or(value_text(subject, "name"), "");
        if (!TEXT_IS(kind, "User", "Group") || text_starts_with(name, "system:serviceaccount:"))
            continue;
        name = text_format(arena, "%s %s", text_lower(arena, kind), name);
        VEC_ADD(arena, &outside->accounts, (struct account){.name = name});
    }
    if (outside->accounts.count)
        rbac_add_binding(arena, &index->outside_bindings, outside);
}

static void add_rules_by_name(struct operator_index *index, const struct role *role,
                              const struct value *object)
{
    struct arena *arena = index->arena;
    struct role *by_name = NEW(arena, struct role);
    *by_name = (struct role){.namespace = role->namespace, .name = role->name};
    FOR_EACH_ITEM (item, value_get(object, "rules")) {
        if (!value_count(value_get(item, "resourceNames")))
            continue;
        struct role_rule rule = {
            .groups = value_strings(arena, item, "apiGroups"),
            .resources = value_strings(arena, item, "resources"),
            .verbs = value_strings(arena, item, "verbs"),
        };
        VEC_ADD(arena, &by_name->rules, rule);
    }
    rbac_add_role(arena, &index->roles_by_name, by_name);
}

static void add_rbac(struct operator_index *index, const struct resource *resource,
                     const struct value *object)
{
    struct arena *arena = index->arena;
    const char *namespace = value_text(object, "metadata.namespace");
    struct rbac_object *read = rbac_object_from(arena, resource, object, namespace);
    if (!read->is_role) {
        add_outside_binding(index, &read->binding, object);
    } else if (!read->is_for_users) {
        rbac_add_role(arena, &index->narrow_roles, &read->role);
        add_rules_by_name(index, &read->role, object);
    }
    /* Users get no write through view, so whoever does may well be the operator. */
    if (text_equal(read->role.name, "view"))
        read->is_for_users = false;
    rbac_index_add(arena, &index->rbac, read);
}

void operator_index_add(struct operator_index *index, const struct resource *resource,
                        const struct value *object)
{
    if (text_equal(resource->group, ROLES.group)) {
        add_rbac(index, resource, object);
    } else if (resource == &CRON_JOBS) {
        new_workload(index, resource, object,
                     pod_service_account(pod_template_of(resource->kind, object)));
    } else if (resource == &PODS) {
        add_pod(index, object);
    } else if (resource == &LEASES) {
        add_lease(index, object);
    } else {
        add_workload(index, resource, object);
    }
}

static struct accounts who_may_update(const struct operator_index *index,
                                      const struct resource *type, const struct strings *namespaces,
                                      enum grant grant)
{
    struct operator_question question = {.type = type, .verbs = WRITING, .namespaces = namespaces};
    return operator_accounts(index->arena, &index->rbac, &question, grant);
}

struct accounts operator_index_accounts(const struct operator_index *index,
                                        const struct resource *type,
                                        const struct strings *namespaces)
{
    return who_may_update(index, type, namespaces, GRANT_NAMES_GROUP);
}

static void add_accounts(struct arena *arena, struct accounts *all, struct accounts more)
{
    FOR_EACH (account, &more)
        if (!accounts_contain(all, account->namespace, account->name))
            VEC_ADD(arena, all, *account);
}

struct accounts operator_index_broad_accounts(const struct operator_index *index,
                                              const struct resource *type,
                                              const struct strings *namespaces)
{
    struct accounts accounts = who_may_update(index, type, namespaces, GRANT_WILDCARD);
    add_accounts(index->arena, &accounts, who_may_update(index, type, namespaces, GRANT_FOR_USERS));
    return accounts;
}

/* People update resources too, but they seldom have a role for the status. */
static struct accounts outside_controllers(const struct operator_index *index,
                                           const struct resource *type, const char *status,
                                           const struct strings *namespaces)
{
    struct arena *arena = index->arena;
    struct rbac rbac = index->outside_bindings;
    rbac.roles_by_group = index->narrow_roles.roles_by_group;
    struct accounts found = rbac_holders(arena, &rbac, type->group, status, WRITING, namespaces);

    /* A role for a whole group of ServiceAccounts could be that of any pod. */
    struct accounts others[] = {
        rbac_holders(arena, &rbac, type->group, type->plural, WRITING, namespaces),
        rbac_holders(arena, &rbac, type->group, type->plural, READING, namespaces),
        rbac_holders(arena, &rbac, "*", type->plural, WRITING, namespaces),
    };
    FOR_EACH_IN (subjects, others)
        FOR_EACH (subject, subjects)
            if (text_starts_with(subject->name, ALL_ACCOUNTS))
                VEC_ADD(arena, &found, *subject);
    return found;
}

static struct accounts users_by_name(const struct operator_index *index,
                                     const struct resource *type, const struct strings *namespaces)
{
    static const char *const verbs[] = {"get", "list", "watch", "update", "patch", NULL};
    struct rbac rbac = index->rbac.for_programs;
    rbac.roles_by_group = index->roles_by_name.roles_by_group;
    return rbac_holders(index->arena, &rbac, type->group, type->plural, verbs, namespaces);
}

struct type_users operator_index_users(const struct operator_index *index,
                                       const struct resource *type,
                                       const struct strings *namespaces)
{
    struct arena *arena = index->arena;
    const char *status = text_format(arena, "%s/status", type->plural);
    struct rbac narrow = index->rbac.for_programs;
    narrow.roles_by_group = index->narrow_roles.roles_by_group;
    struct type_users users = {
        .writers = operator_index_accounts(index, type, namespaces),
        .readers = rbac_holders(arena, &narrow, type->group, type->plural, READING, namespaces),
        .broad_writers = operator_index_broad_accounts(index, type, namespaces),
        .by_name = users_by_name(index, type, namespaces),
        .outsiders = outside_controllers(index, type, status, namespaces),
    };
    add_accounts(arena, &users.writers,
                 rbac_holders(arena, &narrow, type->group, status, WRITING, namespaces));
    return users;
}

bool operator_workload_runs_as(const struct operator_workload *workload,
                               const struct accounts *accounts)
{
    return accounts_contain(accounts, workload->ref.namespace, workload->account);
}

bool operator_workload_is_up(const struct operator_workload *workload)
{
    return workload->pods || workload->desired;
}
