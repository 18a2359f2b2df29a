/* A cascade for people, for programs and for Graphviz. */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"
#include "common/cli/report.h"

/* With `folds`, a long run of one kind becomes a count. */
void tree_print(struct report *report, const struct cascade *cascade, bool folds);
/* Adds the fields "summary" and "objects". */
void tree_put(struct report *report, const struct cascade *cascade);
void tree_print_dot(const struct cascade *cascade, bool folds);
