/* Why a pod does not go, and the way out with its risk. safedrain only suggests these ways. */
#pragma once

#include "cmd/safedrain/model/pod.h"

/* Its kubelet has stopped reporting. Accepts NULL. */
bool node_is_silent(const struct value *node);
void advise_on_dead_node(struct arena *arena, struct finding *finding, const char *node);
void advise_on_silent_node(struct arena *arena, struct finding *finding, const struct value *node);
/* For a terminating pod. `node` is NULL if it has been deleted. */
struct finding *report_stuck(struct arena *arena, struct findings *findings,
                             const struct finding_type *type, const struct pod *pod,
                             const struct value *node, millis wall);
/* For --undo: warns if more than a cordon keeps pods off the node. */
void check_node_usable(struct arena *arena, struct findings *findings, const struct value *node);
