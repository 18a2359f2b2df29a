/* One run of nsaudit: its options, and the way from findings to the report. */
#pragma once

#include "cmd/nsaudit/judge/fix_text.h"
#include "cmd/nsaudit/model/code.h"
#include "cmd/nsaudit/model/coverage.h"
#include "cmd/nsaudit/model/options.h"
#include "common/cli/run.h"

struct audit {
    struct run *run;
    const struct audit_options *options;
    const char *namespace; /* of -n, or NULL */
    struct accepted accepted;
    struct code_files code; /* of --source */
    struct coverage coverage;
};

/* audit.c */

/* Both apply the ignore file, and add to the report. */
void audit_add_findings(struct audit *audit, const struct findings *findings);
void audit_add_problems(struct audit *audit, const struct problems *problems);
/* Records the names and namespaces of the objects that have been checked. */
void audit_note_objects(struct audit *audit, const struct object_index *index);
/* For the index of one root: also counts its objects, and records its install namespace. */
void audit_cover(struct audit *audit, const struct object_index *index);
/* Checks the code of --source, and the ignore file. Call it after all other checks. */
void audit_finish(struct audit *audit);

/* options.c */

extern const struct option audit_option_table[];
/* Whether -f, --chart, -k or --repo is given. Otherwise the audit is of a cluster. */
bool audits_files(const struct audit_options *options);
/* Whether --fix prints the fixed manifests to stdout. */
bool prints_fixed_text(const struct audit_options *options);
/* Refuses flags that contradict each other. */
bool check_usage(const struct audit *audit);
/* The command that runs this audit of a cluster again, and fixes what it finds. */
const char *fix_command(const struct audit *audit, struct audit_scope scope);

/* fix.c. Both report what they change, and their own failures. */

/* `fix` gets the problems that are left. */
bool fix_files(struct audit *audit, const struct documents *documents, struct text_fix *fix);
/* Fixes the files under crds/, which are no templates, and then renders the chart again. */
bool fix_chart_crds(struct audit *audit, struct root *root);

/* files.c, repository.c and cluster.c: the three ways to run. */

void audit_files(struct audit *audit);
void audit_repository(struct audit *audit);
void audit_cluster(struct audit *audit);
