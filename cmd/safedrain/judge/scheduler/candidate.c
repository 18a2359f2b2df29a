#include "cmd/safedrain/judge/scheduler/candidate.h"

#include "cmd/safedrain/judge/scheduler/filters.h"

static int by_index(const void *a, const void *b)
{
    size_t left = (*(const struct node_info *const *)a)->index;
    size_t right = (*(const struct node_info *const *)b)->index;
    if (left == right)
        return 0;
    return left < right ? -1 : 1;
}

bool candidate_may_use(const struct candidate *candidate, const struct node_info *node)
{
    const struct node_infos *open = &candidate->open;
    if (candidate->has_more_open)
        return filters_pass_node(candidate->topology, node);
    return open->count &&
           bsearch(&node, open->items, open->count, sizeof(struct node_info *), by_index);
}

struct scheduling_context candidate_context(const struct cluster_nodes *cluster,
                                            const struct candidate *candidate)
{
    return (struct scheduling_context){
        .cluster = cluster,
        .constraints = &candidate->constraints,
        .workload = candidate->workload,
        .kept = candidate->kept,
    };
}

struct scheduling_context candidate_best_case(const struct cluster_nodes *cluster,
                                              const struct candidate *candidate)
{
    struct scheduling_context context = candidate_context(cluster, candidate);
    context.preempts = true;
    context.best_case = true;
    return context;
}
