/* Which nodes a replacement could take, if only some pods left them. */
#pragma once

#include "cmd/safedrain/judge/scheduler/candidate.h"

struct shortage {
    const struct node_info *node;
    struct resource_list missing;
    double size; /* what is missing, as the sum of its shares of the request */
};

struct shortages {
    VEC(struct shortage);              /* the smallest first */
    const struct candidate *left_over; /* NULL if no candidate lacks only resources */
};

/*
 * Packs the candidates, those with the fewest nodes first, until one is left over. It leaves out
 * the nodes whose Deployments' pods are too few to make up for what is missing, or too large to
 * go anywhere else. It leaves out all nodes if their room is too little even in sum.
 */
struct shortages find_shortages(struct arena *arena, const struct cluster_nodes *cluster,
                                const struct candidates *candidates);

/* The share of `missing` that `requests` make up for, from 0 to 1. */
double shortage_share(const struct resource_list *missing, const struct resource_list *requests);
/* What is still missing once a pod with these requests has left; empty if nothing is. */
struct resource_list shortage_after(struct arena *arena, const struct resource_list *missing,
                                    const struct resource_list *requests);
