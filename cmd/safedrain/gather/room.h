/* The nodes that --make-room cordons. */
#pragma once

#include "cmd/safedrain/gather/drain.h"

/* Those whose cordon was set for one of the drain's nodes. It reports its own failure. */
bool gather_room_hosts(const struct drain *drain, struct strings *hosts);
/* Waits a little for the drain's nodes to lose the taint that outlasts a cordon. */
void gather_await_open(const struct drain *drain);
