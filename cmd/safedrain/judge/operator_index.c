#include "cmd/safedrain/judge/operator_index.h"

struct operator_index {
    struct arena *arena;
    const struct read_result *failure;
    struct rbac_index rbac;
    struct map pod_creators; /* a set of accounts, by object_key */
    struct deployed all;
    struct map by_account; /* of struct deployed */
    struct map by_type;    /* of struct suspects */
};

static const struct values *listed(struct operator_index *index, const struct snapshot *snapshot,
                                   const struct resource *type)
{
    const struct read_result *result = snapshot_get(snapshot, type, NULL, NULL);
    if (result->failure && !index->failure)
        index->failure = result;
    return &result->items;
}

static void index_permissions(struct operator_index *index, const struct snapshot *snapshot)
{
    static const char *const create[] = {"create", NULL};
    static const enum grant grants[] = {GRANT_NAMES_GROUP, GRANT_WILDCARD, GRANT_FOR_USERS};
    struct arena *arena = index->arena;
    FOR_EACH_IN (type, rbac_resources) {
        const struct values *objects = listed(index, snapshot, *type);
        FOR_EACH (object, objects) {
            const char *namespace = value_text(*object, "metadata.namespace");
            rbac_index_add(arena, &index->rbac, rbac_object_from(arena, *type, *object, namespace));
        }
    }
    struct operator_question question = {.type = &PODS, .verbs = create};
    FOR_EACH_IN (grant, grants) {
        struct accounts accounts = operator_accounts(arena, &index->rbac, &question, *grant);
        FOR_EACH (account, &accounts)
            map_add_key(arena, &index->pod_creators,
                        object_key(arena, account->namespace, account->name));
    }
}

static struct deployed *deployed_as(struct operator_index *index, const char *namespace,
                                    const char *account)
{
    const char *key = object_key(index->arena, namespace, account);
    return MAP_ENSURE(index->arena, &index->by_account, key, struct deployed);
}

static void index_workloads(struct operator_index *index, const struct snapshot *snapshot)
{
    struct arena *arena = index->arena;
    FOR_EACH_IN (type, workload_resources) {
        const struct values *objects = listed(index, snapshot, *type);
        FOR_EACH (object, objects) {
            struct workload *workload = NEW(arena, struct workload);
            *workload = workload_from(arena, *type, *object);
            struct deployed *deployed =
                deployed_as(index, workload->namespace, workload->service_account);
            VEC_ADD(arena, deployed, workload);
            VEC_ADD(arena, &index->all, workload);
        }
    }
}

static struct accounts find_permitted(const struct operator_index *index,
                                      const struct workload_plan *workload,
                                      struct operator_question question, enum grant grant)
{
    struct strings namespaces = {0};
    VEC_ADD(index->arena, &namespaces, workload->ref.namespace);
    question.type = workload->owner.result->permission.resource;
    question.namespaces = &namespaces;
    return operator_accounts(index->arena, &index->rbac, &question, grant);
}

static struct accounts find_creating_watchers(const struct operator_index *index,
                                              const struct workload_plan *workload,
                                              enum grant grant)
{
    static const char *const watch[] = {"watch", "list", "update", "patch", NULL};
    struct arena *arena = index->arena;
    struct accounts watchers =
        find_permitted(index, workload, (struct operator_question){.verbs = watch}, grant);
    struct accounts creators = {0};
    FOR_EACH (account, &watchers)
        if (map_has(&index->pod_creators, object_key(arena, account->namespace, account->name)))
            VEC_ADD(arena, &creators, *account);
    return creators;
}

static void find_accounts(const struct operator_index *index, const struct workload_plan *workload,
                          struct suspects *suspects)
{
    static const char *const write[] = {"update", "patch", NULL};
    suspects->accounts = find_creating_watchers(index, workload, GRANT_NAMES_GROUP);
    if (suspects->accounts.count)
        return;
    struct operator_question question = {.subresource = "status", .verbs = write};
    suspects->accounts = find_permitted(index, workload, question, GRANT_NAMES_GROUP);
    suspects->is_weak_guess = true;
    if (!suspects->accounts.count)
        suspects->admins = find_creating_watchers(index, workload, GRANT_WILDCARD);
}

static struct suspects *find_suspects(struct operator_index *index,
                                      const struct workload_plan *workload)
{
    struct arena *arena = index->arena;
    struct suspects *suspects = NEW(arena, struct suspects);
    suspects->failure = index->failure;
    const struct label *label = suspects->label = operator_label_of(workload->owner.ref);
    FOR_EACH (each, &index->all)
        if (label && text_equal(labels_get(&(*each)->pod_labels, label->key), label->value))
            VEC_ADD(arena, &suspects->labelled, *each);
    find_accounts(index, workload, suspects);
    FOR_EACH (account, &suspects->accounts) {
        const struct deployed *deployed = deployed_as(index, account->namespace, account->name);
        FOR_EACH (each, deployed)
            VEC_ADD(arena, &suspects->permitted, *each);
    }
    return suspects;
}

const struct suspects *suspects_for(struct cluster_state *state,
                                    const struct workload_plan *workload)
{
    struct operator_index *index = state->operators;
    if (!index) {
        index = state->operators = NEW(state->snapshot.arena, struct operator_index);
        index->arena = state->snapshot.arena;
        index_permissions(index, &state->snapshot);
        index_workloads(index, &state->snapshot);
    }
    const struct owner_ref *owner = workload->owner.ref;
    const char *key =
        text_format(state->arena, "%s.%s/%s", owner->kind, owner->group, workload->ref.namespace);
    struct suspects *suspects = map_get(&index->by_type, key);
    if (!suspects) {
        suspects = find_suspects(index, workload);
        map_set(index->arena, &index->by_type, text_copy(index->arena, key), suspects);
    }
    return suspects;
}
