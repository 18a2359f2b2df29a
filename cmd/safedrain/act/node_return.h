/* The second half of a maintenance: wait for the node, lift its cordon, and wait for its pods. */
#pragma once

#include "cmd/safedrain/gather/drain.h"

struct awaited_node {
    const char *name, *uid;
    struct baseline baseline;
    bool must_reboot;
    millis deadline; /* for the node and its DaemonSet pods */
    /* The UIDs of the nodes that cannot count as new, if this node is deleted. */
    const struct map *old_nodes;

    const struct value *replacement; /* the new node, in the drain's arena; or NULL */
    bool has_rebooted;
    bool is_deleted;          /* and has no replacement yet */
    enum cordon_state cordon; /* CORDON_UNSURE until the node is back */
};

/* Reports its own failure. A node that is not back stays cordoned. */
bool bring_back(struct drain *drain, struct awaited_node *node);
