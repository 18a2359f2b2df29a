/*
 * Choosing the pods that give way. The search takes the first replacement that finds no node, and
 * frees a node for it. It then plans the moves and the drain that follows them with the usual
 * judges, and goes on if another replacement is left over. It backs out of a dead end, and gives up
 * after a few dozen plans, so it can miss a solution but never promises a false one.
 */
#pragma once

#include "cmd/safedrain/judge/survey.h"

/* From the plan alone: whether a search could find anything. */
bool room_may_exist(const struct drain_plan *plan);
/* For a drain of these selected nodes. NULL if it finds none. It ends the survey's last plan. */
struct room *room_search(struct arena *arena, struct survey *survey,
                         const struct drain_config *config, const struct strings *names);
/* As survey_plan. Where room is lacking, the plan counts on --make-room, or else offers it. */
struct drain_plan *survey_plan_with_room(struct survey *survey, const struct drain_config *config,
                                         const struct strings *names);
