/* The room that drains under way count on. Their replacements compete with those of the plan. */
#pragma once

#include "cmd/safedrain/judge/scheduler/candidate.h"
#include "cmd/safedrain/model/plan.h"

/* Before the forecast: adds a candidate for each of the state's owed pods, and returns those. */
struct candidates add_owed_candidates(struct drain_plan *plan, struct candidates *candidates);
/* After it: names the drains that want the same nodes, in a note and in each finding about room. */
void name_other_drains(struct drain_plan *plan, const struct candidates *owed_candidates);
