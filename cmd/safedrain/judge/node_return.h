/* Whether a node is back from its maintenance, and with it the pods that can run only there. */
#pragma once

#include "cmd/safedrain/judge/scheduler/constraints.h"
#include "cmd/safedrain/model/cluster_state.h"
#include "cmd/safedrain/model/cordon_mark.h"

/* What to put after the node's name, as in "has not rebooted"; NULL if the node is back. */
const char *node_return_problem(const struct value *node, const char *old_boot_id);

/* A pod that is not Ready, and is on the node or on none. */
struct unready_pod {
    const struct pod *pod;
    const char *key; /* its baseline_key */
    struct pod_constraints constraints;
    struct strings claims;
    millis created_at;
    bool is_tied; /* a storage system keeps it on its node */
};

/* NULL for a pod that is Ready, has finished or is terminating. */
struct unready_pod *unready_pod_from(struct arena *arena, const struct value *object);

struct returning_node {
    const char *name;
    const struct baseline *baseline;
    bool is_open; /* its cordon is lifted */
    /* The keys of the pods that had no node. One of them that lands here had nowhere else to go. */
    const struct map *homeless;
    const struct cluster_state *state; /* all nodes, and the claims and volumes that are known */
};

enum expectation {
    EXPECT_NOTHING,
    EXPECT_PERHAPS, /* it may land on the node, at the scheduler's next try */
    EXPECT_READY,
};

enum expectation expect_of_pod(struct arena *arena, const struct returning_node *node,
                               const struct unready_pod *pod);
/* It has no node, and is not known to have lacked one before the maintenance. */
bool pod_lost_its_node(const struct returning_node *node, const struct unready_pod *pod);
