/* What a drain may cost even though it can go ahead. */
#pragma once

#include "cmd/safedrain/judge/plan.h"

/* Comes before the forecast, since a Job that fails makes no replacement. */
void risks_judge_jobs(struct plan *plan);
void risks_judge(struct plan *plan);
