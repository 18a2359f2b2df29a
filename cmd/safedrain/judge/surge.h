/*
 * A surge takes the label pod-template-hash off a Deployment's pod. Its ReplicaSet lets go of it
 * and starts another, while Services and budgets still select it; it is evicted once that serves.
 */
#pragma once

#include "cmd/safedrain/model/plan.h"

/* Makes a pod that has a candidate surge, or reports why that is unsafe. */
void check_surge(struct drain_plan *plan, struct pod_plan *planned);
/* Whether to suggest --surge: it was not given, and would apply. */
bool surge_is_possible(const struct drain_plan *plan, const struct pod_plan *planned);
/* Whether the replacement fits only while the old pod runs, which raises a spread's minimum. */
bool surge_makes_room(const struct drain_plan *plan, const struct pod_plan *planned);
/* Why the label must not be put back, given the record's ReplicaSet as it is now; or NULL. */
const char *surge_revert_obstacle(const struct surge_record *record,
                                  const struct value *replica_set);
