/* Reading what stands behind a custom owner: its scale, and the workloads that may operate it. */
#pragma once

#include "cmd/safedrain/model/cluster_state.h"
#include "common/kube/loader.h"

/* The pod's owners must have been read. For built-in owners it reads nothing. */
void load_operators(const struct loader *loader, const struct cluster_state *state,
                    const struct pod *pod);
