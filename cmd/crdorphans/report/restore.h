/* A restore's plan, and what it says when it ends. */
#pragma once

#include "cmd/crdorphans/model/restore.h"
#include "common/cli/plan.h"

/* Which file this is, and which CRDs the run covers. */
void print_restore_source(struct run *run, const struct restore *restore);
struct plan restore_plan(const struct restore *restore);
void print_restored(struct run *run, const struct restore *restore);
void print_nothing_to_restore(struct report *report, const struct restore *restore);
void print_restore_refused(struct report *report);
void print_restore_stopped(struct report *report);
