#include "cmd/safedrain/judge/scheduler/forecast.h"

#include "cmd/safedrain/judge/scheduler/filters.h"
#include "cmd/safedrain/judge/scheduler/pool.h"
#include "cmd/safedrain/model/pod_index.h"
#include "common/model/resource.h"

enum {
    NODES_COMPARED = 32, /* the scheduler too takes the best of a sample */
    PODS_SHOWN = 4
};

/* Replacements are put on the cluster's nodes for a while, and then taken off again. */
struct packing {
    struct arena *arena;
    struct cluster_nodes *cluster;
    struct pod_infos placed; /* in order */
    size_t cursor;           /* where the next sample of nodes starts */
};

/* What ties the pod to a drained node, or NULL. A pool that is drained whole is a lack of room. */
static const char *find_pin(struct arena *arena, const struct cluster_nodes *cluster,
                            const struct pod_constraints *constraints)
{
    const struct node_info *match = NULL;
    const char *volume = NULL;
    size_t matches = 0;
    const struct node_pool *pool = pool_for(cluster, constraints);
    FOR_EACH (node, &pool->nodes) {
        const char *unreachable = constraints_unreachable_volume(constraints, *node);
        volume = text_or(volume, unreachable);
        if (unreachable)
            continue;
        if (!(*node)->drained)
            return NULL;
        match = *node;
        matches++;
    }
    bool is_only_match = matches == 1 && cluster->nodes.count > 1 && !cluster->autoscaled;
    if (!match)
        return NULL;
    if (!is_only_match && !constraints_name_a_machine(constraints))
        return NULL;
    if (constraints->node_name)
        return text_format(arena, "its template sets nodeName to %s", match->name);
    if (volume)
        return text_format(arena, "its volume %s can be used only on %s", volume, match->name);
    return text_format(arena, "its node selector%s matches only %s",
                       constraints->volumes.count ? ", affinity or volume" : " or affinity",
                       match->name);
}

static void find_open_nodes(struct arena *arena, const struct cluster_nodes *cluster,
                            struct candidate *candidate, size_t limit)
{
    const struct node_pool *pool = pool_for(cluster, &candidate->constraints);
    size_t cursor = 0;
    candidate->open = filter_some_nodes(arena, candidate->topology, &pool->nodes, limit, &cursor);
    candidate->has_more_open = cursor < pool->nodes.count;
}

static void forecast_alone(struct arena *arena, const struct cluster_nodes *cluster,
                           struct candidate *candidate)
{
    const struct pod_constraints *constraints = &candidate->constraints;
    candidate->reason = find_pin(arena, cluster, constraints);
    if (candidate->reason) {
        candidate->fit = FIT_PINNED;
    } else if (constraints->unknown || constraints->node_name) {
        candidate->fit = FIT_UNKNOWN;
        candidate->reason = text_or(constraints->unknown, "its template names a node");
    } else {
        struct scheduling_context context = candidate_best_case(cluster, candidate);
        candidate->topology = topology_new(arena, &context);
        find_open_nodes(arena, cluster, candidate, PLENTY_OF_NODES + 1);
        if (!candidate->open.count) {
            candidate->fit = FIT_NO_ROOM;
            candidate->reason = filters_explain(arena, &context, &candidate->details);
        }
    }
}

/* The scheduler prefers the emptiest node. */
static double emptiness(const struct node_info *node)
{
    double sum = 0;
    FOR_EACH_IN (resource, usual_resources)
        sum += (double)surely_free_on_node(node, *resource) /
               (double)MAX(resource_list_get(&node->allocatable, *resource), 1);
    return sum;
}

