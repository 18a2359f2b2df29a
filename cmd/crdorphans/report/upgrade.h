/* The output of an upgrade check, around its findings. */
#pragma once

#include "cmd/crdorphans/model/upgrade.h"
#include "common/cli/report.h"

/* A line for each CRD that changes, or the JSON field "crdChanges". */
void print_crd_changes(struct report *report, const struct upgrade *upgrade);
/* Ends with the worst that the new CRDs do. Returns false, and is silent, if no error is theirs. */
bool print_upgrade_damage(struct report *report, const struct upgrade *upgrade);
/* Ends a run without errors with what was checked. */
void print_upgrade_passed(struct report *report, const struct upgrade *upgrade);
