/* The rounds of read_surroundings, for a caller that goes through the pods a node at a time. */
#pragma once

#include "cmd/safedrain/gather/batch.h"
#include "cmd/safedrain/gather/drain.h"

struct preflight {
    const struct drain_config *config;
    struct cluster_state *state;
    struct batch batch;
    struct discovery *discovery; /* NULL while every owner is a usual one */
};

struct preflight preflight_for(const struct drain *drain, struct cluster_state *state);
void load_namespaces(const struct loader *loader, struct cluster_nodes *cluster);
/* Each adds to the batch for the state's node_pods. Finish the batch after the first round. */
void preflight_first_round(struct preflight *preflight);
void preflight_second_round(struct preflight *preflight);
/* Finishes the batch of the second round, and completes the state. */
void preflight_finish(struct preflight *preflight);
/* A plan may lack what was refused, but not what got no answer. Reports its own failure. */
bool preflight_check_answers(const struct drain *drain, const struct cluster_state *state);
