/*
 * --timeout counts for each node. kubectl takes one node after another; here they move side by
 * side, so a node's clock stands still while all its pods wait for their turn behind other nodes'.
 */
#pragma once

#include "cmd/safedrain/act/loop.h"

/* Puts the drain's deadline off to that of the unfinished node that has the least time left. */
void timeout_settle(struct mover *mover, millis elapsed);
