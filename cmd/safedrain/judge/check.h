/* From the plan for each node alone to the result of --check. */
#pragma once

#include "cmd/safedrain/model/check.h"

/*
 * Adds the one node of `plan`, and copies what it keeps. The plan's findings must have been weighed
 * by --allow and --strict. The result is valid until the next addition.
 */
struct checked_node *check_add_node(struct check *check, const struct drain_plan *plan);
/* After the last node: has each finding name all that its flag accepts, on any node. */
void check_finish(struct check *check);
