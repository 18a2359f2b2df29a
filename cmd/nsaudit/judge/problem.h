/* What a check decides about a field. Its message and its fix are both made from this. */
#pragma once

#include "cmd/nsaudit/model/index.h"

struct problem {
    const struct finding_type *type;
    struct object *object;              /* the object that must change */
    const struct field_location *field; /* in that object */
    const struct reference *reference;  /* NULL if no reference is involved */
    struct objects elsewhere;           /* what the reference would find in other namespaces */
    const char *namespace;              /* what the field should say; NULL if that is not certain */
    const char *doubt;                  /* why it is only a warning */
    bool stayed_behind;             /* the object follows -n, and most of its install does not */
    bool ignores_install_namespace; /* nothing in the object's install follows -n */
    bool may_be_healthy;            /* as a warning, it passes --strict */
    bool is_leftover;               /* it names a namespace that --fix has led away from */
    bool is_made_at_run_time;       /* `elsewhere` holds the workloads that use the target */
    const char *message, *advice;   /* from a check that has its own words */
    const char *refusal;            /* why --fix leaves it */
    struct finding finding;
};

struct problems {
    VEC(struct problem);
};

/* Whether it is the object's own metadata.namespace that is wrong. */
static inline bool problem_is_own_namespace(const struct problem *problem)
{
    return problem->field == &problem->object->namespace_field;
}

/* Where the problem's namespace starts, if its field is written at `span` of the source. */
struct location problem_location(const struct problem *problem, const struct source *source,
                                 const struct span *span);
/* Records, also in the finding, why --fix leaves the problem. */
void problem_refuse(struct arena *arena, struct problem *problem, const char *refusal);

/* Every problem in a linked index, each with its finding. */
struct problems problems_find(const struct object_index *index);
