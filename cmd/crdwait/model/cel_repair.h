/*
 * Gets a synthetic object past CEL rules, without evaluating CEL. A refusal names the node that
 * holds the rule, and the rule and its message mention the fields that matter. Each of those fields
 * is set, changed or removed in turn. The search goes on from the attempt with the fewest causes.
 */
#pragma once

#include "common/base/map.h"
#include "common/data/value.h"

struct objects {
    VEC(struct value *);
};

struct repair_attempt {
    struct objects untried; /* last first */
    size_t score;           /* lower is closer to valid */
};

/* Zero it, and set the first two fields. */
struct cel_repair {
    struct arena *arena;
    const struct value *schema;
    struct {
        VEC(struct repair_attempt);
    } attempts;
    struct map tried, seen_causes;
};

/* Takes a refused object and its details.causes. Returns the next object to try, or NULL. */
struct value *cel_repair_next(struct cel_repair *repair, const struct value *object,
                              const struct value *causes);
