#include "cmd/safedrain/judge/scheduler/shortage.h"

#include "cmd/safedrain/judge/scheduler/filters.h"
#include "cmd/safedrain/judge/scheduler/footprint.h"
#include "cmd/safedrain/judge/scheduler/pool.h"
#include "common/data/quantity.h"

/* A node suits a candidate if it would be open to a pod that is the same but requests nothing. */
struct claimant {
    const struct candidate *candidate;
    const struct topology *weightless;
    const struct node_infos *pool;
    size_t suited; /* counted only until there are plenty */
};

struct claimants {
    VEC(struct claimant);
};

enum {
    MOST_SHORTAGES = 8
};

struct packing {
    struct arena *arena;
    const struct cluster_nodes *cluster;
    struct pod_infos *placed; /* by node index */
};

double shortage_share(const struct resource_list *missing, const struct resource_list *requests)
{
    double sum = 0;
    FOR_EACH (amount, missing) {
        int64_t freed = MIN(resource_list_get(requests, amount->resource), amount->thousandths);
        sum += (double)freed / (double)amount->thousandths;
    }
    return missing->count ? sum / (double)missing->count : 0;
}

struct resource_list shortage_after(struct arena *arena, const struct resource_list *missing,
                                    const struct resource_list *requests)
{
    struct resource_list left = {0};
    FOR_EACH (amount, missing) {
        int64_t rest = amount->thousandths - MAX(resource_list_get(requests, amount->resource), 0);
        if (rest > 0)
            VEC_ADD(arena, &left, (struct amount){amount->resource, rest});
    }
    return left;
}

static struct claimant claimant_for(const struct packing *packing,
                                    const struct candidate *candidate)
{
    struct arena *arena = packing->arena;
    struct pod_constraints *weightless = NEW(arena, struct pod_constraints);
    *weightless = candidate->constraints;
    weightless->pod.requests = (struct resource_list){0};
    struct scheduling_context context = candidate_best_case(packing->cluster, candidate);
    context.constraints = weightless;
    struct claimant claimant = {
        .candidate = candidate,
        .weightless = topology_new(arena, &context),
        .pool = &pool_for(packing->cluster, weightless)->nodes,
    };
    size_t cursor = 0;
    claimant.suited =
        filter_some_nodes(arena, claimant.weightless, claimant.pool, PLENTY_OF_NODES, &cursor)
            .count;
    return claimant;
}

static int hardest_first(const void *a, const void *b)
{
    const struct claimant *left = a;
    const struct claimant *right = b;
    if (left->suited != right->suited)
        return left->suited < right->suited ? -1 : 1;
    const struct pod_info *first = &left->candidate->constraints.pod;
    const struct pod_info *second = &right->candidate->constraints.pod;
    FOR_EACH_IN (resource, usual_resources) {
        int64_t own = resource_list_get(&first->requests, *resource);
        int64_t other = resource_list_get(&second->requests, *resource);
        if (own != other)
            return own > other ? -1 : 1;
    }
    return text_compare(first->name, second->name);
}

static bool is_repelled(const struct packing *packing, const struct pod_info *pod,
                        const struct node_info *node)
{
    FOR_EACH (other, &packing->placed[node->index])
        if (topology_conflict(packing->cluster, pod, *other) || shared_host_port(pod, *other))
            return true;
    return false;
}

/* Negative if the node is short. */
static int64_t left_after(const struct packing *packing, const struct node_info *node,
                          struct amount request)
{
    int64_t wanted = request.thousandths;
    FOR_EACH (other, &packing->placed[node->index])
        wanted = quantity_add(wanted, resource_list_get(&(*other)->requests, request.resource));
    return surely_free_on_node(node, request.resource) - wanted;
}

static struct shortage shortage_on(const struct packing *packing, const struct pod_info *pod,
                                   const struct node_info *node)
{
    struct shortage shortage = {.node = node};
    FOR_EACH (request, &pod->requests) {
        if (request->thousandths <= 0)
            continue;
        int64_t missing = -left_after(packing, node, *request);
        if (missing <= 0)
            continue;
        struct amount amount = {text_copy(packing->arena, request->resource), missing};
        VEC_ADD(packing->arena, &shortage.missing, amount);
        shortage.size += (double)missing / (double)request->thousandths;
    }
    return shortage;
}

static bool suits(const struct packing *packing, const struct claimant *claimant,
                  const struct node_info *node)
{
    return filters_pass_node(claimant->weightless, node) &&
           !is_repelled(packing, &claimant->candidate->constraints.pod, node);
}

/* Takes the node with the most cpu left, as the scheduler would. False if it fits on none. */
static bool place(struct packing *packing, const struct claimant *claimant)
{
    const struct pod_info *pod = &claimant->candidate->constraints.pod;
    struct scheduling_context context = candidate_context(packing->cluster, claimant->candidate);
    struct footprint footprint = footprint_of(&context);
    const struct node_info *best = NULL;
    int64_t most = -1;
    FOR_EACH (node, claimant->pool) {
        if ((*node)->spare[USUAL_CPU] <= most || footprint_exceeds_spare(&footprint, *node))
            continue;
        int64_t cpu = left_after(packing, *node, (struct amount){usual_resources[USUAL_CPU], 0});
        if (cpu <= most || !suits(packing, claimant, *node))
            continue;
        if (!shortage_on(packing, pod, *node).missing.count) {
            most = cpu;
            best = *node;
        }
    }
    if (best)
        VEC_ADD(packing->arena, &packing->placed[best->index], (struct pod_info *)pod);
    return best;
}

