/* --make-room: which pods may give way, and what a plan says about that. */
#pragma once

#include "cmd/safedrain/model/plan.h"

/* The drain of the pods that give way to those of `nodes`. It has none of the user's consents. */
struct drain_config room_config(const struct drain_config *config, const struct strings *nodes);

/* What a pod must be to give way, at the start and at each review. */
bool room_may_take(const struct pod_plan *planned);
/* Whether the pod could give way now, if its replacement found a node. */
bool room_can_spare(const struct drain_plan *plan, const struct pod_plan *planned);
/* For a plan under room_config: every pod of it can be spared, and is sure of a node. */
bool room_plan_is_sound(const struct drain_plan *plan);

/* The forecast has found no node for its replacement. */
bool pod_lacks_room(const struct pod_plan *planned);
size_t count_lacking_room(const struct drain_plan *plan);

/*
 * Says what a search has found, which is NULL for nothing. Under --make-room the plan must count on
 * `room` already, and keeps a copy. Otherwise its findings offer the flag.
 */
void room_conclude(struct drain_plan *plan, const struct room *room);
