#include "cmd/crdorphans/judge/operators.h"

#include "common/base/escape.h"
#include "common/model/pod.h"
#include "common/model/workload.h"

enum {
    NAMED_IN_EVIDENCE = 3
};

static const char *const writing_verbs[] = {"update", "patch", NULL};

static struct operator_workload *add_operator_workload(struct operator_index *operator_index,
                                                       const struct resource *resource,
                                                       const struct value *object,
                                                       const char *account)
{
    struct arena *arena = operator_index->arena;
    struct operator_workload *workload = NEW(arena, struct operator_workload);
    workload->ref = object_ref_copy(arena, object_ref_of(arena, resource, object));
    workload->uid = value_text_copy(arena, object, "metadata.uid");
    workload->account = text_copy(arena, text_or(account, "default"));
    workload->selector.matches_nothing = true;
    struct installers installers = installers_of(arena, object);
    FOR_EACH (installer, &installers)
        if (installer->reconciles)
            workload->reconciler = installer->name;
    const struct value *owner =
        value_first(value_at(object, "metadata.ownerReferences"), VALUE_ARRAY);
    if (owner && !workload->reconciler)
        workload->reconciler =
            text_format(arena, "its owner, %s %s", text_or(value_text(owner, "kind"), ""),
                        text_or(value_text(owner, "name"), ""));
    VEC_ADD(arena, &operator_index->workloads, workload);
    return workload;
}

static void add_workload(struct operator_index *operator_index, const struct resource *resource,
                         const struct value *object)
{
    struct workload parsed = workload_from(operator_index->arena, resource, object);
    struct operator_workload *workload =
        add_operator_workload(operator_index, resource, object, parsed.service_account);
    workload->selector = parsed.selector;
    workload->desired = parsed.desired;
}

static void add_pod(struct operator_index *operator_index, const struct value *pod)
{
    if (pod_is_finished(pod))
        return;
    const char *account = text_or(value_text(pod, "spec.serviceAccountName"), "default");
    struct labels labels = labels_from(operator_index->arena, value_at(pod, "metadata.labels"));
    const char *namespace = value_text(pod, "metadata.namespace");
    FOR_EACH (item, &operator_index->workloads) {
        struct operator_workload *workload = *item;
        if (text_equal(workload->account, account) &&
            text_equal(workload->ref.namespace, namespace) &&
            selector_matches(&workload->selector, &labels)) {
            workload->pods++;
            return;
        }
    }
    add_operator_workload(operator_index, &PODS, pod, account)->pods = 1;
}

static void add_lease(struct operator_index *operator_index, const struct value *lease)
{
    const char *holder = value_text(lease, "spec.holderIdentity");
    FOR_EACH (item, &operator_index->workloads) {
        struct operator_workload *workload = *item;
        if (text_equal(workload->ref.namespace, value_text(lease, "metadata.namespace")) &&
            text_starts_with(holder, workload->ref.name)) {
            workload->lease_holder = text_copy(operator_index->arena, holder);
            workload->lease_renewed_at = value_time(lease, "spec.renewTime");
        }
    }
}

void operator_index_add(struct operator_index *operator_index, const struct resource *resource,
                        const struct value *object)
{
    struct arena *arena = operator_index->arena;
    const char *namespace = value_text(object, "metadata.namespace");
    if (resource == &ROLES || resource == &CLUSTER_ROLES) {
        struct role *role = NEW(arena, struct role);
        *role = role_from(arena, object, namespace);
        bool is_broad = !namespace && TEXT_IS(role->name, "admin", "edit");
        rbac_add_role(arena, is_broad ? &operator_index->broad : &operator_index->rbac, role);
    } else if (resource == &ROLE_BINDINGS || resource == &CLUSTER_ROLE_BINDINGS) {
        struct role_binding *binding = NEW(arena, struct role_binding);
        *binding = role_binding_from(arena, object, namespace);
        rbac_add_binding(arena, &operator_index->rbac, binding);
        rbac_add_binding(arena, &operator_index->broad, binding);
    } else if (resource == &PODS) {
        add_pod(operator_index, object);
    } else if (resource == &LEASES) {
        add_lease(operator_index, object);
    } else {
        add_workload(operator_index, resource, object);
    }
}

