/* What retire says before, during and after its steps. */
#pragma once

#include "cmd/crdorphans/judge/retire.h"
#include "common/cli/plan.h"

struct plan retire_plan(const struct round *round);
/* `steps` are of one action, and the first `taken` of them are done. */
void show_steps_taken(const struct round *round, const struct retire_steps *steps, size_t taken);
/* For the last round. */
void print_retired(struct run *run, const struct round *round);
/* The last lines of a run that has begun to write, and has not ended. */
void print_retire_stopped(struct run *run, const struct retirement *retirement);
