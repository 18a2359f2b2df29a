/* The output that has no header of its own. */
#pragma once

#include "common/cli/report.h"

/*
 * findings.c: moves the findings into the report, and prints them. False if any finding of the run
 * is an error, or after a signal.
 */
bool print_findings(struct report *report, struct findings *findings);
