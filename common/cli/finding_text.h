/* Findings as text for people. */
#pragma once

#include "common/base/finding.h"

#include <stdio.h>

/* Worst first. Findings that share a code and a group_key become one, with a count and examples. */
void findings_print(FILE *stream, const struct findings *findings);
/* "error: ...", for what ends a run. */
void finding_print_fatal(FILE *stream, const struct finding *finding);
