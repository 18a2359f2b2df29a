/* Reads the roles, workloads, pods and leases from which an operator is inferred. */
#include "cmd/crdorphans/gather/gather.h"

#define RESOURCES(...) ((const struct resource *const[]){__VA_ARGS__, NULL})

struct index_list {
    struct operator_index *index;
    const struct resource *resource;
    const struct listing *listing;
};

static void on_item(void *context, const struct value *item)
{
    const struct index_list *list = context;
    operator_index_add(list->index, list->resource, item);
}

/* Lists each of `resources`, which ends with NULL, in each of the namespaces. */
static void list_into(struct cluster *cluster, struct operator_index *index,
                      const struct resource *const *resources, const struct strings *namespaces,
                      struct findings *findings)
{
    struct arena *arena = cluster->arena;
    struct {
        VEC(struct index_list *);
    } lists = {0};
    for (; *resources; resources++) {
        FOR_EACH (namespace, namespaces) {
            struct index_list *list = NEW(arena, struct index_list);
            *list = (struct index_list){.index = index, .resource = *resources};
            struct query query = {.resource = *resources, .namespace = *namespace};
            list->listing = list_start(arena, cluster->client, &query, on_item, list);
            VEC_ADD(arena, &lists, list);
        }
    }
    kube_wait(cluster->client);
    FOR_EACH (list, &lists)
        if (!check_listed(arena, (*list)->listing, findings))
            index->is_whole = false;
}

static void add_namespaces(struct arena *arena, struct strings *namespaces,
                           const struct accounts *accounts)
{
    FOR_EACH (account, accounts)
        strings_add_once(arena, namespaces, account->namespace);
}

static struct operator_index *load_roles(struct cluster *cluster, struct findings *findings)
{
    struct operator_index *index = NEW(cluster->arena, struct operator_index);
    *index = (struct operator_index){.arena = cluster->arena, .is_whole = true};
    struct strings everywhere = {.items = (const char *[]){NULL}, .count = 1};
    list_into(cluster, index,
              RESOURCES(&ROLES, &CLUSTER_ROLES, &ROLE_BINDINGS, &CLUSTER_ROLE_BINDINGS),
              &everywhere, findings);
    return index;
}

static void load_workloads(struct cluster *cluster, struct operator_index *index,
                           const struct strings *namespaces, struct findings *findings)
{
    list_into(cluster, index, RESOURCES(&DEPLOYMENTS, &STATEFUL_SETS, &DAEMON_SETS), namespaces,
              findings);
    list_into(cluster, index, RESOURCES(&PODS), namespaces, findings);
}

struct operator_index *operator_index_load(struct cluster *cluster, const struct resources *types,
                                           struct findings *findings)
{
    struct operator_index *index = load_roles(cluster, findings);
    struct strings namespaces = {0};
    FOR_EACH (type, types) {
        struct accounts both[] = {operator_index_accounts(index, *type, NULL),
                                  operator_index_broad_accounts(index, *type, NULL)};
        FOR_EACH_IN (accounts, both)
            add_namespaces(index->arena, &namespaces, accounts);
    }
    load_workloads(cluster, index, &namespaces, findings);
    list_into(cluster, index, RESOURCES(&LEASES), &namespaces, findings);
    return index;
}

struct operator_index *operator_index_load_wide(struct cluster *cluster,
                                                const struct resources *types,
                                                struct findings *findings)
{
    struct operator_index *index = load_roles(cluster, findings);
    struct strings namespaces = {0};
    FOR_EACH (type, types) {
        struct type_users users = operator_index_users(index, *type, NULL);
        add_namespaces(index->arena, &namespaces, &users.writers);
        add_namespaces(index->arena, &namespaces, &users.readers);
        add_namespaces(index->arena, &namespaces, &users.broad_writers);
        add_namespaces(index->arena, &namespaces, &users.by_name);
    }
    load_workloads(cluster, index, &namespaces, findings);
    list_into(cluster, index, RESOURCES(&CRON_JOBS), &namespaces, findings);
    return index;
}

struct operator_index *operator_index_load_for_groups(struct cluster *cluster,
                                                      const struct crd_list *crd_list,
                                                      const struct crd_entries *crds,
                                                      struct findings *findings)
{
    struct map groups = {0};
    FOR_EACH (crd, crds)
        map_add_key(cluster->arena, &groups, (*crd)->crd.resource.group);
    struct resources types = {0};
    FOR_EACH (crd, &crd_list->all)
        if (map_has(&groups, (*crd)->crd.resource.group))
            VEC_ADD(cluster->arena, &types, &(*crd)->crd.resource);
    return operator_index_load_wide(cluster, &types, findings);
}
