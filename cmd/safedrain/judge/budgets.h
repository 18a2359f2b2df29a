/* The budgets that will hold a pod: now, or once other pods have gone for good. */
#pragma once

#include "cmd/safedrain/model/plan.h"

/* Sets planned->budget. */
void assign_budget(struct drain_plan *plan, struct pod_plan *planned);
void check_budgets(struct drain_plan *plan);
/* Replaces the advice of a finding about a closed budget, if --surge would get the pod past it. */
void advise_surge_past_budget(struct arena *arena, const struct drain_config *config,
                              const struct pod_plan *planned, const struct budget *budget,
                              struct finding *finding);
