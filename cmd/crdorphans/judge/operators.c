#include "cmd/crdorphans/judge/operators.h"

#include "common/base/escape.h"
#include "common/model/pod.h"
#include "common/model/workload.h"

enum {
    NAMED_IN_EVIDENCE = 3
};

static const char *const writing_verbs[] = {"update", "patch", NULL};

static struct runner *add_runner(struct workforce *workforce, const struct resource *resource,
                                 const struct value *object, const char *account)
{
    struct arena *arena = workforce->arena;
    struct runner *runner = NEW(arena, struct runner);
    runner->ref = object_ref_copy(arena, object_ref_of(arena, resource, object));
    runner->uid = value_text_copy(arena, object, "metadata.uid");
    runner->account = text_copy(arena, text_or(account, "default"));
    runner->selector.matches_nothing = true;
    struct installers installers = installers_of(arena, object);
    FOR_EACH (installer, &installers)
        if (installer->reconciles)
            runner->reconciler = installer->name;
    const struct value *owner =
        value_first(value_at(object, "metadata.ownerReferences"), VALUE_ARRAY);
    if (owner && !runner->reconciler)
        runner->reconciler =
            text_format(arena, "its owner, %s %s", text_or(value_text(owner, "kind"), ""),
                        text_or(value_text(owner, "name"), ""));
    VEC_ADD(arena, &workforce->runners, runner);
    return runner;
}

static void add_workload(struct workforce *workforce, const struct resource *resource,
                         const struct value *object)
{
    struct workload workload = workload_from(workforce->arena, resource, object);
    struct runner *runner = add_runner(workforce, resource, object, workload.service_account);
    runner->selector = workload.selector;
    runner->desired = workload.desired;
}

static void add_pod(struct workforce *workforce, const struct value *pod)
{
    if (pod_is_finished(pod))
        return;
    const char *account = text_or(value_text(pod, "spec.serviceAccountName"), "default");
    struct labels labels = labels_from(workforce->arena, value_at(pod, "metadata.labels"));
    const char *namespace = value_text(pod, "metadata.namespace");
    FOR_EACH (item, &workforce->runners) {
        struct runner *runner = *item;
        if (text_equal(runner->account, account) && text_equal(runner->ref.namespace, namespace) &&
            selector_matches(&runner->selector, &labels)) {
            runner->pods++;
            return;
        }
    }
    add_runner(workforce, &PODS, pod, account)->pods = 1;
}

static void add_lease(struct workforce *workforce, const struct value *lease)
{
    const char *holder = value_text(lease, "spec.holderIdentity");
    FOR_EACH (item, &workforce->runners) {
        struct runner *runner = *item;
        if (text_equal(runner->ref.namespace, value_text(lease, "metadata.namespace")) &&
            text_starts_with(holder, runner->ref.name)) {
            runner->lease_holder = text_copy(workforce->arena, holder);
            runner->lease_renewed_at = value_time(lease, "spec.renewTime");
        }
    }
}

void workforce_add(struct workforce *workforce, const struct resource *resource,
                   const struct value *object)
{
    struct arena *arena = workforce->arena;
    const char *namespace = value_text(object, "metadata.namespace");
    if (resource == &ROLES || resource == &CLUSTER_ROLES) {
        struct role *role = NEW(arena, struct role);
        *role = role_from(arena, object, namespace);
        bool is_broad = !namespace && TEXT_IS(role->name, "admin", "edit");
        rbac_add_role(arena, is_broad ? &workforce->broad : &workforce->rbac, role);
    } else if (resource == &ROLE_BINDINGS || resource == &CLUSTER_ROLE_BINDINGS) {
        struct role_binding *binding = NEW(arena, struct role_binding);
        *binding = role_binding_from(arena, object, namespace);
        rbac_add_binding(arena, &workforce->rbac, binding);
        rbac_add_binding(arena, &workforce->broad, binding);
    } else if (resource == &PODS) {
        add_pod(workforce, object);
    } else if (resource == &LEASES) {
        add_lease(workforce, object);
    } else {
        add_workload(workforce, resource, object);
    }
}

struct intake {
    struct workforce *workforce;
    const struct resource *resource;
    const struct listing *listing;
};

static void take_in(void *context, const struct value *item)
{
    const struct intake *intake = context;
    workforce_add(intake->workforce, intake->resource, item);
}

/* Lists each of `resources`, which ends with NULL, in each of the namespaces. */
static void list_all(struct cluster *cluster, struct workforce *workforce,
                     const struct resource *const *resources, const struct strings *namespaces)
{
    struct {
        VEC(struct intake *);
    } intakes = {0};
    for (; *resources; resources++) {
        FOR_EACH (namespace, namespaces) {
            struct intake *intake = NEW(cluster->arena, struct intake);
            *intake = (struct intake){workforce, *resources};
            intake->listing = list_start(cluster->arena, cluster->client,
                                         &(struct query){*resources, *namespace}, take_in, intake);
            VEC_ADD(cluster->arena, &intakes, intake);
        }
    }
    kube_wait(cluster->client);
    FOR_EACH (intake, &intakes)
        workforce->is_whole &= cluster_listed(cluster, (*intake)->listing);
}

struct accounts workforce_accounts(const struct workforce *workforce, const struct resource *type,
                                   const struct strings *namespaces)
{
    return rbac_holders_in(workforce->arena, &workforce->rbac, type->group, type->plural,
                           writing_verbs, namespaces);
}

