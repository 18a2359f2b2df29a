/*
 * Whether other replacements could take all the nodes that are open to one pod.
 *
 * This plays a hostile scheduler. It puts each other replacement where that harms the pod most: on
 * a node that it closes with the least waste, or else on the node that it comes nearest to closing.
 * If no node is left in the end, that order of events is possible, and the pod must move first.
 */
#include "cmd/safedrain/judge/scheduler/filters.h"
#include "cmd/safedrain/judge/scheduler/forecast.h"

/* This keeps the work linear. The pods that are hardest to place are looked at first. */
enum {
    MOST_PODS = 256,
    NAMES_SHOWN = 3
};

/* A node that is open to the pod. */
struct refuge {
    const struct node_info *node;
    int64_t *free; /* for each of the pod's requests */
    bool is_closed;
};

struct siege {
    struct arena *arena;
    const struct cluster_nodes *cluster;
    const struct candidate *candidate;
    struct {
        VEC(struct refuge);
    } refuges;
    size_t open;
    struct strings rivals; /* those that it could move before */
};

static const struct resource_list *requests_of(const struct candidate *candidate)
{
    return &candidate->constraints.pod.requests;
}

static void add_refuge(struct siege *siege, const struct node_info *node)
{
    const struct resource_list *requests = requests_of(siege->candidate);
    struct scheduling_context context = candidate_context(siege->cluster, siege->candidate);
    struct refuge refuge = {.node = node,
                            .free = NEW_ARRAY(siege->arena, int64_t, requests->count)};
    for (size_t i = 0; i < requests->count; i++) {
        refuge.free[i] = free_on_node(&context, node, requests->items[i].resource);
        if (refuge.free[i] < requests->items[i].thousandths)
            return;
    }
    VEC_ADD(siege->arena, &siege->refuges, refuge);
    siege->open++;
}

/* The share of the pod's spare room that `taken` uses up, where 1 closes the node; 0 if it cannot
 * fit. */
static double harm(const struct siege *siege, const struct refuge *refuge, const int64_t *taken)
{
    const struct resource_list *requests = requests_of(siege->candidate);
    double most = 0;
    for (size_t i = 0; i < requests->count; i++) {
        if (taken[i] > refuge->free[i])
            return 0;
        if (!requests->items[i].thousandths)
            continue;
        int64_t spare = refuge->free[i] - requests->items[i].thousandths;
        most = MAX(most, (double)taken[i] / ((double)spare + 1));
    }
    return most;
}

static bool is_better_target(double share, double best)
{
    if (best >= 1)
        return share >= 1 && share < best;
    return share > best;
}

static struct refuge *choose_target(const struct siege *siege, const struct candidate *rival,
                                    const int64_t *taken)
{
    struct refuge *target = NULL;
    double best = 0;
    FOR_EACH (refuge, &siege->refuges) {
        if (refuge->is_closed)
            continue;
        double share = harm(siege, refuge, taken);
        if (is_better_target(share, best) && candidate_may_use(rival, refuge->node)) {
            best = share;
            target = refuge;
        }
    }
    return target;
}

static void close_refuge(struct siege *siege, struct refuge *refuge)
{
    if (!refuge->is_closed)
        siege->open--;
    refuge->is_closed = true;
}

/* Returns whether that closed any node. */
static bool close_domain(struct siege *siege, const char *key, const struct node_info *node)
{
    size_t before = siege->open;
    const char *domain = labels_get(&node->labels, key);
    FOR_EACH (refuge, &siege->refuges)
        if (domain && text_equal(labels_get(&refuge->node->labels, key), domain))
            close_refuge(siege, refuge);
    return siege->open < before;
}

/* A rival that repels the pod closes a whole domain, from any of that domain's nodes. */
static bool repel(struct siege *siege, const struct candidate *rival, const char *key)
{
    struct map domains = {0};
    FOR_EACH (refuge, &siege->refuges)
        if (!refuge->is_closed && labels_get(&refuge->node->labels, key))
            map_add_key(siege->arena, &domains, labels_get(&refuge->node->labels, key));
    FOR_EACH (node, &rival->open)
        if (map_has(&domains, labels_get(&(*node)->labels, key)))
            return close_domain(siege, key, *node);
    FOR_EACH (refuge, &siege->refuges)
        if (rival->has_more_open && !refuge->is_closed && candidate_may_use(rival, refuge->node))
            return close_domain(siege, key, refuge->node);
    return false;
}

/* Returns whether the rival found a node that is open to the pod. */
static bool take_room(struct siege *siege, const struct candidate *rival)
{
    const struct resource_list *requests = requests_of(siege->candidate);
    int64_t *taken = NEW_ARRAY(siege->arena, int64_t, requests->count);
    for (size_t i = 0; i < requests->count; i++)
        taken[i] = resource_list_get(requests_of(rival), requests->items[i].resource);
    struct refuge *target = choose_target(siege, rival, taken);
    if (!target)
        return false;
    if (harm(siege, target, taken) >= 1 ||
        shared_host_port(&siege->candidate->constraints.pod, &rival->constraints.pod))
        close_refuge(siege, target);
    for (size_t i = 0; i < requests->count; i++)
        target->free[i] -= taken[i];
    return true;
}

static void send_rival(struct siege *siege, const struct candidate *rival)
{
    const struct candidate *candidate = siege->candidate;
    const char *key =
        topology_conflict(siege->cluster, &candidate->constraints.pod, &rival->constraints.pod);
    bool does_harm = key ? repel(siege, rival, key) : take_room(siege, rival);
    if (does_harm && rival->rank > candidate->rank && rival->workload != candidate->workload)
        VEC_ADD(siege->arena, &siege->rivals, rival->constraints.pod.name);
}

static void mark_crowded(struct arena *arena, const struct siege *siege,
                         struct candidate *candidate)
{
    struct strings nodes = {0};
    FOR_EACH (refuge, &siege->refuges)
        VEC_ADD(siege->arena, &nodes, refuge->node->name);
    candidate->fit = FIT_CROWDED;
    candidate->needs_bad_luck = true;
    candidate->reason = text_format(arena, "it fits only on %s, where the replacement of %s may go",
                                    strings_summary(arena, &nodes, NAMES_SHOWN),
                                    strings_summary(arena, &siege->rivals, NAMES_SHOWN));
}

static void check_candidate(struct arena *arena, const struct cluster_nodes *cluster,
                            const struct candidates *queue, struct candidate *candidate)
{
    struct siege siege = {.arena = arena_new(), .cluster = cluster, .candidate = candidate};
    FOR_EACH (node, &candidate->open)
        add_refuge(&siege, *node);
    FOR_EACH (rival, queue)
        if (siege.open && *rival != candidate)
            send_rival(&siege, *rival);
    if (!siege.open && siege.rivals.count)
        mark_crowded(arena, &siege, candidate);
    arena_free(siege.arena);
}

void check_crowding(struct arena *arena, const struct cluster_nodes *cluster,
                    const struct candidates *queue)
{
    for (size_t i = 0; i < MIN(queue->count, MOST_PODS) && !cluster_is_interrupted(cluster); i++) {
        struct candidate *candidate = queue->items[i];
        if (candidate->fit == FIT_SURE && candidate->open.count <= PLENTY_OF_NODES)
            check_candidate(arena, cluster, queue, candidate);
    }
}
