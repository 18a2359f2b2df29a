/* Asking whether a plan's writes are allowed, so that none is made unless all can be. */
#pragma once

#include "cmd/safedrain/model/drain.h"

/* Reports its own failure. */
bool rights_check(struct drain *drain, const struct plan *plan);
