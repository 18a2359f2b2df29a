/* Reading what can give a pod room that no node lists: an autoscaler, or a class of devices. */
#pragma once

#include "cmd/safedrain/model/cluster_state.h"
#include "common/kube/loader.h"

/* Call kube_wait afterwards. model/capacity.h looks at the results. */
void load_hidden_capacity(const struct loader *loader, const struct cluster_state *state);
