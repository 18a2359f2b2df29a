/*
 * A surge takes the label pod-template-hash off a Deployment's pod. Its ReplicaSet lets go of it
 * and starts another, while Services and budgets still select it; it is evicted once that serves.
 */
#pragma once

#include "cmd/safedrain/judge/plan.h"

/* Turns a move with a candidate into a surge, or reports why that is unsafe. */
void surge_judge(struct plan *plan, struct move *move);
/* Whether to suggest --surge: it was not given, and would apply. */
bool surge_is_possible(struct plan *plan, const struct move *move);
/* Whether the old pod, by holding up the minimum of a spread, would open a node where none is. */
bool surge_makes_room(struct plan *plan, const struct move *move);
/* Why the label must not be put back, given the record's ReplicaSet as it is now; or NULL. */
const char *surge_revert_obstacle(const struct surge_record *record,
                                  const struct value *replica_set);
