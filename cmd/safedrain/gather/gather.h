/* Reading the cluster. Each function that can fail reports its own failure. */
#pragma once

#include "cmd/safedrain/gather/drain.h"

/* A field selector. */
#define UNFINISHED_PODS "status.phase!=Succeeded,status.phase!=Failed"
/* What the forecast does not need of a node or a pod. */
extern const char *const skip_for_forecast[];

/* nodes.c: reads the selected nodes, with their managedFields, into the result. */
bool gather_nodes(struct drain *drain);
/* Whether another node has been cordoned since the plan. A failed read is left to the reviews. */
bool gather_finds_new_cordon(const struct drain *drain, const struct drain_plan *plan);
/* For those who list all nodes: fails if `found`, the selected ones, lacks a name or is empty. */
bool gather_check_selection(const struct drain *drain, const struct strings *found);

/* interrupt.c: ends a forecast at a signal, or at the client's deadline. */
struct interrupt interrupt_by(const struct client *client);
/* For after planning: false if such an interrupt has come. It reports a deadline. */
bool plan_is_whole(struct run *run, const struct client *client);

/* preflight.c: a state that holds just the pods on the drained nodes; NULL on failure. */
struct cluster_state *gather_node_pods(const struct drain *drain);
/* The rest of the state. What may not be read is left for the plan to mention. */
bool gather_surroundings(const struct drain *drain, struct cluster_state *state);
/* The same, and it reports nothing. What the snapshot holds already is not read again. */
void read_surroundings(const struct drain *drain, struct cluster_state *state);
/* A state that holds just the owners of these workloads, or why each could not be read. */
struct cluster_state *gather_owners(const struct drain *drain, const struct owed_list *workloads);

/* user.c: NULL if the server does not say, as before Kubernetes 1.28. It reports nothing. */
const char *gather_user_name(struct arena *arena, struct client *client);

/* permissions.c: whether all the plan's writes are allowed, so that none is made unless all can. */
bool gather_permissions(const struct drain *drain, const struct drain_plan *plan);
