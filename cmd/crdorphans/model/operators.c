#include "cmd/crdorphans/model/operators.h"

#include "cmd/crdorphans/model/installers.h"
#include "common/model/pod.h"
#include "common/model/pod_template.h"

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

void operator_index_add(struct operator_index *index, const struct resource *resource,
                        const struct value *object)
{
    struct arena *arena = index->arena;
    if (text_equal(resource->group, ROLES.group)) {
        const char *namespace = value_text(object, "metadata.namespace");
        struct rbac_object *read = rbac_object_from(arena, resource, object, namespace);
        /* Users get no write through view, so whoever does may well be the operator. */
        if (text_equal(read->role.name, "view"))
            read->is_for_users = false;
        rbac_index_add(arena, &index->rbac, read);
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
    static const char *const verbs[] = {"update", "patch", NULL};
    struct operator_question question = {.type = type, .verbs = verbs, .namespaces = namespaces};
    return operator_accounts(index->arena, &index->rbac, &question, grant);
}

struct accounts operator_index_accounts(const struct operator_index *index,
                                        const struct resource *type,
                                        const struct strings *namespaces)
{
    return who_may_update(index, type, namespaces, GRANT_NAMES_GROUP);
}

struct accounts operator_index_broad_accounts(const struct operator_index *index,
                                              const struct resource *type,
                                              const struct strings *namespaces)
{
    struct accounts accounts = who_may_update(index, type, namespaces, GRANT_WILDCARD);
    struct accounts like_people = who_may_update(index, type, namespaces, GRANT_FOR_USERS);
    FOR_EACH (account, &like_people)
        VEC_ADD(index->arena, &accounts, *account);
    return accounts;
}

bool operator_workload_is_up(const struct operator_workload *workload)
{
    return workload->pods || workload->desired;
}