static struct node_info *choose_node(struct packing *packing, const struct candidate *candidate,
                                     bool preempts)
{
    struct scheduling_context context = candidate_context(packing->cluster, candidate);
    context.preempts = preempts;
    const struct node_infos *nodes = &candidate->open;
    if (!nodes->count || candidate->has_more_open)
        nodes = &pool_for(packing->cluster, &candidate->constraints)->nodes;
    size_t first = 0;
    size_t *cursor = nodes->count > NODES_COMPARED ? &packing->cursor : &first;
    struct arena *scratch = arena_new();
    struct node_infos open =
        filter_some_nodes(scratch, topology_new(scratch, &context), nodes, NODES_COMPARED, cursor);
    struct node_info *best = NULL;
    double most = -1;
    FOR_EACH (node, &open) {
        double score = emptiness(*node);
        if (score > most) {
            most = score;
            best = *node;
        }
    }
    arena_free(scratch);
    return best;
}

static const char *name_victims(struct arena *arena, const struct candidate *candidate,
                                const struct node_info *node)
{
    struct strings victims = {0};
    FOR_EACH (other, &node->pods)
        if ((*other)->priority < candidate->constraints.pod.priority && !(*other)->terminating)
            VEC_ADD(arena, &victims, object_key(arena, (*other)->namespace, (*other)->name));
    return text_format(arena, "on %s, some of %s", node->name,
                       strings_summary(arena, &victims, PODS_SHOWN));
}

/* The node that it takes, or NULL. */
static const struct node_info *place(struct packing *packing, struct candidate *candidate,
                                     bool preempts)
{
    if (cluster_is_interrupted(packing->cluster))
        return NULL;
    struct node_info *node = choose_node(packing, candidate, preempts);
    if (node) {
        struct pod_info *pod = &candidate->constraints.pod;
        pod->node = node;
        VEC_ADD(packing->cluster->arena, &node->pods, pod);
        VEC_ADD(packing->arena, &packing->placed, pod);
        candidate->destination = text_or(candidate->destination, node->name);
    }
    return node;
}

/* Returns those that find no node. It repeats, since one pod can open a node to another. */
static struct candidates place_all(struct packing *packing, struct candidates queue)
{
    for (;;) {
        struct candidates left = {0};
        FOR_EACH (candidate, &queue)
            if (!place(packing, *candidate, false))
                VEC_ADD(packing->arena, &left, *candidate);
        if (left.count == queue.count)
            return left;
        queue = left;
    }
}

/* Takes back all but the first `count`. */
static void unpack(struct packing *packing, size_t count)
{
    while (packing->placed.count > count) {
        struct pod_info *pod = *VEC_LAST(&packing->placed);
        pod->node->pods.count--;
        pod->node = NULL;
        packing->placed.count--;
    }
}

static int hardest_first(const void *a, const void *b)
{
    const struct candidate *left = *(struct candidate *const *)a;
    const struct candidate *right = *(struct candidate *const *)b;
    if (left->open.count != right->open.count)
        return left->open.count < right->open.count ? -1 : 1;
    static const char *const resources[] = {"cpu", "memory"};
    FOR_EACH_IN (resource, resources) {
        int64_t first = resource_list_get(&left->constraints.pod.requests, *resource);
        int64_t second = resource_list_get(&right->constraints.pod.requests, *resource);
        if (first != second)
            return first > second ? -1 : 1;
    }
    return text_compare(left->constraints.pod.name, right->constraints.pod.name);
}

static void mark_doubtful(const struct packing *packing, struct candidate *candidate, enum fit fit)
{
    if (cluster_is_interrupted(packing->cluster))
        return;
    struct arena *arena = packing->arena;
    struct scheduling_context context = candidate_context(packing->cluster, candidate);
    candidate->fit = fit;
    candidate->reason = filters_explain(arena, &context, &candidate->details);
    struct strings leaving = {0};
    FOR_EACH (node, &candidate->open)
        FOR_EACH (other, &(*node)->pods)
            if ((*other)->terminating)
                VEC_ADD(arena, &leaving, object_key(arena, (*other)->namespace, (*other)->name));
    if (leaving.count)
        VEC_ADD(arena, &candidate->details,
                text_format(arena, "still terminating there: %s",
                            strings_summary(arena, &leaving, PODS_SHOWN)));
}

