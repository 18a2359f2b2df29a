/* Whether each replacement would be admitted, and where it could go. */
#pragma once

#include "cmd/safedrain/judge/plan.h"

/* Also decides which pods surge, since that depends on both. */
void prospects_judge(struct plan *plan);
