/* What a roll reads beside its drains. */
#pragma once

#include "cmd/safedrain/gather/drain.h"
#include "cmd/safedrain/judge/uneven_spreads.h"

/* Every node of the cluster, without managedFields. Reports its own failure. */
bool gather_all_nodes(struct arena *arena, const struct drain *drain, struct values *nodes);
/* Returns why the nodes and pods could not be read, or NULL. */
const char *gather_spreads(const struct drain *drain, struct spread_survey *survey);