/* Returns whether all fit without preemption. */
static bool pack_at_best(struct packing *packing, const struct candidates *queue)
{
    struct candidates left = place_all(packing, *queue);
    FOR_EACH (candidate, &left) {
        const struct node_info *node = place(packing, *candidate, true);
        if (node) {
            (*candidate)->fit = FIT_BY_PREEMPTION;
            (*candidate)->reason = name_victims(packing->arena, *candidate, node);
        } else {
            mark_doubtful(packing, *candidate, FIT_DOUBTFUL);
        }
    }
    return !left.count;
}

/* The scheduler takes pods as they come, and may give a small pod a large pod's only node. */
static void pack_at_worst(struct packing *packing, const struct candidates *queue)
{
    struct candidates reversed = {0};
    for (size_t i = queue->count; i > 0; i--)
        VEC_ADD(packing->arena, &reversed, queue->items[i - 1]);
    struct candidates left = place_all(packing, reversed);
    FOR_EACH (candidate, &left)
        mark_doubtful(packing, *candidate, FIT_CROWDED);
}

/* The candidates that may fit, by rank. */
static struct candidates line_up(struct arena *arena, const struct candidates *candidates)
{
    struct candidates queue = {0};
    FOR_EACH (candidate, candidates) {
        (*candidate)->rank = 0;
        (*candidate)->destination = NULL;
        if ((*candidate)->fit == FIT_SURE)
            VEC_ADD(arena, &queue, *candidate);
    }
    VEC_SORT(&queue, hardest_first);
    for (size_t i = 0; i < queue.count; i++)
        queue.items[i]->rank = i + 1;
    return queue;
}

static void look_for_proof(struct arena *arena, const struct cluster_nodes *cluster,
                           const struct candidates *candidates)
{
    FOR_EACH (candidate, candidates)
        if ((*candidate)->has_more_open && !cluster_is_interrupted(cluster))
            find_open_nodes(arena, cluster, *candidate, SIZE_MAX);
    check_capacity(arena, cluster, candidates);
}

static void pack(struct packing *packing, const struct candidates *candidates,
                 const struct candidates *unawaited_pods)
{
    struct candidates queue = line_up(packing->arena, candidates);
    place_all(packing, *unawaited_pods);
    size_t placed_unawaited = packing->placed.count;
    bool all_fit = !place_all(packing, queue).count;
    if (!all_fit) {
        unpack(packing, 0);
        look_for_proof(packing->arena, packing->cluster, candidates);
        queue = line_up(packing->arena, candidates);
        place_all(packing, *unawaited_pods);
        placed_unawaited = packing->placed.count;
        all_fit = pack_at_best(packing, &queue);
    }
    /* A pod with more open nodes than there are other pods cannot be crowded out. */
    bool may_crowd = queue.count && queue.items[0]->open.count < queue.count + placed_unawaited;
    if (all_fit && may_crowd) {
        unpack(packing, placed_unawaited);
        pack_at_worst(packing, &queue);
    }
    unpack(packing, placed_unawaited);
    check_crowding(packing->arena, packing->cluster, &queue);
    unpack(packing, 0);
}

void forecast(struct arena *arena, struct cluster_nodes *cluster,
              const struct candidates *candidates, const struct candidates *unawaited_pods)
{
    FOR_EACH (candidate, candidates)
        if (!cluster_is_interrupted(cluster))
            forecast_alone(arena, cluster, *candidate);

    cluster->placed = pod_index_new(arena);
    FOR_EACH (candidate, candidates)
        pod_index_add(cluster->placed, &(*candidate)->constraints.pod);
    FOR_EACH (candidate, unawaited_pods)
        pod_index_add(cluster->placed, &(*candidate)->constraints.pod);
    struct packing packing = {.arena = arena, .cluster = cluster};
    pack(&packing, candidates, unawaited_pods);
    cluster->placed = NULL;
}
