/* Which objects a broken reference may mean, and which end of it has strayed. */
#pragma once

#include "cmd/nsaudit/inventory.h"

bool same_install(const struct object *a, const struct object *b);
bool is_at_home(const struct inventory *inventory, const struct object *object);
/* NULL unless there are some, and all are in one namespace. */
const char *only_namespace(const struct objects *objects);

/* What the reference would find in any namespace. */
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

/* The end that left the home namespace, or NULL if the reference itself is wrong. */
struct object *stray_end(const struct inventory *inventory, const struct reference *reference,
                         const struct objects *targets);
