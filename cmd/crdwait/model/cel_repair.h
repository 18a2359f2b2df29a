/*
 * Getting a made-up object past CEL rules, without evaluating CEL. A refusal names the node that
 * holds the rule, and its text and the rule's mention the fields that matter. Each of those is
 * set, changed or removed in turn, and the search goes on from the attempt with the fewest causes.
 */
#pragma once

#include "common/base/map.h"
#include "common/data/value.h"

struct objects {
    VEC(struct value *);
};

struct repair_attempt {
    struct objects untried; /* last first */
    size_t score;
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

/* Takes an object and the details.causes that refused it. Returns the next to try, or NULL. */
struct value *cel_repair_next(struct cel_repair *repair, const struct value *object,
                              const struct value *causes);
