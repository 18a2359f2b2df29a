/* The checks. Each takes a linked index. */
#pragma once

#include "cmd/nsaudit/judge/evidence.h"
#include "cmd/nsaudit/judge/problem.h"
#include "cmd/nsaudit/model/list_request.h"

/* resolve.c: adds a problem for each reference that is broken or worth a note. */
void check_references(const struct evidence *evidence, struct problems *problems);

/* blame.c: the end that is in the wrong namespace, or NULL if the reference itself is wrong. */
struct object *misplaced_object(const struct evidence *evidence, const struct reference *reference,
                                const struct objects *targets);

/* foreign_namespace.c: skips the objects whose namespace `problems` already blames. */
void check_foreign_namespaces(const struct evidence *evidence, struct problems *problems);

/* unlisted.c: for a live cluster. */
void check_unlisted(const struct object_index *index, const struct list_requests *requests,
                    struct findings *findings);

/* field_managers.c: for a live cluster. */
void check_hard_coded_namespaces(const struct object_index *index, struct findings *findings);

/* inferred_namespace.c: for files. `has_errors` says whether the audit fails in any case. */
void check_inferred_namespace(const struct object_index *index, bool has_errors,
                              struct findings *findings);

/* messages.c: fills in problem->finding, but for its location. */
void problem_describe(const struct object_index *index, struct problem *problem);
