/* The live display of a drain: a line for each workload, under the overall count. */
#pragma once

#include "cmd/safedrain/act/loop.h"

/* Call it every turn. A log gets only the states that last. */
void status_show(struct mover *mover);
