/* Which replacements a drain owes, and when they have come. model/owed.h has the stored form. */
#pragma once

#include "cmd/safedrain/model/owed.h"
#include "cmd/safedrain/model/progress.h"

/* Keeps what an earlier run took down, and leaves the pods that are still there to `plan`. */
void owed_inherit(struct owed_list *list, const struct drain_plan *plan);
/* Adds what the drain will owe for `node`, after replicas_update. Returns whether there was any. */
bool owed_add_planned(struct owed_list *list, const struct drain_progress *progress,
                      const char *node);

bool owed_keeps_replicas(const struct owed *owed);
/* The workload that is owed a pod, with no pods to move. `owner` is its owner as it is now. */
struct workload_progress *owed_workload(struct arena *arena, const struct owed *owed,
                                        struct owner owner);
bool owed_is_replaced(const struct owed *owed, const struct workload_progress *workload,
                      millis now);
