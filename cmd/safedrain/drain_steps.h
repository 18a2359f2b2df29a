/* What a drain shares with the drain that makes room for it. */
#pragma once

#include "cmd/safedrain/gather/drain.h"

/* A drain with a result and a clock of its own. Free the result with drain_result_free. */
struct drain_result *drain_run_on(struct run *run, struct client *client,
                                  const struct drain_config *config,
                                  const struct node_selection *nodes,
                                  void (*work)(struct drain *drain));
/* Reads what the pods in `state` depend on, and plans for them. NULL if that failed. */
struct drain_plan *drain_plan_for(struct drain *drain, struct cluster_state *state);
