/* What a rescue says before and after its steps. */
#pragma once

#include "cmd/crdorphans/model/rescue.h"
#include "common/cli/plan.h"

struct plan rescue_plan(const struct rescue_state *state, const char *backup_path);
/* For a rescue that has finished without an error: what it did, and what to do next about
 * the findings that are `remaining`. */
void print_rescued(struct run *run, const struct rescue_state *state,
                   const struct findings *remaining);
/* For a resume of a rescue that has finished, as its `receipt` shows. */
void print_already_finished(struct report *report, const char *receipt);
void print_nothing_to_do(struct report *report, const struct rescue_state *state);
/* The last lines of a rescue that did not begin, and of one that did not end. */
void print_rescue_refused(struct report *report);
void print_rescue_stopped(struct report *report);