static struct accounts broad_accounts(const struct workforce *workforce,
                                      const struct resource *type, const struct strings *namespaces)
{
    struct accounts all = rbac_holders_in(workforce->arena, &workforce->rbac, "*", type->plural,
                                          writing_verbs, namespaces);
    struct accounts people = rbac_holders_in(workforce->arena, &workforce->broad, type->group,
                                             type->plural, writing_verbs, namespaces);
    FOR_EACH (account, &people)
        VEC_ADD(workforce->arena, &all, *account);
    return all;
}

#define RESOURCES(...) ((const struct resource *const[]){__VA_ARGS__, NULL})

struct workforce *workforce_load(struct cluster *cluster, const struct resources *types)
{
    struct workforce *workforce = NEW(cluster->arena, struct workforce);
    *workforce = (struct workforce){cluster->arena, .is_whole = true};
    struct strings everywhere = {(const char *[]){NULL}, 1}, namespaces = {0};
    list_all(cluster, workforce,
             RESOURCES(&ROLES, &CLUSTER_ROLES, &ROLE_BINDINGS, &CLUSTER_ROLE_BINDINGS),
             &everywhere);
    FOR_EACH (type, types) {
        struct accounts both[] = {workforce_accounts(workforce, *type, NULL),
                                  broad_accounts(workforce, *type, NULL)};
        FOR_EACH_IN (accounts, both)
            FOR_EACH (account, accounts)
                strings_add_once(cluster->arena, &namespaces, account->namespace);
    }
    list_all(cluster, workforce, RESOURCES(&DEPLOYMENTS, &STATEFUL_SETS, &DAEMON_SETS),
             &namespaces);
    list_all(cluster, workforce, RESOURCES(&PODS), &namespaces);
    list_all(cluster, workforce, RESOURCES(&LEASES), &namespaces);
    return workforce;
}

bool runner_is_up(const struct runner *runner)
{
    return runner->pods || runner->desired;
}

struct operators operators_of(const struct workforce *workforce, const struct resource *type,
                              const struct finalized *finalized, const struct forecast *operands)
{
    const struct strings *managers = &finalized->managers, *namespaces = &finalized->namespaces;
    struct operators operators = {.accounts = workforce_accounts(workforce, type, namespaces)};
    struct accounts wildcards = broad_accounts(workforce, type, namespaces);
    FOR_EACH (item, &workforce->runners) {
        struct runner *runner = *item;
        const char *namespace = runner->ref.namespace;
        bool has_wildcard = accounts_contain(&wildcards, namespace, runner->account);
        bool is_manager = strings_contain(managers, runner->ref.name) ||
                          strings_contain(managers, runner->account);
        if (forecast_fate(operands, runner->uid) >= FATE_AT_RISK && !is_manager)
            continue;
        if (accounts_contain(&operators.accounts, namespace, runner->account) ||
            (has_wildcard && is_manager))
            VEC_ADD(workforce->arena, &operators.named, runner);
        else if (has_wildcard && runner_is_up(runner))
            VEC_ADD(workforce->arena, &operators.possible, runner);
    }
    return operators;
}

const char *runner_stop_command(struct arena *arena, const struct runner *runner)
{
    struct object_ref ref = runner->ref;
    if (text_equal(ref.kind, PODS.kind))
        return object_ref_command(arena, "delete", ref);
    if (text_equal(ref.kind, DAEMON_SETS.kind))
        return shell_command(arena, "kubectl patch daemonset %s -n %s -p %s", ref.name,
                             ref.namespace,
                             "{\"spec\":{\"template\":{\"spec\":{\"nodeSelector\":"
                             "{\"kubectl-crdorphans.stopped\":\"true\"}}}}}");
    return text_format(arena, "%s --replicas=0", object_ref_command(arena, "scale", ref));
}

void operators_describe(struct arena *arena, const struct operators *operators, millis now,
                        struct strings *lines)
{
    struct strings accounts = {0}, possible = {0};
    FOR_EACH (account, &operators->accounts)
        VEC_ADD(arena, &accounts, object_key(arena, account->namespace, account->name));
    VEC_ADD(arena, lines,
            !accounts.count ? "no ServiceAccount has a role that names this type"
                            : text_format(arena, "ServiceAccounts that may update it: %s",
                                          strings_summary(arena, &accounts, NAMED_IN_EVIDENCE)));
    FOR_EACH (item, &operators->named) {
        const struct runner *runner = *item;
        VEC_ADD(arena, lines,
                text_format(arena, "%s has %s", object_ref_format(arena, runner->ref),
                            text_count(arena, runner->pods, "pod")));
        if (runner->lease_renewed_at)
            VEC_ADD(arena, lines,
                    text_format(arena, "%s last renewed its lease %s ago", runner->lease_holder,
                                duration_format(arena, MAX(now - runner->lease_renewed_at, 0))));
    }
    FOR_EACH (runner, &operators->possible)
        VEC_ADD(arena, &possible, object_ref_format(arena, (*runner)->ref));
    if (possible.count)
        VEC_ADD(arena, lines,
                text_format(arena, "unknown, because they run with a broad role: %s",
                            strings_summary(arena, &possible, NAMED_IN_EVIDENCE)));
}

void finalized_add(struct arena *arena, struct finalized *finalized, const char *namespace,
                   const struct value *managed_fields)
{
    if (namespace)
        strings_add_once(arena, &finalized->namespaces, namespace);
    FOR_EACH_ITEM (entry, managed_fields)
        if (value_at(entry, "fieldsV1.f:metadata.f:finalizers") && value_text(entry, "manager"))
            strings_add_once(arena, &finalized->managers, value_text_copy(arena, entry, "manager"));
}
