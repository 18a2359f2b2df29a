#include "cmd/safedrain/judge/scheduler/forecast.h"

#include "cmd/safedrain/judge/scheduler/filters.h"
#include "common/model/resource.h"

enum {
    PODS_SHOWN = 4
};

/* Replacements are put on the cluster's nodes for a while, and then taken off again. */
struct packing {
    struct arena *arena;
    struct cluster_nodes *cluster;
    struct node_infos taken; /* the node of each, in order */
};

/* What ties the pod to a drained node, or NULL. A pool that is drained whole is a lack of room. */
static const char *find_pin(struct arena *arena, const struct cluster_nodes *cluster,
                            const struct pod_constraints *constraints)
{
    const struct node_info *match = NULL;
    const char *volume = NULL;
    size_t matches = 0;
    FOR_EACH (node, &cluster->nodes) {
        if (!constraints_select(constraints, *node))
            continue;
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
        candidate->open = filter_nodes(arena, &context);
        if (!candidate->open.count) {
            candidate->fit = FIT_NO_ROOM;
            candidate->reason = filters_explain(arena, &context, &candidate->details);
        }
    }
}

/* The scheduler prefers the emptiest node. */
static double emptiness(const struct scheduling_context *context, const struct node_info *node)
{
    static const char *const resources[] = {"cpu", "memory", "pods"};
    double sum = 0;
    FOR_EACH_IN (resource, resources)
        sum += (double)free_on_node(context, node, *resource) /
               (double)MAX(resource_list_get(&node->allocatable, *resource), 1);
    return sum;
}

static struct node_info *choose_node(const struct scheduling_context *context)
{
    struct arena *scratch = arena_new();
    struct node_infos open = filter_nodes(scratch, context);
    struct node_info *best = NULL;
    double most = -1;
    FOR_EACH (node, &open) {
        double score = emptiness(context, *node);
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
    struct scheduling_context context = candidate_context(packing->cluster, candidate);
    context.preempts = preempts;
    struct node_info *node = choose_node(&context);
    if (node) {
        VEC_ADD(packing->cluster->arena, &node->pods, &candidate->constraints.pod);
        VEC_ADD(packing->arena, &packing->taken, node);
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
    while (packing->taken.count > count) {
        struct node_info *node = *VEC_LAST(&packing->taken);
        node->pods.count--;
        packing->taken.count--;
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

void forecast(struct arena *arena, struct cluster_nodes *cluster,
              const struct candidates *candidates, const struct candidates *unawaited_pods)
{
    FOR_EACH (candidate, candidates)
        forecast_alone(arena, cluster, *candidate);
    check_capacity(arena, cluster, candidates);

    struct candidates queue = {0};
    FOR_EACH (candidate, candidates)
        if ((*candidate)->fit == FIT_SURE)
            VEC_ADD(arena, &queue, *candidate);
    if (!queue.count)
        return;
    VEC_SORT(&queue, hardest_first);
    for (size_t i = 0; i < queue.count; i++)
        queue.items[i]->rank = i + 1;
    struct packing packing = {.arena = arena, .cluster = cluster};
    place_all(&packing, *unawaited_pods);
    size_t placed_unawaited = packing.taken.count;
    /* A pod with more open nodes than there are other pods cannot be crowded out. */
    bool may_crowd = queue.items[0]->open.count < queue.count + placed_unawaited;
    bool all_fit = pack_at_best(&packing, &queue);
    if (all_fit && may_crowd) {
        unpack(&packing, placed_unawaited);
        pack_at_worst(&packing, &queue);
    }
    unpack(&packing, placed_unawaited);
    check_crowding(arena, cluster, &queue);
    unpack(&packing, 0);
}
