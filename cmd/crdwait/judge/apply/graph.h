/* The needs of a bundle's steps, as a graph that never has a cycle. */
#pragma once

#include "cmd/crdwait/model/bundle.h"

struct graph {
    struct arena *arena;
    struct findings *findings;
    struct visit *visits; /* by a step's index */
    struct steps reached; /* by the last search */
    unsigned search;
};

struct graph graph_new(struct arena *arena, const struct bundle *bundle, struct findings *findings);

/* Adds a need that the step cannot do without. One that would close a cycle is reported. */
void graph_require(struct graph *graph, struct step *step, struct need need);
/* Adds a need, unless it has no step or would close a cycle. */
void graph_prefer(struct graph *graph, struct step *step, struct need need);

/* The step, and all that it needs directly or not. It is valid until the graph is next used. */
const struct steps *graph_reach(struct graph *graph, struct step *step);
