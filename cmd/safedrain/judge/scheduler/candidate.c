#include "cmd/safedrain/judge/scheduler/candidate.h"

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
