/* What the judges decide, and what the words for it and its repair are made from. */
#pragma once

#include "cmd/nsaudit/model/index.h"

struct problem {
    const struct finding_type *type;
    struct object *object;   /* the one that must change */
    const struct site *site; /* in it */
    const struct reference *reference;
    struct objects elsewhere; /* what the reference would find in other namespaces */
    const char *namespace;    /* what the site should say; NULL if that is not certain */
    const char *doubt;        /* why it is only a warning */
    const char *refusal;      /* why --fix leaves it */
    struct finding finding;
};

struct problems {
    VEC(struct problem);
};

/* Whether it is the object's own metadata.namespace that is wrong. */
static inline bool problem_is_placement(const struct problem *problem)
{
    return problem->site == &problem->object->namespace_site;
}

/* Records, also in the finding, why --fix leaves it. */
void problem_refuse(struct arena *arena, struct problem *problem, const char *refusal);

/* Every problem in a linked inventory, each with its finding. It does no I/O. */
struct problems problems_find(const struct inventory *inventory);
