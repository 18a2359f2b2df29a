/* Which objects a broken reference may mean, and which end of it has strayed. */
#pragma once

#include "cmd/nsaudit/model/index.h"
#include "cmd/nsaudit/model/sample.h"

bool same_install(const struct object *a, const struct object *b);
bool is_at_home(const struct inventory *inventory, const struct object *object);

/* What the reference would find in any namespace; of very many, a sample of each sort. */
struct objects namesakes_anywhere(const struct inventory *inventory,
                                  const struct reference *reference);
/* The same, but a reference from outside the audit's scope gets only those inside it. */
struct objects namesakes_in_scope(const struct inventory *inventory,
                                  const struct reference *reference);
/* Whether `target` can be what the reference means, and not something that shares its name. */
bool is_related(const struct inventory *inventory, const struct reference *reference,
                const struct object *target);
/* Whether a release, a namespace or an application's label ties `from` to one of `targets`. */
bool shares_more_than_name(const struct object *from, const struct objects *targets);
/* Whether a host name, if it meant one of `services`, would lead back to the pods that use it. */
bool would_call_itself(const struct reference *reference, const struct objects *services);
/* Whether one of `targets` is a Service that selects no pods where it is, and is not at home. */
bool may_be_misplaced(const struct inventory *inventory, const struct objects *targets);
/* Whether it looks beside its own object, and each target has a copy of that object beside it. */
bool targets_have_twin(const struct inventory *inventory, const struct reference *reference,
                       const struct objects *targets);

/* The end that left the home namespace, or NULL if the reference itself is wrong. */
struct object *stray_end(const struct inventory *inventory, const struct reference *reference,
                         const struct objects *targets);
/*
 * Whether a cluster-wide object finds its target in a second copy of the namesake's install, and
 * nothing cluster-wide names the namesake any more. For a release, Helm's records tell instead.
 */
bool was_ousted(const struct inventory *inventory, const struct reference *reference,
                const struct object *namesake);
