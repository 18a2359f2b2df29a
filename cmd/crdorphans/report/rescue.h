/* What a rescue says before and after its steps. */
#pragma once

#include "cmd/crdorphans/model/rescue.h"
#include "common/cli/plan.h"

struct plan rescue_plan(const struct rescue_state *state, const char *backup_path);
/* For a rescue that has finished without an error: what it did, and what to do next. */
void print_rescued(struct run *run, const struct rescue_state *state);
/* For a resume of a rescue that has finished, as its `receipt` shows. */
void print_already_finished(struct report *report, const char *receipt);
void print_nothing_to_do(struct report *report, const struct rescue_state *state);
