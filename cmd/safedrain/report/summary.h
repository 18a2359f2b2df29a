/* The plan and the outcome, as tables for people and as fields of the JSON document. */
#pragma once

#include "cmd/safedrain/gather/drain.h"

void summary_print_plan(const struct drain *drain, const struct drain_plan *plan);
/* What moved where, and the state of each node that is not drained. */
void summary_print_outcome(struct drain *drain);
/* The part of it that names each workload that the drain has left short. */
void summary_print_still_down(const struct drain *drain);
/* The last lines of a drain that stopped before any write. */
void summary_print_refusal(const struct drain *drain);
/* One command that gets past all that the drain has reported. False if there is none. */
bool summary_print_remedy(const struct drain *drain);
/* Appends to the field `pods`. */
void summary_add_pods(struct report *report, const struct drain_result *result);
/* Copies what it puts, so the result may be freed afterwards. */
void summary_put_fields(struct report *report, const struct drain_config *config,
                        const struct drain_result *result);
