/* Which changes fix a problem, where that is safe. */
#pragma once

#include "cmd/nsaudit/judge/problem.h"

/* A new namespace for one field. */
struct change {
    struct object *object;
    const struct field_location *field;
    const char *namespace;
    const struct reference *reference; /* NULL for the object's own namespace */
};

struct changes {
    VEC(struct change);
};

/*
 * Fills `changes`, which must be made all together, and returns NULL. Or it returns a sentence on
 * why the problem is left, and then `changes` must not be used.
 */
const char *fix_plan(const struct object_index *index, const struct problem *problem,
                     struct changes *changes);
/* The change that makes the problem's own field name the problem's namespace. */
struct change change_for(const struct problem *problem);
/* Whether fixing a live object could give permissions or trust to what only shares a name. */
bool fix_may_trust_unrelated_target(const struct object_index *index,
                                    const struct problem *problem);
/* Why a live object is not to be changed at all, or NULL. */
const char *why_not_patchable(const struct object *object);
