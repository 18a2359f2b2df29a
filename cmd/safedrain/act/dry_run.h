/* The end of a --dry-run that was not refused: kubectl's lines, and the server's answers. */
#pragma once

#include "cmd/safedrain/model/drain.h"

void rehearse(struct drain *drain, const struct plan *plan);
