/* Which nodes are open to one new pod, and why the others are not. */
#pragma once

#include "cmd/safedrain/judge/scheduler/topology.h"

struct hosts placement_open_hosts(struct arena *arena, const struct outlook *outlook);
bool placement_is_possible(const struct outlook *outlook);
/* What is left of `resource`; never negative. */
int64_t placement_free(const struct outlook *outlook, const struct host *host,
                       const char *resource);
/* For a pod with no open host: the nearest miss, and in `details` the reason of each node. */
const char *placement_explain(struct arena *arena, const struct outlook *outlook,
                              struct strings *details);
