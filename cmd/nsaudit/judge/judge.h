/* The checks. Each takes a linked index. */
#pragma once

#include "cmd/nsaudit/judge/evidence.h"
#include "cmd/nsaudit/judge/fix_plan.h"
#include "cmd/nsaudit/model/kustomize_sources.h"
#include "cmd/nsaudit/model/list_request.h"

/* resolve.c: adds a problem for each reference that is broken or worth a note. */
void check_references(const struct evidence *evidence, struct problems *problems);

/* blame.c: the end that is in the wrong namespace, or NULL if the reference itself is wrong. */
struct object *misplaced_object(const struct evidence *evidence, const struct reference *reference,
                                const struct objects *targets);

/* foreign_namespace.c: skips the objects whose namespace `problems` already blames. */
void check_foreign_namespaces(const struct evidence *evidence, struct problems *problems);

/* permissions.c */
void check_permissions(const struct evidence *evidence, struct problems *problems);

/* exemptions.c */
void check_exemptions(const struct object_index *index, struct problems *problems);

/* served_crds.c: how surely the audited part of a cluster is what serves the CRD. */
enum service_tie {
    TIE_NONE,
    TIE_LIKELY,
    TIE_SURE
};
enum service_tie tie_to_scope(const struct evidence *evidence, const struct object *crd);

/* leftovers.c: --fix notes each change that it makes, and then finds what shares their cause. */
void note_abandoned(struct arena *arena, struct map *abandoned, const struct change *change);
void mark_leftovers(const struct object_index *index, struct problems *problems);

/* kustomize_cause.c: adds to a located finding, if a kustomization's `namespace:` is its cause. */
void explain_kustomize_cause(const struct kustomize_sources *sources, struct problem *problem);

/* unlisted.c: for a live cluster. */
void check_unlisted(const struct object_index *index, const struct list_requests *requests,
                    struct findings *findings);

/* field_managers.c: for a live cluster. */
void check_traces_of_code(const struct object_index *index, struct findings *findings);

/* inferred_namespace.c: for files. `has_errors` says whether the audit fails in any case. */
void check_inferred_namespace(const struct object_index *index, bool has_errors,
                              struct findings *findings);

/* messages.c */

/* How the object's file should spell the namespace: in a template, as {{ .Release.Namespace }}. */
const char *namespace_to_write(const struct object_index *index, const struct object *object,
                               const char *namespace);
/* Fills in problem->finding, but for its location. */
void problem_describe(const struct object_index *index, struct problem *problem);