/* For a claimant that fits on no node. */
static struct shortages shortages_for(const struct packing *packing,
                                      const struct claimant *claimant)
{
    const struct pod_info *pod = &claimant->candidate->constraints.pod;
    struct shortages shortages = {.left_over = claimant->candidate};
    FOR_EACH (node, claimant->pool) {
        if (!suits(packing, claimant, *node))
            continue;
        struct shortage shortage = shortage_on(packing, pod, *node);
        if (shortage.missing.count)
            VEC_ADD(packing->arena, &shortages, shortage);
    }
    return shortages;
}

/* The room that is left for pods that give way. In a full cluster it rules most of them out. */
struct pieces {
    struct node_infos nodes;                    /* that are open, and can take one more pod */
    int64_t largest[COUNT_OF(usual_resources)]; /* on any of them */
};

static struct pieces find_pieces(struct arena *arena, const struct cluster_nodes *cluster)
{
    struct pieces pieces = {0};
    FOR_EACH (each, &cluster->nodes) {
        struct node_info *node = *each;
        if (node->drained || node->cordoned || !node->spare[USUAL_PODS])
            continue;
        VEC_ADD(arena, &pieces.nodes, node);
        for (size_t i = 0; i < COUNT_OF(usual_resources); i++)
            pieces.largest[i] = MAX(pieces.largest[i], node->spare[i]);
    }
    return pieces;
}

static bool has_room_for(const struct node_info *node, const struct pod_info *pod)
{
    FOR_EACH (request, &pod->requests)
        if (request->thousandths > surely_free_on_node(node, request->resource))
            return false;
    return true;
}

static bool fits_elsewhere(const struct pieces *pieces, const struct pod_info *pod)
{
    for (size_t i = 0; i < COUNT_OF(usual_resources); i++)
        if (resource_list_get(&pod->requests, usual_resources[i]) > pieces->largest[i])
            return false;
    FOR_EACH (node, &pieces->nodes)
        if (*node != pod->node && has_room_for(*node, pod))
            return true;
    return false;
}

static bool may_be_made_up(struct arena *arena, const struct pieces *pieces,
                           const struct shortage *shortage)
{
    struct resource_list missing = shortage->missing;
    FOR_EACH (each, &shortage->node->pods) {
        const struct pod_info *pod = *each;
        if (missing.count && fits_elsewhere(pieces, pod) && labels_get(&pod->labels, HASH_LABEL))
            missing = shortage_after(arena, &missing, &pod->requests);
    }
    return !missing.count;
}

static int smallest_first(const void *a, const void *b)
{
    const struct shortage *left = a;
    const struct shortage *right = b;
    if (left->size < right->size)
        return -1;
    return left->size > right->size ? 1 : text_compare(left->node->name, right->node->name);
}

static void keep_promising(struct arena *arena, const struct pieces *pieces,
                           struct shortages *shortages)
{
    VEC_SORT(shortages, smallest_first);
    size_t kept = 0;
    for (size_t i = 0; i < MIN(shortages->count, (size_t)PLENTY_OF_NODES); i++)
        if (kept < MOST_SHORTAGES && may_be_made_up(arena, pieces, &shortages->items[i]))
            shortages->items[kept++] = shortages->items[i];
    shortages->count = kept;
}

/* Moves only gather room that is there, so without enough of it every search would be in vain. */
static bool is_enough_in_sum(const struct cluster_nodes *cluster, const struct claimants *queue)
{
    /* A claimant with fewer nodes may be kept off them all by the others, and then needs none. */
    size_t enough_nodes = MIN(queue->count, (size_t)PLENTY_OF_NODES);
    for (size_t i = 0; i < COUNT_OF(usual_resources); i++) {
        int64_t spare = 0;
        FOR_EACH (node, &cluster->nodes)
            if (!(*node)->drained)
                spare = quantity_add(spare, (*node)->spare[i]);
        int64_t needed = 0;
        FOR_EACH (claimant, queue) {
            const struct resource_list *requests = &claimant->candidate->constraints.pod.requests;
            if (claimant->suited >= enough_nodes)
                needed = quantity_add(needed, resource_list_get(requests, usual_resources[i]));
        }
        if (needed > spare)
            return false;
    }
    return true;
}

struct shortages find_shortages(struct arena *arena, const struct cluster_nodes *cluster,
                                const struct candidates *candidates)
{
    struct pieces pieces = find_pieces(arena, cluster);
    if (!pieces.nodes.count)
        return (struct shortages){0};
    struct packing packing = {
        .arena = arena,
        .cluster = cluster,
        .placed = NEW_ARRAY(arena, struct pod_infos, cluster->nodes.count),
    };
    struct claimants queue = {0};
    FOR_EACH (candidate, candidates)
        if (!cluster_is_interrupted(cluster))
            VEC_ADD(arena, &queue, claimant_for(&packing, *candidate));
    VEC_SORT(&queue, hardest_first);
    FOR_EACH (claimant, &queue) {
        if (cluster_is_interrupted(cluster) || place(&packing, claimant))
            continue;
        struct shortages shortages = shortages_for(&packing, claimant);
        if (!shortages.count)
            continue;
        if (!is_enough_in_sum(cluster, &queue))
            shortages.count = 0;
        keep_promising(arena, &pieces, &shortages);
        return shortages;
    }
    return (struct shortages){0};
}
