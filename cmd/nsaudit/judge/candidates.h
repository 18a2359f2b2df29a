/* Which objects a broken reference may mean, and which of its two ends is misplaced. */
#pragma once

#include "cmd/nsaudit/model/index.h"
#include "cmd/nsaudit/model/sample.h"

bool same_install(const struct object *a, const struct object *b);
bool same_root(const struct object *a, const struct object *b);
bool is_in_install_namespace(const struct object_index *index, const struct object *object);
bool is_in_use(const struct object *object);
bool serves_workload(const struct object *object);

/* What the reference would find in any namespace; of very many objects, a sample of each sort. */
struct objects same_name_anywhere(const struct object_index *index,
                                  const struct reference *reference);
/* The same, but a reference from outside the audit's scope gets only the objects inside it. */
struct objects same_name_in_scope(const struct object_index *index,
                                  const struct reference *reference);
/* Whether `target` can be what the reference means, and not something that shares its name. */
bool is_related(const struct object_index *index, const struct reference *reference,
                const struct object *target);
/* Whether a release, a namespace or an application's label ties `from` to one of `targets`. */
bool shares_more_than_name(const struct object *from, const struct objects *targets);
/* Whether a host name, if it meant one of `services`, would lead back to the pods that use it. */
bool would_call_itself(const struct reference *reference, const struct objects *services);
/* Whether one of `targets` is a Service outside the install namespace that selects no pods. */
bool may_be_misplaced(const struct object_index *index, const struct objects *targets);
/*
 * Whether the reference looks in its own object's namespace, and the namespace of each target has
 * its own copy of that object.
 */
bool targets_have_own_copy(const struct object_index *index, const struct reference *reference,
                           const struct objects *targets);

/*
 * Whether a second install seems to have taken the reference's cluster-wide object over from the
 * install of `candidate`. Then nothing cluster-wide names the candidate any more, and its workload
 * also runs where the reference looks. For a release, Helm's records tell instead.
 */
bool was_taken_over(const struct object_index *index, const struct reference *reference,
                    const struct object *candidate);
