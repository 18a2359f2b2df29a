/* Closing and opening nodes. Each function reports its own failure. */
#pragma once

#include "cmd/safedrain/model/drain.h"

/* Stops at the first node that fails. */
bool cordon_all(struct drain *drain);
/* Only if the cordon is our own. */
bool cordon_lift(struct drain *drain, struct target *target);
