/* --make-room in a drain. Each function reports its own failure. */
#pragma once

#include "cmd/safedrain/gather/drain.h"

/* Where `plan` lacks room, the result counts on --make-room, or else offers it. NULL on failure. */
struct drain_plan *make_room_plan(struct drain *drain, struct drain_plan *plan);
/* Once the drain's own nodes are cordoned. It moves nothing if the moves are no longer sound. */
bool make_room(struct drain *drain, struct room *room);
/* Gives back the nodes that a killed run had cordoned to make room for the drain's nodes. */
bool make_room_tidy_up(struct drain *drain);
/* The same, but it waits for no replacement of a pod that has given way. */
void make_room_undo(struct drain *drain);
