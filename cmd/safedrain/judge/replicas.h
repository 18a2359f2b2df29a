/* Matching the plan against the pods as they are now: what is up, and what replaces what. */
#pragma once

#include "cmd/safedrain/judge/plan.h"

/* The workload of the plan that a pod belongs to, or NULL. */
struct family *census_family_of(const struct plan *plan, const struct pod *pod);
/* Sets each move's `live` and each family's `members`, from all the pods that concern the plan. */
void census_take(struct plan *plan, const struct pods *pods, millis now);
/* Gives each move that has begun its replacement, if one is available. */
void census_match(struct plan *plan, struct family *family, millis now);

/* How long an owner that does not say how many pods it wants is given to make one. */
millis census_guess_patience(const struct plan *plan);

struct headcount {
    int64_t available;   /* and not about to go */
    int64_t warming;     /* Ready, but for less than minReadySeconds */
    int64_t down;        /* short of the desired number, but for those that are not awaited */
    int64_t outstanding; /* down by this drain's doing */
    int64_t surging;
};

/* As if `except`, which may be NULL, had not begun. */
struct headcount census_count(const struct plan *plan, const struct family *family,
                              const struct move *except, millis now);
/* A new pod of the family on a drained node, or NULL. */
const struct pod *census_returnee(const struct plan *plan, const struct family *family);
/* The member that best explains why the family is short, or NULL. New pods come first. */
const struct pod *census_laggard(const struct plan *plan, const struct family *family, millis now);
