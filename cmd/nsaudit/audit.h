/* One run of nsaudit: its options, and the way from problems to the report. */
#pragma once

#include "cmd/nsaudit/judge/ignore.h"
#include "cmd/nsaudit/judge/problem.h"
#include "common/cli/run.h"

struct audit_options {
    struct strings files;
    const char *chart, *kustomization, *release, *ignore_file;
    bool recursive, all_namespaces, fix, in_place, yes, dry_run, notes;
};

struct audit {
    struct run *run;
    const struct audit_options *options;
    const char *namespace; /* of -n, or NULL */
    struct ignore_list ignored;
};

/* Whether it is an error by its own nature, and neither the ignore file nor --allow accepts it. */
bool audit_wants_mended(struct audit *audit, const struct problem *problem);
/* Applies the ignore file, and adds the finding to the report. */
void audit_report(struct audit *audit, struct finding finding);
/* Prints the findings and a last line, such as "Checked 12 objects for shop: no errors." */
void audit_conclude(struct audit *audit, const char *checked);
/* For -o sarif and -o github, also after a failure. */
void audit_print_for_ci(struct audit *audit);

/* The two ways to run. */
void audit_files(struct audit *audit);
void audit_cluster(struct audit *audit);
