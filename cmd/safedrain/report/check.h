/* The result of --check: a row for each node, each blocker once, and a verdict. */
#pragma once

#include "cmd/safedrain/model/check.h"
#include "common/cli/report.h"

/* Gives the check's findings to the report, and prints them or puts the JSON fields. */
void check_report(struct report *report, const struct check *check);
/* blockers.c: prints the errors that belong to a node, one for each code and workload. */
void blockers_print(const struct report *report, const char *group_label);
