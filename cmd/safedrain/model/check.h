/* What --check has found: for each node, whether it could be drained by itself. */
#pragma once

#include "cmd/safedrain/model/plan.h"

enum node_verdict {
    NODE_OK,
    NODE_NEEDS_FLAGS,
    NODE_BLOCKED, /* no flag gets past it, except by leaving a workload down */
};

struct checked_node {
    const char *name;
    enum node_verdict verdict;
    size_t evictions;
    struct strings flags;              /* that it needs, also if it is blocked */
    struct strings blockers, warnings; /* finding codes */
    bool is_cordoned;
    const char *activity; /* a drain or a roll that is under way on it, in words; or NULL */
};

struct check {
    struct arena *arena;
    const struct drain_config *config;
    const char *group_label; /* or NULL */
    struct {
        VEC(struct checked_node);
    } nodes;
    struct drain_plan total; /* only the findings and offers, of all nodes */
    struct map general;      /* a set of the findings that belong to no one node */
};

/* "ok", "needs-flags" or "blocked". */
const char *node_verdict_name(enum node_verdict verdict);
