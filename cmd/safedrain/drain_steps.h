/* What a drain shares with a roll, and with the drain that makes room for it. */
#pragma once

#include "cmd/safedrain/gather/drain.h"

/* It has a result of its own, to free with drain_result_free, and as yet no deadline or nodes. */
struct drain drain_new(struct run *run, struct client *client, const struct drain_config *config,
                       const struct node_selection *nodes);
/* Reads the nodes and does `work`, both within the --timeout. Then it sets the exit code. */
void drain_run(struct drain *drain, void (*work)(struct drain *drain));
/* Both of the above. */
struct drain_result *drain_run_on(struct run *run, struct client *client,
                                  const struct drain_config *config,
                                  const struct node_selection *nodes,
                                  void (*work)(struct drain *drain));
/* Reads what the pods in `state` depend on, and plans for them. NULL if that failed. */
struct drain_plan *drain_plan_for(struct drain *drain, struct cluster_state *state);
