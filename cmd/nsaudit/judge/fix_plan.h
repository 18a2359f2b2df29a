/* Which changes mend a problem, where that is safe. It only plans. */
#pragma once

#include "cmd/nsaudit/judge/problem.h"

struct change {
    struct object *object;
    const struct site *site;
    const char *namespace;
    const struct reference *reference; /* NULL for the object's own namespace */
};

struct changes {
    VEC(struct change);
};

/* Fills `changes`, which must be made all together, or says in a sentence why there are none. */
const char *repair_plan(const struct inventory *inventory, const struct problem *problem,
                        struct changes *changes);
/* Whether mending a live object could give rights or trust to something that only shares a name. */
bool repair_may_trust_stranger(const struct inventory *inventory, const struct problem *problem);
/* Why a live object is not to be changed at all, or NULL. */
const char *repair_live_obstacle(const struct object *object);
/* "kube-system -> edge", or the names that hold them. */
const char *change_describe(struct arena *arena, const struct change *change);
/* Adds it to the "fixes" of -o json. */
void change_put(struct arena *arena, struct value *fixes, const struct change *change,
                const char *file, bool applied);
