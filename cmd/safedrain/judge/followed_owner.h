/* Keeping up with a workload's owner, which may be scaled, deleted or created again meanwhile. */
#pragma once

#include "cmd/safedrain/model/progress.h"

/* Takes in a fresh copy of the followed owner, or NULL if that is gone. */
void follow_owner_object(struct arena *arena, struct workload_progress *workload,
                         const struct value *owner);
/* Takes in the workload that a review has put one of its pods in, whoever owns that now. */
void follow_reviewed_owner(struct drain_progress *progress, struct workload_progress *workload,
                           const struct workload_plan *fresh);
/* Counts the pods of the followed owner as members, also if it is not the planned owner. */
void follow_new_members(struct drain_progress *progress, struct workload_progress *workload);
