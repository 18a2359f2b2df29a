/* One replacement, and what the forecast says of it. */
#pragma once

#include "cmd/safedrain/judge/scheduler/topology.h"

enum fit {
    FIT_SURE,
    FIT_BY_PREEMPTION,
    FIT_CROWDED, /* it fits, unless other pods come first */
    FIT_DOUBTFUL,
    FIT_UNKNOWN,
    FIT_NO_ROOM,
    FIT_PINNED,
};

/* A pod with more open nodes than this has no trouble, unless the cluster as a whole is full. */
enum {
    PLENTY_OF_NODES = 128
};

struct candidate {
    struct pod_constraints constraints;
    const void *workload;        /* as in pod_info.leaves_with */
    const void *origin;          /* candidates with the same origin differ only in their volumes */
    const struct pod_info *kept; /* as in scheduling_context.kept */
    const char *blind_spot;      /* what may close nodes that the forecast finds open, or NULL */

    enum fit fit;
    bool
        needs_bad_luck; /* it is crowded only if the scheduler does not choose the emptiest nodes */
    const char *reason; /* unless it is sure to fit */
    struct strings details;
    const char *destination;         /* one node that it could take */
    struct node_infos open;          /* the nodes that are open to it in the best case, by index */
    bool has_more_open;              /* `open` has plenty, and the search for more was given up */
    const struct topology *topology; /* of the best case; NULL if `open` was not searched for */
    size_t rank;                     /* from 1, the hardest to place; 0 if it was not packed */
};

struct candidates {
    VEC(struct candidate *);
};

/* Whether the node is open to it in the best case. */
bool candidate_may_use(const struct candidate *candidate, const struct node_info *node);
/* The cluster as the candidate would meet it, with no preemption. */
struct scheduling_context candidate_context(const struct cluster_nodes *cluster,
                                            const struct candidate *candidate);
/* The same with preemption, and with all else going its way. */
struct scheduling_context candidate_best_case(const struct cluster_nodes *cluster,
                                              const struct candidate *candidate);
