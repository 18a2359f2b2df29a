/* From the plan for each node alone to the result of --check. */
#pragma once

#include "cmd/safedrain/model/check.h"
#include "cmd/safedrain/model/survey.h"

/*
 * Adds the one node of `plan`, and copies what it keeps. The plan's findings must have been weighed
 * by --allow and --strict.
 */
void check_add_node(struct check *check, const struct drain_plan *plan);
/* under_way.c: after the last node, notes the unfinished drains and rolls on those nodes. */
void check_note_under_way(struct check *check, const struct survey *survey);
/* After the last node: has each finding name all that its flag accepts, on any node. */
void check_finish(struct check *check);
