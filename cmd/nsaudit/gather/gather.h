/* Reading files and clusters. A function that takes `run` and fails has reported why. */
#pragma once

#include "cmd/nsaudit/gather/scratch.h"
#include "cmd/nsaudit/judge/problem.h"
#include "cmd/nsaudit/model/code.h"
#include "cmd/nsaudit/model/coverage.h"
#include "cmd/nsaudit/model/ignore_file.h"
#include "cmd/nsaudit/model/list_request.h"
#include "cmd/nsaudit/model/options.h"
#include "cmd/nsaudit/model/repository.h"
#include "common/cli/run.h"

/* files.c */

/* Reads -f as one root, or renders each --chart or -k. A root without objects is a failure. */
bool read_roots(struct run *run, const struct audit_options *options, struct roots *roots,
                struct coverage *coverage);
bool render_roots(struct run *run, const struct roots *roots);
bool read_ignore_file(struct run *run, const char *path, struct ignore_list *list);

/* repository.c */

/* Finds and renders the roots of --repo. `scratch` has files that they name in their arguments. */
bool read_repository(struct run *run, const struct audit_options *options, struct scratch *scratch,
                     struct repository *repository);

/* code.c */

bool read_code(struct run *run, const struct audit_options *options, struct code_files *files);

/* list.c */

/*
 * A linked index of the objects in scope, whatever may point at them, and the targets of both.
 * `requests` tells how each list ended. It gives NULL for a failure that leaves nothing to check.
 */
struct object_index *read_cluster(struct run *run, struct client *client, struct audit_scope scope,
                                  struct list_requests *requests);

/* source_line.c */

/*
 * Sets the location of each problem's finding to the line that a person has to edit. A file of the
 * chart or kustomization that cannot be read only makes that less exact.
 */
void locate_problems(const struct object_index *index, struct problems *problems);
