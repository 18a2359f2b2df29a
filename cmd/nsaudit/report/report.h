/* What nsaudit prints beside its findings. */
#pragma once

#include "cmd/nsaudit/judge/fix_patches.h"
#include "cmd/nsaudit/judge/fix_text.h"
#include "cmd/nsaudit/model/coverage.h"
#include "cmd/nsaudit/model/options.h"
#include "common/cli/run.h"

/* summary.c. Both add the JSON fields, and print the findings and the last line. */

void summarize_files(struct report *report, const struct coverage *coverage);
void summarize_cluster(struct report *report, const struct object_index *index,
                       struct audit_scope scope, const struct coverage *coverage);

/* fixes.c */

/* Prints the patches that are about to be sent. */
void show_patches(struct run *run, const struct patches *patches);
/* Adds the JSON field "fixes". */
void report_patches(struct report *report, const struct patches *patches);
/* Prints the changes to files, and adds the JSON field "fixes". */
void report_text_changes(struct report *report, const struct changes *changes, bool is_dry_run);
/* Prints the fixed manifests to stdout, as one stream. */
void print_fixed_text(const struct text_fix *fix);

/* ci_formats.c */

/*
 * Prints the findings for -o sarif and -o github, also after a failure. Otherwise does nothing.
 * `input` stands in for a finding that has no file; it is NULL in the audit of a cluster.
 */
void print_for_ci(const struct report *report, const char *input);
