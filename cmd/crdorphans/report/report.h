/* The output that has no header of its own. */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/judge/handover.h"
#include "cmd/crdorphans/judge/protection.h"
#include "cmd/crdorphans/model/census.h"
#include "cmd/crdorphans/model/scan.h"
#include "cmd/crdorphans/model/upgrade.h"
#include "common/cli/plan.h"
#include "common/cli/plugin.h"

/*
 * findings.c: moves the findings into the report, and prints them. False if any finding of the run
 * is an error, or after a signal.
 */
bool print_findings(struct report *report, struct findings *findings);

/* folds.c: makes the command that is shown for a fold of volumes repair them all. */
void widen_volume_commands(const struct report *report, struct findings *findings);

/* last_line.c: the verdict, and the one command to type next. */

/* The first error; one that says "could not check" only if there is no other. Or NULL. */
const struct finding *worst_error(const struct report *report);
/* "OBJECT: The first sentence of its message." */
const char *finding_headline(struct arena *arena, const struct finding *finding);
const char *first_sentence(struct arena *arena, const char *text);
/* The verdict, and then the command of `finding`, which may be NULL. Its command is ready to paste.
 */
void print_last_line(struct report *report, const char *verdict, const struct finding *finding);
/* `verdict`, and the worst error. Prints nothing if there is no error. */
void print_refusal(struct report *report, const char *verdict);
/* The same for an impact that has an error. */
void print_impact_refusal(struct report *report, const struct cascade *cascade);

/*
 * approval.c: takes a plan and findings that were made afresh after the prompt. If they have an
 * error or a step that the user has not seen, it says so and returns false.
 */
bool approval_holds(struct run *run, const struct plan *approved, const struct plan *fresh,
                    struct findings *findings);

/* same_command.c: `namespace` may be NULL. `except` names flags to leave out, and ends with NULL.
 */
const char *same_command(const struct run *run, const struct command *command,
                         const char *namespace, const char *const *except);

/* scan.c */
void print_scan(struct report *report, const struct scan *scan, struct findings *findings);

/* census.c */
struct census_view {
    bool only_orphans, is_wide, hides_headers;
};

void print_census(struct run *run, const struct census *census, struct census_view view,
                  struct findings *findings);

/* impact.c: with `folds`, a long run of one kind becomes a count. `upgrade` may be NULL. */
void print_impact(struct run *run, const struct cascade *cascade, const struct upgrade *upgrade,
                  bool folds, struct findings *findings);

/* protection.c */
struct plan protection_steps(const struct protection_plan *changes);
struct plan handover_steps(const struct handover *handover, const struct protection_plan *changes,
                           const struct transfers *transfers);
/* An empty plan needs no consent, and is followed by the proof that the guard works. */
bool may_go_ahead(struct run *run, const struct plan *plan, struct consent consent);
void print_protection_done(struct report *report, const struct protection_plan *changes);
void print_handover_done(struct run *run, const struct handover *handover);