struct accounts operator_accounts(const struct operator_index *operator_index,
                                  const struct resource *type, const struct strings *namespaces)
{
    return rbac_holders_in(operator_index->arena, &operator_index->rbac, type->group, type->plural,
                           writing_verbs, namespaces);
}

struct accounts broad_accounts(const struct operator_index *operator_index,
                               const struct resource *type, const struct strings *namespaces)
{
    struct accounts all = rbac_holders_in(operator_index->arena, &operator_index->rbac, "*",
                                          type->plural, writing_verbs, namespaces);
    struct accounts people = rbac_holders_in(operator_index->arena, &operator_index->broad,
                                             type->group, type->plural, writing_verbs, namespaces);
    FOR_EACH (account, &people)
        VEC_ADD(operator_index->arena, &all, *account);
    return all;
}

bool operator_workload_is_up(const struct operator_workload *workload)
{
    return workload->pods || workload->desired;
}

struct operators operators_of(const struct operator_index *operator_index,
                              const struct resource *type,
                              const struct finalizer_evidence *evidence,
                              const struct cascade *operands)
{
    const struct strings *managers = &evidence->managers, *namespaces = &evidence->namespaces;
    struct operators operators = {.accounts = operator_accounts(operator_index, type, namespaces)};
    struct accounts wildcards = broad_accounts(operator_index, type, namespaces);
    FOR_EACH (item, &operator_index->workloads) {
        struct operator_workload *workload = *item;
        const char *namespace = workload->ref.namespace;
        bool has_wildcard = accounts_contain(&wildcards, namespace, workload->account);
        bool is_manager = strings_contain(managers, workload->ref.name) ||
                          strings_contain(managers, workload->account);
        if (cascade_fate(operands, workload->uid) >= FATE_AT_RISK && !is_manager)
            continue;
        if (accounts_contain(&operators.accounts, namespace, workload->account) ||
            (has_wildcard && is_manager))
            VEC_ADD(operator_index->arena, &operators.named, workload);
        else if (has_wildcard && operator_workload_is_up(workload))
            VEC_ADD(operator_index->arena, &operators.possible, workload);
    }
    return operators;
}

const char *operator_workload_stop_command(struct arena *arena,
                                           const struct operator_workload *workload)
{
    struct object_ref ref = workload->ref;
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
        const struct operator_workload *workload = *item;
        VEC_ADD(arena, lines,
                text_format(arena, "%s has %s", object_ref_format(arena, workload->ref),
                            text_count(arena, workload->pods, "pod")));
        if (workload->lease_renewed_at)
            VEC_ADD(arena, lines,
                    text_format(arena, "%s last renewed its lease %s ago", workload->lease_holder,
                                duration_format(arena, MAX(now - workload->lease_renewed_at, 0))));
    }
    FOR_EACH (workload, &operators->possible)
        VEC_ADD(arena, &possible, object_ref_format(arena, (*workload)->ref));
    if (possible.count)
        VEC_ADD(arena, lines,
                text_format(arena, "unknown, because they run with a broad role: %s",
                            strings_summary(arena, &possible, NAMED_IN_EVIDENCE)));
}

void finalizer_evidence_add(struct arena *arena, struct finalizer_evidence *evidence,
                            const char *namespace, const struct value *managed_fields)
{
    if (namespace)
        strings_add_once(arena, &evidence->namespaces, namespace);
    FOR_EACH_ITEM (entry, managed_fields)
        if (value_at(entry, "fieldsV1.f:metadata.f:finalizers") && value_text(entry, "manager"))
            strings_add_once(arena, &evidence->managers, value_text_copy(arena, entry, "manager"));
}
