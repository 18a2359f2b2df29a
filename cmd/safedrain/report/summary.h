/* The plan and the outcome, as tables for people and as fields of the JSON document. */
#pragma once

#include "cmd/safedrain/model/drain.h"

void summary_print_plan(const struct drain *drain, const struct plan *plan);
/* What moved where, and the state of each node that is not drained. */
void summary_print_outcome(struct drain *drain);
/* The last word of a run that was refused. */
void summary_print_refusal(const struct drain *drain);
void summary_put_fields(const struct drain *drain);
