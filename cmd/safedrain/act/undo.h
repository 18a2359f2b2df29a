/* Taking back what a drain did. An eviction cannot be taken back. */
#pragma once

#include "cmd/safedrain/model/drain.h"

/* --undo: reverts the open surges on the nodes, and lifts our own cordons. */
void undo_drain(struct drain *drain);
/* Hands the pod back to its ReplicaSet if that is safe, and otherwise reports why not. */
bool undo_surge(struct drain *drain, const struct pod *pod, const struct surge_record *record);
