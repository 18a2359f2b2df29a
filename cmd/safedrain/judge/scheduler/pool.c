#include "cmd/safedrain/judge/scheduler/pool.h"

#include "common/base/buf.h"

static void add_selector(struct arena *arena, struct buf *key, const struct selector *selector)
{
    buf_add(key, selector->matches_nothing ? "\n!" : "\n");
    FOR_EACH (requirement, selector)
        buf_format(key, "%s %d %zu %s;", requirement->key, (int)requirement->operation,
                   requirement->values.count, strings_join(arena, &requirement->values, " "));
}

static const char *key_of(struct arena *arena, const struct pod_constraints *constraints)
{
    struct buf key = buf_new(arena);
    buf_add(&key, text_or(constraints->node_name, ""));
    add_selector(arena, &key, &constraints->node_selector);
    FOR_EACH (term, &constraints->node_affinity) {
        add_selector(arena, &key, &term->labels);
        add_selector(arena, &key, &term->fields);
    }
    return buf_text(&key);
}

struct node_pool *pool_for(const struct cluster_nodes *cluster,
                           const struct pod_constraints *constraints)
{
    static const struct pod_constraints none;
    if (!constraints)
        constraints = &none;
    struct arena *scratch = arena_new();
    const char *key = key_of(scratch, constraints);
    struct node_pool *pool = map_get(cluster->pools, key);
    if (!pool) {
        pool = NEW(cluster->arena, struct node_pool);
        FOR_EACH (node, &cluster->nodes)
            if (constraints_select(constraints, *node))
                VEC_ADD(cluster->arena, &pool->nodes, *node);
        map_set(cluster->arena, cluster->pools, text_copy(cluster->arena, key), pool);
    }
    arena_free(scratch);
    return pool;
}

const struct map *pool_domains(const struct cluster_nodes *cluster, struct node_pool *pool,
                               const char *key)
{
    struct arena *arena = cluster->arena;
    struct map *domains = map_get(&pool->domains, key);
    if (domains)
        return domains;
    domains = NEW(arena, struct map);
    map_set(arena, &pool->domains, text_copy(arena, key), domains);
    FOR_EACH (node, &pool->nodes) {
        const char *value = labels_get(&(*node)->labels, key);
        if (!value)
            continue;
        struct node_infos *nodes = MAP_ENSURE(arena, domains, value, struct node_infos);
        VEC_ADD(arena, nodes, *node);
    }
    return domains;
}
