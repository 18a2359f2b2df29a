/* Plans against a survey, and what the cluster would be like once one was carried out. */
#pragma once

#include "cmd/safedrain/model/plan.h"
#include "cmd/safedrain/model/survey.h"

/*
 * Plans one drain of these selected nodes. The plan lasts until the survey's next plan, so copy
 * what you keep. It changes nothing in the survey.
 */
struct drain_plan *survey_plan(struct survey *survey, const struct drain_config *config,
                               const struct strings *names);
/*
 * Plays the last plan, and the return of its nodes. A pod moves to its forecast node, and keeps its
 * name there. One without such a node comes back with its own, unless nothing recreates it.
 */
void survey_apply(struct survey *survey, const struct drain_plan *plan);
