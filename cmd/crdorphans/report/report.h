/* The output that has no header of its own. */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/judge/handover.h"
#include "cmd/crdorphans/judge/protection.h"
#include "cmd/crdorphans/model/scan.h"
#include "common/cli/plan.h"

/*
 * findings.c: moves the findings into the report, and prints them. False if any finding of the run
 * is an error, or after a signal.
 */
bool print_findings(struct report *report, struct findings *findings);

/* scan.c */
void print_scan(struct report *report, const struct scan *scan, struct findings *findings);

/* impact.c: with `folds`, a long run of one kind becomes a count. */
void print_impact(struct run *run, const struct cascade *cascade, bool folds,
                  struct findings *findings);

/* protection.c */
struct plan protection_steps(const struct protection_plan *changes);
struct plan handover_steps(const struct handover *handover, const struct protection_plan *changes,
                           const struct transfers *transfers);
/* An empty plan needs no consent, and is followed by the proof that the guard works. */
bool may_go_ahead(struct run *run, const struct plan *plan, struct consent consent);
void print_protection_done(struct report *report, const struct protection *protection);
void print_handover_done(struct run *run, const struct handover *handover);
