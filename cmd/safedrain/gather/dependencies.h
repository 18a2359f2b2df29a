/* Reading whether the ConfigMaps, Secrets and claims that a replacement needs are there. */
#pragma once

#include "cmd/safedrain/gather/batch.h"
#include "cmd/safedrain/model/cluster_state.h"

/* The pod's owners must have been read. Finish the batch afterwards. */
void load_dependencies(struct batch *batch, const struct cluster_state *state,
                       const struct node_pod *node_pod);
