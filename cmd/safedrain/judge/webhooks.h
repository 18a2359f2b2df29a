/* Workloads that serve a webhook on pod creation, which every other replacement depends on. */
#pragma once

#include "cmd/safedrain/judge/plan.h"

/* Marks them, so that they move apart from the rest, and reports one that would lock itself out. */
void webhooks_judge(struct plan *plan);
