/* Which roll a command means, and which of its nodes go next. */
#pragma once

#include "cmd/safedrain/model/options.h"
#include "cmd/safedrain/model/roll.h"
#include "common/model/snapshot.h"

/* Each roll that has marks on `nodes`, by its ID. */
struct map rolls_stored_on(struct arena *arena, const struct values *nodes);

/*
 * The stored roll of this selection, or else a new roll of the nodes that it selects now. `nodes`
 * are all the cluster's. Each other run or roll that stands in the way goes to `findings`.
 */
struct roll *roll_for_selection(struct arena *arena, const struct values *nodes,
                                const struct node_selection *selection, millis wall,
                                struct findings *findings);

/* Those of the stored rolls that have this selection, or one of its nodes. None may be running. */
struct map rolls_to_forget(struct arena *arena, const struct values *nodes,
                           const struct node_selection *selection, millis wall,
                           struct findings *findings);

/* At most `most` nodes of one zone: those under way, then the rest, then those that were put off.
 */
struct roll_nodes roll_next_batch(struct arena *arena, const struct roll *roll, size_t most);

/* Nodes that are blocked together may each go alone, so a blocked batch shrinks to one node. */
static inline size_t roll_smaller_batch(size_t count)
{
    return (count + 1) / 2;
}
