/* What the tables and the JSON document both say of a pod. */
#pragma once

#include "cmd/safedrain/model/progress.h"

const char *action_name(const struct pod_plan *planned, enum action action);
const char *room_action_name(const struct room_move *move);
/* NULL without a forecast. */
const char *forecast_node(const struct pod_plan *planned, enum action action);
const char *state_of(const struct pod_progress *pod);
/* Negative if no replacement came. A surge has its replacement first, which makes 0. */
millis time_down(const struct pod_progress *pod);

/* Counts pods by a few words on each, for lines such as "18 DaemonSet, 1 static pod". */
void census_add(struct arena *arena, struct map *census, const char *words);
/* "Left: 18 DaemonSet pods, 1 static pod.", or NULL if no pod stays. */
const char *describe_staying(struct arena *arena, const struct map *census);
