/* Reading whether the ConfigMaps, Secrets and claims that a replacement needs are there. */
#pragma once

#include "cmd/safedrain/model/cluster_state.h"
#include "common/kube/loader.h"

/* The pod's owners must have been read. Call kube_wait afterwards. */
void load_dependencies(const struct loader *loader, const struct cluster_state *state,
                       const struct node_pod *node_pod);
